package embedded_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
)

func TestCheckpoint_IsConsistentAndFailureLeavesStoreWritable(t *testing.T) {
	openBoard := func(dir string) (*embedded.Store, func() int64) {
		st, err := embedded.Open(dir)
		require.NoError(t, err)
		db, err := laurel.Open(t.Context(), st, laurel.Config{Manual: true})
		require.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		board, err := db.EnsureBoard(t.Context(), "points", laurel.Spec{Op: laurel.Add})
		require.NoError(t, err)
		return st, func() int64 {
			result, err := board.Submit(t.Context(), laurel.Submission{Member: "ada", Score: laurel.Int(1)})
			require.NoError(t, err)
			return result.Entry.Score.Int64()
		}
	}
	dir, copyDirectory := t.TempDir(), t.TempDir()
	st, addOne := openBoard(dir)
	addOne()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "checkpoint.tmp", "pebble"), 0o700)) // left behind by a killed process
	require.NoError(t, st.Checkpoint(func(checkpoint string) error {
		addOne()
		require.ErrorIs(t, st.Checkpoint(nil), embedded.ErrCheckpointInProgress)
		return os.CopyFS(copyDirectory, os.DirFS(checkpoint))
	}))
	err := st.Checkpoint(func(checkpoint string) error { return os.CopyFS(copyDirectory, os.DirFS(checkpoint)) })
	require.ErrorIs(t, err, os.ErrExist)
	_, addToCopy := openBoard(copyDirectory)
	require.Equal(t, int64(3), addOne(), "score in the original")
	require.Equal(t, int64(2), addToCopy(), "score in the copy")
}
