//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
	"github.com/laurel/laurel/internal/testutil"
)

func TestBackup_IsConsistentDuringConcurrentWrites(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.createArchivedScope()
	s.mustRun("board create points --op add")
	server, url := s.startServer()
	key := readPrivateFile(t, filepath.Join(s.dataDirectory, adminKeyFile))
	var acknowledged atomic.Int64
	var stop atomic.Bool
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop.Store(true)
	writer.Go(func() {
		for !stop.Load() {
			if status, _, _ := sendRequest(http.MethodPost, url+"/v1/boards/points/scores", key, `{"member":"ada","score":1,"scopes":["jp"]}`); status == http.StatusOK {
				acknowledged.Add(1)
			}
		}
	})
	testutil.WaitUntil(t, "a submit is acknowledged", func() bool { return acknowledged.Load() > 0 })

	requireBackup := func(source *testCLI, hasAdminKey bool) {
		t.Helper()
		restored, minScore := newTestCLI(t), acknowledged.Load()
		source.mustRun("backup", restored.dataDirectory)
		require.NoError(t, filepath.WalkDir(restored.dataDirectory, func(path string, entry fs.DirEntry, err error) error {
			require.NoError(t, err)
			info, err := entry.Info()
			require.NoError(t, err)
			require.Zero(t, info.Mode().Perm()&0o077, "%s has mode %v", path, info.Mode())
			return nil
		}))
		require.Equal(t, hasAdminKey, fsutil.Exists(filepath.Join(restored.dataDirectory, adminKeyFile)))
		require.False(t, fsutil.Exists(filepath.Join(s.dataDirectory, "checkpoint.tmp")))
		restored.requireArchivedScope()
		var score int64
		_, err := fmt.Sscanf(restored.getScores("points"), "ada=%d", &score)
		require.NoError(t, err)
		require.GreaterOrEqual(t, score, minScore)
		restored.requireScores("points --scope jp", fmt.Sprint("ada=", score))
		source.requireExit(exitFailure, "exists", "backup", restored.dataDirectory)
	}
	requireBackup(s, true)
	requireBackup(s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+key), false)

	parent := t.TempDir()
	s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY=wrong").requireExit(exitFailure, "--key", "backup", filepath.Join(parent, "copy"))
	requireEmptyDirectory(t, parent)

	stop.Store(true)
	writer.Wait()
	server.stop()
	requireBackup(s, true)
	requireBackup(s.withEnv("LAUREL_SQL=none"), true)
}
