package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
)

// findMemberInShard returns a member name that maps to the given shard index on a board with two shards.
func findMemberInShard(shard int) string {
	for i := 0; ; i++ {
		if member := fmt.Sprint("victim", i); rank.ShardIndex(member, 2) == shard {
			return member
		}
	}
}

// findHashesContaining returns the keys of the Redis hashes that have a field name containing text.
func (env *testEnv) findHashesContaining(text string) []string {
	return slices.DeleteFunc(testutil.Must(env.redis.MustRun("KEYS", "*").AsStrSlice()), func(key string) bool {
		return testutil.Must(env.redis.MustRun("TYPE", key).ToString()) != "hash" ||
			!strings.Contains(strings.Join(testutil.Must(env.redis.MustRun("HKEYS", key).AsStrSlice()), " "), text)
	})
}

func TestErase_CoversPartlyEvictedRankingWithMissingArchiveCopy(t *testing.T) {
	env, closeProcess, member := newRedisEnv(t, ""), new(simulatedProcess), findMemberInShard(0)
	db := env.openDB()
	submitAll(t, ensureBoard(db, dailySpec), append(generateSubmissions(10), newSubmission(member, 5))...)
	env.advanceAndMaintain(day, db)
	env.advanceClock(time.Hour)
	closeProcess.setHook("read revision", func() { closeProcess.crashAtWrite = closeProcess.writeCount.Load() + 2 })
	requireAPIError(t, env.openDBInProcess(closeProcess).Maintain(ctx), laurel.ErrUnavailable, "crashed")
	env.querySQL("UPDATE laurel_copies SET state = 'dead'")
	require.Len(t, env.findHashesContaining(member), 1)
	require.NoError(t, db.Erase(ctx, member))
	require.Empty(t, env.findHashesContaining(member))
}

// eraseFailingSQL fails Erase while down is set. Its other methods, including those of the backup, keep working.
type eraseFailingSQL struct {
	*processSQL
	down *atomic.Bool
}

func (s eraseFailingSQL) Erase(ctx context.Context, member string) ([]store.RankingID, error) {
	return unreliableSQL{s.processSQL, s.down}.Erase(ctx, member)
}

func TestPendingErasure_ReappliesToRestoredShard(t *testing.T) {
	for _, table := range []string{"league.members", "/."} {
		env, down, member := newRedisEnv(t, ""), new(atomic.Bool), findMemberInShard(1)
		db := env.openDB(func(config *laurel.Config) { config.Archive = eraseFailingSQL{config.Archive.(*processSQL), down} })
		submitAll(t, ensureBoard(db, `{"op": "add", "periods": ["day"], "shards": 2, "league": {"divisions": ["a"], "size": 30}}`), newSubmission(member, 1))
		env.advanceAndMaintain(0, db)
		keys := env.findHashesContaining(member)
		key := keys[slices.IndexFunc(keys, func(key string) bool { return strings.Contains(key, table) })]

		down.Store(true)
		requireAPIError(t, db.Erase(ctx, member), laurel.ErrOutcomeUnknown, "SQL is down")
		shard := key[:strings.Index(key, "}")+1]
		env.redis.MustRun(append([]string{"DEL"}, testutil.Must(env.redis.MustRun("KEYS", shard+"*").AsStrSlice())...)...)
		down.Store(false)
		testutil.Must(db.Restore(ctx, laurel.RestoreOptions{}))
		require.Contains(t, env.findHashesContaining(member), key)
		env.advanceAndMaintain(leaseExpiry, db)
		require.Empty(t, env.findHashesContaining(member))
		require.Empty(t, env.findHashesContaining("erasing"))
	}
}
