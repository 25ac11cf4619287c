//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestRestore_RecoversRedisAfterFlushAll(t *testing.T) {
	t.Parallel()
	s, redis, _ := newRedisCLI(t)
	server, url := s.startServer()
	remote := s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+testAdminKey)
	remote.createArchivedScope()
	remote.mustRun("verify cup")
	s.requireExit(exitUsage, "--sql", "backup", filepath.Join(t.TempDir(), "copy"))
	remote.requireExit(exitFailure, "no data directory", "backup", filepath.Join(t.TempDir(), "copy"))

	redis.MustRun("FLUSHALL")
	testutil.WaitUntil(t, "the board is restored", func() bool { return strings.Contains(remote.run("top cup").stdout, "Bob") })
	remote.requireArchivedScope()
	remote.mustRun("submit cup ada 2")
	server.stop()

	redis.MustRun("FLUSHALL")
	report := decodeJSON[laurel.RestoreReport](t, s.mustRun("restore --format json").stdout)
	require.Equal(t, 1, report.Boards)
	require.Len(t, report.Restored, 1)
	s.requireOutput("restore", "Nothing was missing from 1 board.\n")

	// A process without --sql treats an emptied Redis as a new store.
	redis.MustRun("FLUSHALL")
	s.withEnv("LAUREL_SQL=").mustRun("board create unsaved")
	s.requireOutput("restore --force", "Restored 1 of 1 board: cup.\n")
	s.requireScores("cup", "ada=2 bob=1 🦊=1 Bob=1")
	s.requireExit(exitFailure, "no board", "top unsaved")
	s.withEnv("LAUREL_SQL=").requireExit(exitFailure, "no backup", "restore")
}
