//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store/embedded"
)

func TestCommands_ReachServerByDataDirectoryAndByURL(t *testing.T) {
	s, server, url := newServedCLI(t)
	remote := s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+testAdminKey)
	s.mustRun("submit points ada 5")
	remote.mustRun("submit points ada 7")
	remote.withEnv("LAUREL_KEY=wrong").requireExit(exitFailure, "--key", "top points")
	remote.withEnv("LAUREL_KEY=").requireExit(exitFailure, "--key", "top points")
	remote.requireExit(exitUsage, "another server's URL", "serve")
	s.requireExit(exitFailure, "another laurel serve", "serve --listen 127.0.0.1:0")
	require.NotContains(t, readPrivateFile(t, filepath.Join(s.dataDirectory, "server.json")), testAdminKey)
	server.stop()
	for _, name := range []string{"server.json", adminKeyFile} {
		require.NoFileExists(t, filepath.Join(s.dataDirectory, name))
	}
	s.requireOutput("submit points ada 1", "applied: ada has 13 (was 12), rank 1 in period all\n")
}

func TestCommands_IgnoreStaleEndpointFile(t *testing.T) {
	s, server, _ := newServedCLI(t)
	server.kill()
	s.mustRun("submit points ada 1")

	// An unrelated server now listens on the recorded port, and a third process has locked the data directory.
	otherServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"), "the unrelated server received the key in %s %s", r.Method, r.URL)
	}))
	defer otherServer.Close()
	require.NoError(t, os.WriteFile(filepath.Join(s.dataDirectory, "server.json"), []byte(`{"key":"old","url":"`+otherServer.URL+`"}`), 0o600))
	lockHolder, err := embedded.Open(s.dataDirectory)
	require.NoError(t, err)
	s.requireExit(exitFailure, "--wait", "submit points ada 1 --wait 0")
	waiting := s.startProcess("submit points ada 1")
	waiting.waitForStderr("Waiting for")
	require.NoError(t, lockHolder.Close())
	waiting.requireSuccess()
	s.requireOutput("submit points ada 0", "unchanged: ada has 2, rank 1 in period all\n")
}

func TestConcurrentCommands_SerializeOnDataDirectoryLock(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	for _, line := range []string{"board create points --op add", "submit points ada 1"} {
		var running []*childProcess
		for range 6 {
			running = append(running, s.startProcess(line))
		}
		for _, p := range running {
			p.requireSuccess()
		}
	}
	s.requireOutput("submit points ada 0", "unchanged: ada has 6, rank 1 in period all\n")
}

func TestClosedOutputPipe_ExitsSilently(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create points")
	s.mustRun("submit points ada 1")
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	for _, line := range []string{"top points", "top points --format csv", "stats points --format json", "completion bash"} {
		var stderr strings.Builder
		cmd := s.newCommand(line)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		require.NoError(t, cmd.Run(), "laurel %s: %s", line, &stderr)
		require.Empty(t, stderr.String(), "laurel %s", line)
	}
}
