package integration

import (
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

func TestFullDisk_RejectsWritesAndRecovers(t *testing.T) {
	var full atomic.Bool
	disk := embedded.WithFS(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if full.Load() && (op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpCreate && !strings.HasSuffix(strings.ToLower(op.Path), "lock")) {
			return syscall.ENOSPC
		}
		return nil
	})))
	env := newTestEnv(t, testutil.Must(embedded.Open("data", disk)), "")
	board := ensureBoard(env.openDB(), `{"op": "add", "periods": ["day"], "shards": 2}`)
	submitAll(t, board, generateSubmissions(30)...)
	env.advanceClock(time.Second)
	expected := dumpAllReads(t, board, board.View)

	full.Store(true)
	idempotentSubmission := laurel.Submission{Member: "bob", Score: laurel.Int(100), ID: "match-81"}
	requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, idempotentSubmission)), laurel.ErrOutcomeUnknown, "the disk is full; free disk space")
	requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, idempotentSubmission)), laurel.ErrUnavailable, "the disk is full; free disk space")
	requireEqualLines(t, expected, dumpAllReads(t, board, board.View))
	require.NoError(t, env.store.Close())
	require.ErrorIs(t, testutil.ErrorOf(embedded.Open("data", disk)), syscall.ENOSPC)

	full.Store(false)
	env.store = testutil.Must(embedded.Open("data", disk))
	board = getBoard(env.openDB())
	requireEqualLines(t, expected, dumpAllReads(t, board, board.View))
	require.Equal(t, laurel.Int(103), testutil.Must(board.Submit(ctx, idempotentSubmission)).Entry.Score)
}

func TestFullRedis_RejectsSubmitsButAllowsDeletes(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board, spare := ensureBoard(db, `{"op": "add", "shards": 2}`), testutil.Must(db.EnsureBoard(ctx, "spare", laurel.Spec{}))
	submitAll(t, board, append(generateSubmissions(30), newSubmission("eve", 1))...)
	submitAll(t, spare, newSubmission("eve", 1))
	env.advanceClock(time.Second)

	env.redis.MustRun("CONFIG", "SET", "maxmemory", "1")
	requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, newSubmission("bob", 100))), laurel.ErrUnavailable, "raise its maxmemory")
	require.NoError(t, errors.Join(board.Remove(ctx, "eve"), db.DeleteBoard(ctx, "spare"), db.SyncBackup(ctx)))
	whileFull := dumpAllReads(t, board, getBoard(env.openDB()).View)

	env.redis.MustRun("CONFIG", "SET", "maxmemory", "0")
	requireEqualLines(t, whileFull, dumpAllReads(t, board, board.View))
	require.Equal(t, 30, testutil.Must(board.Top(ctx, 1)).Total)
	require.Equal(t, laurel.Int(103), testutil.Must(board.Submit(ctx, newSubmission("bob", 100))).Entry.Score)
}

func TestFullRedis_FreesMemoryByArchiving(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, dailySpec)
	submitAll(t, board, generateSubmissions(30)...)
	env.advanceAndMaintain(0, db)
	env.redis.MustRun("CONFIG", "SET", "maxmemory", "1")
	for _, delay := range []time.Duration{day, time.Hour} {
		env.advanceClock(delay)
		_ = db.Maintain(ctx) // fails because the period's event cannot be stored until memory is freed
	}
	require.False(t, env.isInStore(monday, ""))
	require.Len(t, env.queryArchivedMembers(monday), 30)
	require.Equal(t, []string{"closed:2026-03-02/=30"}, env.sortedEvents())
}

func TestRedisVolatileEviction_KeepsBoardKeys(t *testing.T) {
	env := newRedisEnv(t, "")
	board := ensureBoard(env.openDB(), `{"periods": ["day"], "ranks": "dense", "member_ttl": "1d", "delete_after": "3d"}`)
	idempotentSubmission := laurel.Submission{Member: "ada", Score: laurel.Int(7), ID: "match-81"}
	submitAll(t, board, append(generateSubmissions(30), idempotentSubmission)...)
	expected := dumpAllReads(t, board, board.View)
	env.redis.MustRun("SET", "cached", "by another program", "EX", "3600")

	env.redis.MustRun("CONFIG", "SET", "maxmemory-policy", "volatile-random", "maxmemory", "1")
	requireEqualLines(t, expected, dumpAllReads(t, board, board.View))
	require.Equal(t, "1", env.redis.ReadInfoField("evicted_keys"))
	env.redis.MustRun("CONFIG", "SET", "maxmemory", strconv.Itoa(1<<30), "maxmemory-policy", "allkeys-random")
	require.Equal(t, laurel.Duplicate, testutil.Must(board.Submit(ctx, idempotentSubmission)).Status)
	require.ErrorContains(t, testutil.ErrorOf(redisstore.Open(ctx, env.redis.URL())), "set it to noeviction")
}
