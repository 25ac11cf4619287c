//go:build unix

package main

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/clocktest"
)

func TestDemo_ServesLiveBoardsAndCleansUp(t *testing.T) {
	t.Parallel()
	clocktest.SkipNearReset(t, time.Minute)
	tempDirectory := t.TempDir()
	s := newTestCLI(t).withEnv("TMPDIR=" + tempDirectory)
	// The default port is in use when the second demo starts, by the first demo or by another program.
	first := s.startProcess("demo")
	first.waitForStderr("Ctrl-C")
	demo := s.startProcess("demo")
	matches := demo.waitForStderr(`(?s)export (\S+) (\S+)\n(.*)Ctrl-C`)
	require.NoError(t, first.cmd.Process.Signal(syscall.SIGHUP))
	first.requireSuccess()
	demoClient := s.withEnv(matches[1], matches[2])
	s.requireExit(exitFailure, "--listen", "demo --listen", strings.TrimPrefix(demoClient.env["LAUREL_STORE"], "http://"))

	for _, board := range []string{"arcade", "arcade --ago 1 --scope jp --profiles", "laps", "league", "best-sellers"} {
		require.GreaterOrEqual(t, strings.Count(demoClient.mustRun("top "+board).stdout, "\n"), 2, "%s has no entries", board)
	}
	commandCount := 0
	for line := range strings.Lines(matches[3]) {
		if _, command, ok := strings.Cut(line, "  "+formatInvocation(demo.cmd.Path)); ok {
			demoClient.mustRun(command)
			commandCount++
		}
	}
	require.NotZero(t, commandCount, "the demo suggests no command:\n%s", matches[3])
	getSales := func() string { return demoClient.mustRun("top best-sellers --limit 100 --format json").stdout }
	before := getSales()
	testutil.WaitUntil(t, "another sale is submitted", func() bool { return getSales() != before })

	demo.stop()
	table := demo.stdout.String()
	require.Regexp(t, "^RANK", table)
	require.Equal(t, 11, strings.Count(table, "\n"), table)
	requireEmptyDirectory(t, tempDirectory)
	require.NoDirExists(t, s.dataDirectory)
}
