//go:build unix

package main

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSubmit_ParsesScoresValuesAndNegativeNumbers(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create league --op add --column points --column conceded:asc:1")
	s.mustRun("submit league --value points=3 Otters --value conceded=-2 --id m1 --data {\"a\":1}" + timeArgument)
	s.requireOutput("submit league Otters --value points=3 --value conceded=-2 --id m1 --data {\"a\":1}"+timeArgument, "duplicate: Otters has 3, rank 1 in period all\n")
	s.requireOutput("top league", `
RANK  MEMBER  POINTS  CONCEDED  TIME                  DATA
   1  Otters       3      -2.0  2026-03-02 10:00:00Z  {"a":1}
`)
	s.requireExit(exitFailure, "goals", "submit league Otters --value goals=1")
	s.requireExit(exitFailure, "laurel board create cup", "submit cup Otters 1")
	s.mustRun("board create ids")
	s.requireOutput("submit --id -1 ids -2 -3e2", "applied: -2 has -300, rank 1 in period all\n")
	s.requireOutput("submit ids -- --odd 9007199254740993", "applied: --odd has 9007199254740993, rank 1 in period all\n")
	// JSON encoding would replace the invalid byte with U+FFFD, which would be a different member.
	s.requireExit(exitFailure, "UTF-8", "submit ids caf\xe9 1")
}

func TestSubmit_SucceedsWithWarningWhenSQLIsDown(t *testing.T) {
	t.Parallel()
	s, _, _ := newRedisCLI(t)
	s.mustRun("board create points --op add")
	brokenSQL, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer brokenSQL.Close()
	go func() {
		for conn, err := brokenSQL.Accept(); err == nil; conn, err = brokenSQL.Accept() {
			_ = conn.Close()
		}
	}()
	actual := s.withEnv("LAUREL_SQL=postgres://laurel@"+brokenSQL.Addr().String()+"/boards").requireExit(exitSuccess, "Warning: the store has every write", "submit points ada 5")
	require.NotContains(t, actual.stderr, `\u0009`, "a tab was printed as an escape")
	s.requireScores("points", "ada=5")
}
