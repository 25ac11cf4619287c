package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestRedisRewind_IsRecoverableWithRestoreAside(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{"op": "add"}`)
	submitAll(t, board, newSubmission("ada", 10))
	requireAPIError(t, testutil.ErrorOf(db.Restore(ctx, laurel.RestoreOptions{Aside: true})), laurel.ErrInvalid, "aside")
	env.redis.MustRun("SAVE")
	submitAll(t, board, newSubmission("ada", 990))
	submitAll(t, testutil.Must(db.EnsureBoard(ctx, "newer", laurel.Spec{})), newSubmission("eve", 1))
	require.NoError(t, db.SyncBackup(ctx))

	env.redis.Restart()
	require.Equal(t, laurel.Int(15), submitWithRetry(t, board, newSubmission("ada", 5)).Entry.Score)
	require.NoError(t, db.SyncBackup(ctx))
	require.True(t, env.hasLogged("restore --aside"))

	require.Equal(t, laurel.RestoreReport{Boards: 2, Restored: []string{"b", "newer"}}, testutil.Must(db.Restore(ctx, laurel.RestoreOptions{Aside: true})))
	require.Equal(t, "ada=1000", readTop(t, board.View))
	require.NoError(t, db.SyncBackup(ctx))
	env.redis.MustRun("FLUSHALL")
	require.Equal(t, "ada=1000 eve=1", readTop(t, board.View)+" "+readTop(t, testutil.Must(db.Board(ctx, "newer")).View))
}

func TestRestoreAside_UndoesOnlyLastRewind(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	first, second := ensureBoard(db, `{"op": "add"}`), testutil.Must(db.EnsureBoard(ctx, "second", laurel.Spec{Op: laurel.Add}))
	for _, board := range []*laurel.Board{first, second} {
		env.querySQL("UPDATE laurel_chains SET saved = saved - 3600000000")
		env.redis.MustRun("SAVE")
		submitAll(t, board, newSubmission("lost", 1))
		require.NoError(t, db.SyncBackup(ctx))
		env.redis.Restart()
		submitWithRetry(t, board, newSubmission("since", 1))
		require.NoError(t, db.SyncBackup(ctx))
	}
	testutil.Must(db.Restore(ctx, laurel.RestoreOptions{Aside: true}))
	require.Equal(t, "since=1 lost=1", readTop(t, first.View)+" "+readTop(t, second.View))
}

func TestBackup_DiscardsScannedWritesLostInRewind(t *testing.T) {
	env := newRedisEnv(t, "")
	board := ensureBoard(env.openDB(withoutSQL), `{}`)
	submitAll(t, board, newSubmission("ada", 1))
	maintainer := new(simulatedProcess)
	maintainer.setHook("scan e/all/", func() {
		env.redis.MustRun("SAVE")
		submitAll(t, board, newSubmission("lost", 2))
		maintainer.setHook("scanned e/all/", env.redis.Restart)
	})
	require.NoError(t, env.openDBInProcess(maintainer).SyncBackup(ctx))
	require.True(t, maintainer.hookFired())
	env.redis.MustRun("FLUSHALL")
	require.Equal(t, "ada=1", readTop(t, getBoard(env.openDB()).View))
}

func TestRedisRewind_DoesNotOverwriteArchive(t *testing.T) {
	for _, savedAt := range []string{"open", "archived"} {
		t.Run(savedAt, func(t *testing.T) {
			env := newRedisEnv(t, "")
			db := env.openDB()
			board := ensureBoard(db, dailySpec)
			saveIfStage := func(name string) {
				if name == savedAt {
					env.redis.MustRun("SAVE")
				}
			}
			submitAll(t, board, newSubmission("ada", 1))
			saveIfStage("open")
			submitAll(t, board, newSubmission("ada", 10), newSubmission("bob", 2))
			env.advanceAndMaintain(day, db)
			saveIfStage("archived")
			submitAll(t, board, newBackfill("ada", 100))
			env.advanceAndMaintain(leaseExpiry, db)
			env.advanceAndMaintain(time.Hour, db)

			env.redis.Restart()
			env.advanceAndMaintain(time.Minute, db)
			require.Equal(t, "ada=111 bob=2", readTop(t, board.Period(monday)))
			submitAll(t, board, newBackfill("bob", 1))
			env.advanceAndMaintain(leaseExpiry, db)
			env.advanceAndMaintain(time.Hour, db)
			require.False(t, env.isInStore(monday, ""))
			require.Equal(t, "ada=111 bob=3", readTop(t, board.Period(monday)))
		})
	}
}

func TestWriteAfterRewind_SupersedesArchiveCopyFromFasterClock(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s"}`)
	submitAll(t, board, newSubmission("ada", 1))
	env.redis.MustRun("SAVE")
	env.advanceAndMaintain(2*day, db)
	env.redis.Restart()
	env.advanceClock(-day)
	submitWithRetry(t, board, newBackfill("bob", 2))
	env.advanceAndMaintain(leaseExpiry, db)
	require.False(t, env.isInStore(monday, ""))
	require.Equal(t, "bob=2 ada=1", readTop(t, board.Period(monday)))
}
