//go:build unix

package main

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
)

func TestBench_RemovesTemporaryBoardAndDirectory(t *testing.T) {
	s := newTestCLI(t)
	const bench = "bench --members 300 --callers 4 --duration 20ms"
	results := decodeJSON[benchWorkload](t, s.mustRun(bench+" --format json").stdout).Results
	for _, r := range results {
		require.GreaterOrEqual(t, r.Calls, int64(4), r.Name)
		require.Positive(t, r.PerSecond, r.Name)
		require.Positive(t, r.P50, r.Name)
		require.LessOrEqual(t, r.P50, r.P999, r.Name)
	}
	require.Len(t, results, 5)
	requireEmptyDirectory(t, filepath.Dir(s.dataDirectory))

	s = s.withEnv("LAUREL_STORE=" + redistest.StartSingle(t).URL())
	s.mustRun(bench + " --shards 2 --column points --column goals")
	s.requireExit(exitFailure, "too late", bench+" --closes 2020-01-01")
	interrupted := s.startProcess("bench --members 300 --callers 4 --duration 1h")
	interrupted.waitForStderr("Measuring")
	require.NoError(t, interrupted.cmd.Process.Signal(syscall.SIGINT))
	<-interrupted.exited
	s.requireOutput("board list --format json", `{"boards":[]}`+"\n")
}
