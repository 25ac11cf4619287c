package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLeagueAndTop_PrintZonesAndTiers(t *testing.T) {
	s := newTestCLI(t)
	s.mustRun("board create cup --tier gold:top=1 --league bronze,silver --league-size 2 --league-promote 1")
	s.mustRun("submit cup A 5")
	s.mustRun("submit cup B 7")
	for line, expected := range map[string]string{"top cup": `TIER.*\n.*B +7 +gold`, "league cup A": `ZONE.*\n.*B .* promote.*\n> .*A .* stay`} {
		require.Regexp(t, expected, s.mustRun(line).stdout, "laurel %s", line)
	}
	s.requireExit(exitFailure, "laurel serve", "watch cup")
}

func TestLeague_ReportsMemberWithoutGroupAssignment(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create cup --op add")
	s.mustRun("submit cup ada 1")
	s.mustRun("board update cup --spec", s.writeFile("spec.json", leagueSpec))
	s.requireExit(exitFailure, `"ada" is not assigned to a group on board "cup" in period all until their next submit`, "league cup ada")
	s.mustRun("submit cup ada 1")
	s.mustRun("league cup ada")
}
