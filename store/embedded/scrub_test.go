package embedded

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/store"
)

// findFilesContaining returns the files under dir that contain text. The store does not compress its files.
func findFilesContaining(t *testing.T, dir, text string) (paths []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestScrub_RemovesDeletedRowsFromEveryFile(t *testing.T) {
	const secret = "erased-member"
	flush := func(t *testing.T, s *Store) { require.NoError(t, s.db.Flush()) }
	compact := func(t *testing.T, s *Store) {
		require.NoError(t, s.db.Compact(t.Context(), sentinelKey, lastKey, false))
	}
	for name, persist := range map[string]func(*testing.T, *Store){"in the log": func(*testing.T, *Store) {}, "flushed": flush, "compacted": compact} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := openStore(t, dir)
			for _, shard := range []string{"busy", "destroyed", "a"} {
				createShard(t, s, shard)
			}
			require.NoError(t, swapRow(s, "destroyed", plainTable, secret, "", secret))
			require.NoError(t, swapRow(s, "a", plainTable, "profile", "", secret))
			require.NoError(t, swapRow(s, "a", rankedTable, secret, "", secret))
			persist(t, s)
			snapshot := s.db.NewSnapshot() // as a concurrent commit would hold
			require.NoError(t, commitBatch(s, "destroyed", store.Batch{Version: 1, Destroy: true}))
			require.NoError(t, swapRow(s, "a", plainTable, "profile", secret, "overwritten"))
			require.NoError(t, swapRow(s, "a", rankedTable, secret, secret, ""))
			persist(t, s)
			require.NoError(t, snapshot.Close())

			var scrubbed atomic.Bool
			var writer, scrubbers errgroup.Group
			stepCount := 0
			writer.Go(func() (err error) {
				for err == nil && !scrubbed.Load() {
					stepCount++
					err = commitStep(s, "busy", stepCount, 100)
				}
				return err
			})
			for range 3 {
				scrubbers.Go(func() error { return s.Scrub(t.Context(), []string{"a", "missing"}) })
			}
			err := scrubbers.Wait()
			scrubbed.Store(true)
			require.NoError(t, writer.Wait())
			require.NoError(t, err)

			require.Empty(t, findFilesContaining(t, dir, secret))
			require.NoError(t, s.Checkpoint(func(checkpoint string) error {
				require.Empty(t, findFilesContaining(t, checkpoint, secret))
				require.NotEmpty(t, findFilesContaining(t, checkpoint, "overwritten"))
				return nil
			}))
			require.NoError(t, s.Close())
			require.Equal(t, stepCount, verifySteps(t, openStore(t, dir), "busy"))
		})
	}
}

func TestScrub_TrimsChangeLogAndSkipsRedundantPass(t *testing.T) {
	s := openStore(t, t.TempDir())
	createShard(t, s, "a")
	behind, err := s.Tail(t.Context(), "a", store.Position{}, 0)
	require.NoError(t, err)
	require.NoError(t, commitStep(s, "a", 1, 0))
	current, err := s.Tail(t.Context(), "a", behind.End, 0)
	require.NoError(t, err)
	require.NoError(t, s.Scrub(t.Context(), []string{"a"}))
	db := s.db
	require.NoError(t, s.Scrub(t.Context(), []string{"a"}))
	require.Same(t, db, s.db, "the second call repeated the pass")

	_, err = s.Tail(t.Context(), "a", behind.End, 0)
	require.ErrorIs(t, err, store.ErrLogGap)
	require.NoError(t, commitStep(s, "a", 2, 0))
	next, err := s.Tail(t.Context(), "a", current.End, 0)
	require.NoError(t, err)
	require.Len(t, next.Changes, 3)
}
