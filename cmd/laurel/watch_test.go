//go:build unix

package main

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestWatch_PrintsEachChangeAndDoesNotBlockShutdown(t *testing.T) {
	s, server, _ := newServedCLI(t)
	pages, out := io.Pipe()
	watch := s.newCommand("watch points --format json")
	watch.Stdout = out
	require.NoError(t, watch.Start())
	buffer := make([]byte, 4096)
	for total := range 2 {
		n, err := pages.Read(buffer)
		require.NoError(t, err)
		require.Equal(t, total, decodeJSON[laurel.Page](t, string(buffer[:n])).Total)
		s.mustRun("submit points A 0")
	}
	server.stop()
	require.NotContains(t, server.stderr.String(), "did not finish", "the stream delayed the shutdown")
	require.NoError(t, watch.Process.Kill())
	_ = watch.Wait()
	s.requireExit(exitUsage, "--limit", "watch points --limit 0")
}
