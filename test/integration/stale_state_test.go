package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// The writer and reader never observe the deletion, and the new board has the same name, version and shard count.
func TestRecreatedBoard_InvalidatesOtherProcessesHandles(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		admin, idempotentSubmission := env.openDB(), laurel.Submission{Member: "ada", Score: laurel.Int(7), ID: "match-81"}
		submitAll(t, ensureBoard(admin, `{"op": "add", "shards": 2}`), idempotentSubmission, newSubmission("eve", 9))
		writer, reader := getBoard(env.openDB()), getBoard(env.openDB())
		submitAll(t, writer, newSubmission("ada", 1))
		require.Equal(t, "eve=9 ada=8", readTop(t, reader.View))

		require.NoError(t, admin.DeleteBoard(ctx, "b"))
		submitAll(t, ensureBoard(admin, `{"order": "asc", "decimals": 1, "shards": 2}`), newSubmission("bob", 8))
		require.Equal(t, laurel.Applied, testutil.Must(writer.Submit(ctx, idempotentSubmission)).Status)
		require.Equal(t, "ada=7 bob=8", readTop(t, reader.View))
	})
}

func TestFastClock_DoesNotExpireLeasesOrSubmissionIDs(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		closeProcess := new(simulatedProcess)
		db, fastClockDB := env.openDBInProcess(closeProcess), env.openDB(env.withClockSkew(day))
		board := ensureBoard(db, `{"op": "add", "periods": ["day", "all"], "remember_ids": "1h"}`)
		submitAll(t, board, newSubmission("ada", 1))
		env.advanceClock(day)
		closeProcess.setHook("put", func() {
			require.NoError(t, fastClockDB.Maintain(ctx))
			require.Empty(t, env.queryArchivedMembers(monday))
		})
		env.advanceAndMaintain(0, db)
		require.True(t, closeProcess.hookFired())
		require.Equal(t, []string{"ada"}, env.queryArchivedMembers(monday))

		idempotentSubmission := laurel.Submission{Member: "ada", Score: laurel.Int(10), ID: "match-81"}
		submitAll(t, board, idempotentSubmission)
		for _, retrier := range []*laurel.Board{getBoard(fastClockDB), board} {
			env.advanceAndMaintain(20*time.Minute, fastClockDB)
			require.Equal(t, laurel.Duplicate, testutil.Must(retrier.Submit(ctx, idempotentSubmission)).Status)
		}
		require.Equal(t, "ada=11", readTop(t, board.Period("all")))
	})
}
