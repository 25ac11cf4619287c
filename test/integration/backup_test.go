package integration

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
)

// resetEnv flushes Redis and returns a new testEnv on the same server.
func (env *testEnv) resetEnv(t testing.TB) *testEnv {
	env.redis.MustRun("FLUSHALL")
	fresh := newTestEnv(t, openRedis(env.redis.URL()), "")
	fresh.redis = env.redis
	return fresh
}

// deleteShards deletes the Redis keys of the shards whose names end in suffix, except keys that contain excluded.
func (env *testEnv) deleteShards(suffix, excluded string) {
	for _, key := range testutil.Must(env.redis.MustRun("KEYS", "*"+suffix+"}*").AsStrSlice()) {
		if !strings.Contains(key, excluded) {
			env.redis.MustRun("DEL", key)
		}
	}
}

// waitForBackup waits until a background process has backed up every write.
func (env *testEnv) waitForBackup() {
	testutil.WaitUntil(env.t, "the backup is up to date", func() bool {
		for _, chain := range testutil.Must(env.sql.Chains(ctx, "")) {
			if chain.State == "current" && chain.Position != testutil.Must(env.store.Tail(ctx, chain.Shard, store.Position{}, 0)).End {
				return false
			}
		}
		return true
	})
}

// submitWithRetry retries s on ErrUnavailable, as a client would while the board is being restored.
func submitWithRetry(t testing.TB, board *laurel.Board, s laurel.Submission) (result laurel.Result) {
	testutil.WaitUntil(t, "the board accepts a submit", func() bool {
		var err error
		if result, err = board.Submit(ctx, s); errors.Is(err, laurel.ErrUnavailable) {
			return false
		}
		assert.NoError(t, err)
		return true
	})
	return result
}

func TestRestore_PreservesAllState(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		env := newRedisEnv(t, url)
		db := env.openDB()
		board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s", "shards": 2, "ranks": "shared", "guards": {"max": 100}}`)
		submitAll(t, board, generateSubmissions(30)...)
		env.advanceAndMaintain(day, db)
		submitAll(t, board, generateSubmissions(40, "s5")...)
		testutil.Must(board.Scope("s5").Close(ctx))
		idempotentSubmission := laurel.Submission{Member: "ada", Score: laurel.Int(7), ID: "match-81"}
		submitAll(t, board, idempotentSubmission, newSubmission("eve", 500))
		require.NoError(t, errors.Join(board.Ban(ctx, "m8"), board.Remove(ctx, "m9"), db.Erase(ctx, "m10"), db.SetProfile(ctx, "bob", []byte(`{"a":1}`))))
		dumpReads := func(board *laurel.Board) string {
			return dumpAllReads(t, board, board.WithProfiles()) + dumpAllReads(t, board, board.Period(monday)) + fmt.Sprint(testutil.Must(board.Reviews(ctx, laurel.ListQuery{})).Total)
		}
		expected := dumpReads(board)
		require.NoError(t, db.Close())

		env.redis.Restart()
		db = env.openDB()
		require.Equal(t, laurel.RestoreReport{Boards: 1, Restored: []string{"b"}}, testutil.Must(db.Restore(ctx, laurel.RestoreOptions{})))
		board = getBoard(db)
		require.Equal(t, laurel.Duplicate, testutil.Must(board.Submit(ctx, idempotentSubmission)).Status)
		requireEqualLines(t, expected, dumpReads(board))
		requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, newSubmission("m8", 1))), laurel.ErrBanned, "m8")
		require.Equal(t, []laurel.Skipped{{Period: "2026-03-03", Scope: "s5"}}, testutil.Must(board.Submit(ctx, newSubmission("ada", 1, "s5"))).Skipped)
		report := testutil.Must(db.Restore(ctx, laurel.RestoreOptions{}))
		require.Equal(t, 1, report.Boards)
		require.Empty(t, report.Restored)
	})
}

func TestEmptyRedisRestart_RestoresAutomatically(t *testing.T) {
	t.Parallel()
	env := newRedisEnv(t, "")
	db := env.openDB(withBackgroundWork)
	board, other := ensureBoard(db, `{"op": "add"}`), getBoard(env.openDB(withBackgroundWork))
	submitAll(t, board, append(generateSubmissions(5000), newSubmission("ada", 1000))...)
	for round := range 2 {
		env.waitForBackup()
		env.redis.Restart()
		var submitters sync.WaitGroup
		submitters.Go(func() { submitWithRetry(t, other, newSubmission("bob", 1)) })
		require.Equal(t, laurel.Int(int64(1005+5*round)), submitWithRetry(t, board, newSubmission("ada", 5)).Entry.Score)
		submitters.Wait()
	}
	require.Equal(t, laurel.Int(5), testutil.Must(board.Member(ctx, "bob")).Score)
	report := testutil.Must(board.Verify(ctx, laurel.RebuildOptions{}))
	require.Equal(t, 5001, report.Rows)
	require.False(t, report.Differs())
	require.False(t, env.hasLogged("older state"))
}

func TestSyncBackup_DoesNotInterfereWithRestore(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{}`)
	for i := range 5 {
		submitAll(t, board, newSubmission("ada", int64(i)))
	}
	require.NoError(t, db.SyncBackup(ctx))
	shard := env.querySQL("SELECT shard FROM laurel_chains WHERE shard LIKE '%.0' AND shard <> 'profiles.0'")[0]
	env.deleteShards(shard, "catalog")
	restoreProcess := new(simulatedProcess)
	restoreProcess.setHook("save "+shard, func() { require.NoError(t, db.SyncBackup(ctx)) })
	require.Equal(t, "ada=4", readTop(t, getBoard(env.openDBInProcess(restoreProcess)).View))
	require.True(t, restoreProcess.hookFired())
	require.False(t, env.hasLogged("older state"))
}

func TestFlushedClusterNode_RestoresAutomatically(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	env := newTestEnv(t, openRedis(cluster.URL()), "")
	db := env.openDB()
	board := ensureBoard(db, `{"op": "add", "shards": 16}`)
	submitAll(t, board, generateSubmissions(200)...)
	for _, node := range cluster.Primaries {
		submitAll(t, board, newSubmission("bob", 1000))
		require.NoError(t, db.SetProfile(ctx, "bob", []byte(`{"a":1}`)))
		expected := dumpAllReads(t, board, board.WithProfiles())
		require.NoError(t, db.SyncBackup(ctx))
		node.MustRun("FLUSHALL")
		requireEqualLines(t, expected, dumpAllReads(t, board, board.WithProfiles()))
	}
	require.Equal(t, laurel.Int(3003), testutil.Must(board.Member(ctx, "bob")).Score)
}

// One shard is restored from a backup taken at each stage of closing, after the other shard has finished closing.
func TestShardRestoredMidClose_FinishesClosing(t *testing.T) {
	sharedEnv := newRedisEnv(t, "")
	for _, step := range []string{"commit", "put", "copied"} {
		t.Run(step, func(t *testing.T) {
			env, closeProcess := sharedEnv.resetEnv(t), new(simulatedProcess)
			db := env.openDB()
			board := ensureBoard(db, `{"periods": ["day"], "keep": "0s", "shards": 2}`)
			submitAll(t, board, generateSubmissions(20)...)
			env.advanceClock(day)
			expected := dumpAllReads(t, board, board.Period(monday))
			closeProcess.setHook(step, func() {
				require.NoError(t, db.SyncBackup(ctx))
				closeProcess.setHook("save", func() { closeProcess.crashed.Store(true) })
			})
			requireAPIError(t, env.openDBInProcess(closeProcess).Maintain(ctx), laurel.ErrUnavailable, "crashed")
			env.deleteShards(".1", "profiles")
			for range 4 {
				requireEqualLines(t, expected, dumpAllReads(t, board, board.Period(monday)))
				env.advanceAndMaintain(leaseExpiry, db)
			}
			require.False(t, env.isInStore(monday, ""))
		})
	}
}

func TestStoreReinitializedWithoutSQL_RequiresForcedRestore(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	submitAll(t, ensureBoard(db, `{}`), newSubmission("ada", 1000))
	require.NoError(t, db.SyncBackup(ctx))
	env.redis.MustRun("FLUSHALL")
	submitAll(t, ensureBoard(env.openDB(withoutSQL), `{}`), newSubmission("ada", 5))

	requireAPIError(t, db.SyncBackup(ctx), laurel.ErrUnavailable, "restore --force")
	requireAPIError(t, testutil.ErrorOf(env.tryOpenDB(new(simulatedProcess), withBackgroundWork)), laurel.ErrUnavailable, "restore --force")
	require.Equal(t, laurel.RestoreReport{Boards: 1, Restored: []string{"b"}}, testutil.Must(db.Restore(ctx, laurel.RestoreOptions{Force: true})))
	env.advanceAndMaintain(0, db)
	require.Equal(t, "ada=1000", readTop(t, getBoard(db).View))
}

func TestDBClose_SyncsBackupOnFirstSQLUse(t *testing.T) {
	env := newRedisEnv(t, "")
	ensureBoard(env.openDB(withoutSQL), `{}`)
	db := env.openDB()
	submitAll(t, getBoard(db), newSubmission("ada", 1))
	require.NoError(t, db.Close())
	env.redis.MustRun("FLUSHALL")
	require.Equal(t, "ada=1", readTop(t, getBoard(env.openDB()).View))
}

func TestSQLOutage_ArchiveAndBackupCatchUp(t *testing.T) {
	t.Parallel()
	url, sqlProxy := sqltest.NewProxiedURL(t, sqltest.NewDatabaseURL(t, sqltest.Postgres))
	env := newRedisEnv(t, url)
	db := env.openDB(withBackgroundWork)
	board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s"}`)
	submitAll(t, board, newSubmission("ada", 1))
	env.waitForBackup()

	sqlProxy.PartitionAll()
	env.advanceClock(day)
	submitAll(t, getBoard(env.openDB(withBackgroundWork)), newSubmission("bob", 2))
	submitAll(t, testutil.Must(db.EnsureBoard(ctx, "newer", laurel.Spec{})), newSubmission("eve", 3))
	testutil.WaitUntil(t, "archiving has failed", func() bool { return env.hasLogged("archive board b") })
	require.Equal(t, "bob=2 ada=1", readTop(t, board.View)+" "+readTop(t, board.Period(monday)))
	require.True(t, env.isInStore(monday, ""))
	requireAPIError(t, db.SyncBackup(ctx), laurel.ErrUnavailable, "")

	sqlProxy.EndPartition()
	testutil.WaitUntil(t, "Monday is archived, and the new board backed up", func() bool {
		return !env.isInStore(monday, "") && len(env.querySQL("SELECT id FROM laurel_chains WHERE state = 'current' AND shard LIKE '%.0'")) == 3
	})
	env.waitForBackup()
	env.redis.MustRun("FLUSHALL")
	db = env.openDB()
	require.Equal(t, "bob=2 ada=1 eve=3", readTop(t, getBoard(db).View)+" "+readTop(t, getBoard(db).Period(monday))+" "+readTop(t, testutil.Must(db.Board(ctx, "newer")).View))
}

func TestBackupLag_GrowsDuringSQLOutage(t *testing.T) {
	t.Parallel()
	url, sqlProxy := sqltest.NewProxiedURL(t, sqltest.NewDatabaseURL(t, sqltest.Postgres))
	env := newRedisEnv(t, url)
	db := env.openDB(withBackgroundWork)
	board := ensureBoard(db, `{}`)
	sqlProxy.PartitionAll()
	submitAll(t, board, newSubmission("ada", 1))
	testutil.WaitUntil(t, "the lag has grown", func() bool { return db.BackupLag() > 3*time.Second })
	sqlProxy.EndPartition()
	testutil.WaitUntil(t, "the lag has recovered", func() bool { return db.BackupLag() < time.Second })
}

func TestBackup_CompactsChain(t *testing.T) {
	t.Parallel()
	env := newRedisEnv(t, "")
	db := env.openDB(withBackgroundWork)
	board := ensureBoard(db, `{"op": "add"}`)
	listChains := func() []string {
		return env.querySQL("SELECT id FROM laurel_chains WHERE shard LIKE '%.0' AND shard <> 'profiles.0'")
	}
	first, largeSubmissions, roundCount := listChains()[0], generateSubmissions(100), 0
	for i := range largeSubmissions {
		largeSubmissions[i].Data = fmt.Appendf(nil, `{"pad":"%04000d"}`, i)
	}
	testutil.WaitUntil(t, "a new chain has replaced the first", func() bool {
		submitAll(t, board, largeSubmissions...)
		roundCount++
		return len(listChains()) == 1 && listChains()[0] != first
	})
	require.NoError(t, db.Close())
	env.redis.MustRun("FLUSHALL")
	require.Equal(t, laurel.Int(int64(3*roundCount)), testutil.Must(getBoard(env.openDB()).Member(ctx, "bob")).Score)
}

func TestConcurrentErasures_PurgeBackup(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{}`)
	submitAll(t, board, generateSubmissions(16)...)
	require.NoError(t, db.SyncBackup(ctx))
	var erasers sync.WaitGroup
	for _, s := range generateSubmissions(16)[6:] {
		eraser := env.openDB()
		erasers.Go(func() {
			assert.NoError(t, eraser.Erase(ctx, s.Member))
		})
	}
	erasers.Wait()
	env.redis.MustRun("FLUSHALL")
	require.Equal(t, "bob =3 Bob=3 🏆=3 bob=3 🥇=3 böb=3", readTop(t, board.View))
}

func TestBackup_IncludesAllOfManyRankings(t *testing.T) {
	t.Parallel()
	const scopes = 1200
	env := newRedisEnv(t, "")
	board := ensureBoard(env.openDB(withoutSQL), `{"overall": false}`)
	var submissions []laurel.Submission
	for i := range scopes {
		submissions = append(submissions, newSubmission("ada", 1, fmt.Sprint("match", i)))
	}
	submitAll(t, board, submissions...)
	require.NoError(t, env.openDB().SyncBackup(ctx))
	env.redis.MustRun("FLUSHALL")
	restored := 0
	for _, err := range getBoard(env.openDB()).AllRankings(ctx) {
		require.NoError(t, err)
		restored++
	}
	require.Equal(t, scopes, restored)
}
