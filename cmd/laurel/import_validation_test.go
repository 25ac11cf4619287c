package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// requireImportRejected requires that both an import and its dry run fail validation with message, and leave board
// unchanged.
func (s *testCLI) requireImportRejected(message, board, flags string) {
	s.t.Helper()
	before := s.run("export " + board).stdout
	for _, dryRunFlag := range []string{" --dry-run", ""} {
		actual := s.requireExit(exitFailure, message, "import "+board+" "+flags+dryRunFlag)
		require.NotContains(s.t, actual.stderr, "while writing", "validation missed the error")
	}
	require.Equal(s.t, before, s.run("export "+board).stdout)
}

func TestImportValidation_RejectsBannedMember(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	file := s.writeFile("b.csv", "member,score\nada,1\ncy,2\nbo,3\n")
	for board, spec := range map[string]string{"plain": `{"op": "add"}`, "sharded": `{"shards": 3}`, "league": leagueSpec, "closed": `{}`} {
		s.mustRun("board create "+board+" --spec", s.writeFile("spec.json", spec))
		s.mustRun("submit " + board + " dee 9")
		s.mustRun("ban " + board + " cy")
		if board == "closed" {
			s.mustRun("close closed")
		}
		s.requireImportRejected(`line 3, column "member": "cy" is banned`, board, file)
		actual := s.mustRun("import " + board + " --skip-bad " + file)
		require.Contains(t, actual.stdout+actual.stderr, `"cy" is banned`, board)
		s.mustRun("rank " + board + " bo")
		// Rows that were already imported are not validated again.
		s.mustRun("ban " + board + " ada")
		s.mustRun("import " + board + " " + file)
	}
}

func TestImportValidation_EnforcesScopeLimit(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t).withEnv("LAUREL_MAX_SCOPES=2")
	threeScopes := s.writeFile("three.csv", "member,score,scope\na,1,x\nb,1,y\nc,1,x\nd,1,z\n")
	s.requireImportRejected(`line 5, column "scope": board "p" has reached its cap of 2`, "p", threeScopes)
	twoScopes := s.writeFile("two.csv", "member,score,scope\na,1,x\nb,1,y\n")
	s.mustRun("import p " + twoScopes)
	s.mustRun("import p --again " + twoScopes)
	s.requireImportRejected(`line 3, column "scope"`, "p", s.writeFile("more.csv", "member,score,scope\ne,1,x\nf,1,z\n"))
}

func TestImportValidation_DetectsOverflowOfArchivedSum(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create p --op add --keep 0s")
	s.mustRun("submit p ada 9223372036854775807")
	s.mustRun("close p")
	actual := s.requireExit(exitFailure, "line 3", "import p", s.writeFile("a.csv", "member,score\nbo,1\nada,1\n"))
	require.NotContains(t, actual.stderr, "while writing", "validation missed the error")
}

func TestImportValidation_AssignsNoLeagueGroups(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	line := "import cup " + s.writeFile("a.csv", "member,score,n\nada,1,x\n") + " --id n --spec " + s.writeFile("spec.json", leagueSpec)
	s.mustRun(line + " --dry-run")
	s.mustRun(line)
	s.mustRun("league cup ada")
	s.mustRun("import cup --dry-run", s.writeFile("b.csv", "member,score\nbo,1\n"))
	s.requireExit(exitFailure, "not assigned to a group", "league cup bo")
}

func TestImportValidation_SuggestsFixForBoardPeriods(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	duplicateRows := s.writeFile("s.csv", "member,score\nann,1\nann,2\n")
	actual := s.requireExit(exitFailure, "(--into-period makes", "import p --op add --period month --into-period 2026-11", duplicateRows)
	require.NotContains(t, actual.stderr, "--ignore")
	s.requireExit(exitFailure, "the board's time zone, UTC,", "import p", s.writeFile("a.csv", "period,member,score\n2026-01-04T20+05:30,a,1\n"))
	s.requireExit(exitFailure, "did you mean 2026-01-04T20Z?", "import p --period hour", s.writeFile("b.csv", "period,member,score\n2026-01-04T20+00:00,a,1\n"))
}
