package integration

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestCrashDuringScheduledClose_Recovers(t *testing.T) {
	t.Parallel()
	crashAtEachWrite(t, 20, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newEmbeddedEnv(t, "")
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day"], "keep": "0s", "shards": 2}`)
		submitAll(t, board, append(generateSubmissions(12), newSubmission("ada", 1, "jp"))...)
		env.advanceClock(day)
		dumpReads := func() string {
			return dumpAllReads(t, board, board.Period(monday)) + readTop(t, board.Period(monday).Scope("jp"))
		}
		live := dumpReads()
		_ = env.openDBInProcess(crashingProcess).Maintain(ctx)
		requireEqualLines(t, live, dumpReads())
		env.advanceAndMaintain(leaseExpiry, db)
		requireEqualLines(t, live, dumpReads())
		require.False(t, env.isInStore(monday, ""))
		require.False(t, env.isInStore(monday, "jp"))
		require.Equal(t, map[string]int{"2026-03-02/": 1, "2026-03-02/jp": 1}, env.putCounts)
		require.Equal(t, []string{"closed:2026-03-02/=13"}, env.sortedEvents())
	})
}

func TestCrashDuringManualClose_Recovers(t *testing.T) {
	t.Parallel()
	for name, selectView := range map[string]func(*laurel.Board) laurel.View{
		"a scope":   func(board *laurel.Board) laurel.View { return board.Scope("s5") },
		"a ranking": func(board *laurel.Board) laurel.View { return board.Period("all").Scope("s5") },
	} {
		t.Run(name, func(t *testing.T) {
			crashAtEachWrite(t, 10, func(t *testing.T, crashingProcess *simulatedProcess) {
				env := newEmbeddedEnv(t, "")
				db := env.openDB()
				board := ensureBoard(db, `{"keep": "0s", "shards": 2}`)
				submitAll(t, board, generateSubmissions(8, "s5")...)
				_, _ = selectView(getBoard(env.openDBInProcess(crashingProcess))).Close(ctx)
				// Once the first write has succeeded, maintenance completes the close without a retry.
				if env.advanceAndMaintain(leaseExpiry, db); crashingProcess.crashAtWrite > 1 {
					require.Equal(t, []string{"closed:all/s5=8"}, env.sortedEvents())
					require.False(t, env.isInStore("all", "s5"))
				}
				require.Equal(t, 8, testutil.Must(board.Scope("s5").Top(ctx, 1)).Total)
			})
		})
	}
}

func TestCrashDuringReopen_Recovers(t *testing.T) {
	t.Parallel()
	for name, retryAfter := range map[string]time.Duration{"retried immediately": 0, "completed by maintenance": leaseExpiry} {
		t.Run(name, func(t *testing.T) {
			crashAtEachWrite(t, 8, func(t *testing.T, crashingProcess *simulatedProcess) {
				env := newEmbeddedEnv(t, "")
				db := env.openDB()
				board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s", "shards": 2}`)
				submitAll(t, board, generateSubmissions(8)...)
				env.advanceAndMaintain(day, db)
				require.NoError(t, board.Ban(ctx, "Bob"))
				before := readTop(t, board.Period(monday))
				if _, err := getBoard(env.openDBInProcess(crashingProcess)).Submit(ctx, newBackfill("ada", 50)); err != nil {
					env.advanceAndMaintain(retryAfter, db)
					require.Equal(t, before, readTop(t, board.Period(monday)))
				}
				submitAll(t, board, newBackfill("ada", 50))
				env.advanceAndMaintain(leaseExpiry, db)
				require.Equal(t, "ada=50 "+before, readTop(t, board.Period(monday)))
				require.False(t, env.isInStore(monday, ""))
				require.NoError(t, board.Unban(ctx, "Bob"))
				require.Equal(t, laurel.Int(3), testutil.Must(board.Period(monday).Member(ctx, "Bob")).Score)
			})
		})
	}
}

func TestCrashDuringPeriodDeletion_Recovers(t *testing.T) {
	t.Parallel()
	crashAtEachWrite(t, 6, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newEmbeddedEnv(t, "")
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day"], "closes": "2026-03-03T00:00:00Z", "delete_after": "1d", "shards": 2}`)
		submitAll(t, board, generateSubmissions(8)...)
		env.advanceAndMaintain(day, db)
		env.advanceClock(day)
		_ = env.openDBInProcess(crashingProcess).Maintain(ctx)
		require.Contains(t, []int{0, 8}, testutil.Must(board.Period(monday).Top(ctx, 1)).Total, "deletion must appear atomic")
		env.advanceAndMaintain(leaseExpiry, db)
		require.Empty(t, readTop(t, board.Period(monday)))
		require.Equal(t, []string{"0"}, env.querySQL("SELECT COUNT(*) FROM laurel_rows"))
	})
}

func TestCrashDuringRebuild_Recovers(t *testing.T) {
	t.Parallel()
	crashAtEachWrite(t, 5, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newEmbeddedEnv(t, "")
		board := ensureBoard(env.openDB(), `{"shards": 2}`)
		submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 2), newSubmission("eve", 3), newSubmission("gone", 4))
		options := laurel.RebuildOptions{Source: newFakeSource(newSourceRow("ada", 9), newSourceRow("bob", 2), newSourceRow("eve", 8), newSourceRow("new", 7)), PageSize: 1, Workers: 1}
		_, err := getBoard(env.openDBInProcess(crashingProcess)).Rebuild(ctx, options)
		require.Len(t, testutil.Must(board.Among(ctx, []string{"ada", "bob", "eve"})), 3)
		if err != nil && crashingProcess.crashAtWrite > 2 {
			requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, options)), laurel.ErrBusy, "rebuilt")
		}
		env.advanceClock(leaseExpiry)
		testutil.Must(board.Rebuild(ctx, options))
		require.Equal(t, "ada=9 eve=8 new=7 bob=2", readTop(t, board.View))
	})
}

func TestCrashDuringCopy_Recovers(t *testing.T) {
	t.Parallel()
	for name, target := range map[string]string{"in place": "b", "to another name": "c"} {
		t.Run(name, func(t *testing.T) {
			crashAtEachWrite(t, 20, func(t *testing.T, crashingProcess *simulatedProcess) {
				env := newEmbeddedEnv(t, "")
				db := env.openDB()
				board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s"}`)
				submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 2))
				env.advanceAndMaintain(day, db)
				submitAll(t, board, newSubmission("eve", 3))
				options := laurel.CopyOptions{Name: target, Spec: new(parseSpec(`{"op": "add", "periods": ["day"], "order": "asc", "shards": 2}`))}
				_, _ = getBoard(env.openDBInProcess(crashingProcess)).Copy(ctx, options)
				require.Equal(t, "eve=3", readTop(t, board.View))

				env.advanceAndMaintain(leaseExpiry, db)
				env.advanceAndMaintain(0, db)
				copied, err := db.Board(ctx, target)
				if errors.Is(err, laurel.ErrBoardNotFound) || testutil.Must(copied.Info(ctx)).Spec.Shards == 1 {
					require.Len(t, testutil.Must(db.Boards(ctx)), 1)
					require.Equal(t, "bob=2 ada=1", readTop(t, board.Period(monday)))
					testutil.Must(board.Copy(ctx, options))
				}
				copied = testutil.Must(db.Board(ctx, target))
				submitAll(t, board, newSubmission("ada", 1))
				submitAll(t, copied, newSubmission("eve", 1))
				require.Equal(t, "ada=1 bob=2", readTop(t, copied.Period(monday)))
				require.Equal(t, laurel.Int(4), testutil.Must(copied.Member(ctx, "eve")).Score)
			})
		})
	}
}

func TestCrashDuringBackup_Recovers(t *testing.T) {
	t.Parallel()
	sharedEnv := newRedisEnv(t, "")
	crashAtEachWrite(t, 4, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := sharedEnv.resetEnv(t)
		board := ensureBoard(env.openDB(withoutSQL), `{}`)
		submitAll(t, board, generateSubmissions(8)...)
		expected := readTop(t, board.View)
		_ = env.openDBInProcess(crashingProcess).SyncBackup(ctx)
		require.NoError(t, env.openDB().SyncBackup(ctx))
		env.redis.MustRun("FLUSHALL")
		require.Equal(t, expected, readTop(t, getBoard(env.openDB()).View))
	})
}

func TestCrashDuringRestore_Recovers(t *testing.T) {
	t.Parallel()
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{"op": "add"}`)
	submitAll(t, board, generateSubmissions(8)...)
	crashAtEachWrite(t, 3, func(t *testing.T, crashingProcess *simulatedProcess) {
		submitAll(t, board, newSubmission("ada", 1))
		require.NoError(t, db.SyncBackup(ctx))
		expected := readTop(t, board.View)
		env.deleteShards(".0", "profiles.0")
		_, _ = env.openDBInProcess(crashingProcess).Restore(ctx, laurel.RestoreOptions{})
		require.Equal(t, expected, readTop(t, board.View))
	})
}
