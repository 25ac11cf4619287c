package redisstore_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

func TestKeys_MatchDocumentedLayout(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL())
	dense := &store.Table{Name: "{x}", Ordered: true, OrderLen: 2, TieLen: 1, Distinct: true}
	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Groups: []store.Group{newSwapGroup(dense, "k", "", "abc"), newSwapGroup(plainTable, "k", "", "v")}}))
	permanentKeys := []string{"laurel:layout", "laurel:{s}:log", "laurel:{s}:meta"}
	requireKeys(t, server, "*", append(permanentKeys, "laurel:{s}:order:{x}", "laurel:{s}:rows:plain", "laurel:{s}:rows:{x}",
		"laurel:{s}:tables", "laurel:{s}:ties:{x}", "laurel:{s}:writers")...)
	require.Contains(t, server.ReadInfoField("db0"), "expires=0", "no key may have a TTL")

	dense.Distinct = false
	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Drops: []*store.Table{plainTable}, Groups: []store.Group{newSwapGroup(dense, "k", "abc", "")}}))
	requireKeys(t, server, "*", append(permanentKeys, "laurel:{s}:writers")...)
}

// backdateShard sets the time of every log entry and writer slot of shard "s" to age before the server's
// clock.
func backdateShard(server *redistest.Server, age time.Duration) {
	const script = `
local date = string.format('%d', redis.call('TIME')[1] * 1000 - ARGV[1])
local entries = redis.call('XRANGE', KEYS[1], '-', '+')
redis.call('DEL', KEYS[1])
for _, entry in ipairs(entries) do
  if entry[2][5] == 't' then entry[2][6] = date end
  redis.call('XADD', KEYS[1], entry[1], unpack(entry[2]))
end
for _, slot in ipairs(redis.call('HKEYS', KEYS[2])) do redis.call('HSET', KEYS[2], slot, cmsgpack.pack(date + 0)) end`
	server.MustRun("EVAL", script, "2", "laurel:{s}:log", "laurel:{s}:writers", fmt.Sprint(age.Milliseconds()))
}

func TestLog_RetainsFreshCommitsAndIsBounded(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	st, old := openShard(t, server.URL()), ""
	writeCommits := func(commits int) (before store.Position) {
		head, err := st.Tail(t.Context(), "s", store.Position{}, 0)
		require.NoError(t, err)
		for i := range commits {
			value := strings.Repeat(fmt.Sprintf("%3d ", i+commits), 8000)
			require.NoError(t, swapRow(st, "k", old, value))
			old = value
		}
		return head.End
	}
	countChangesAfter := func(at store.Position) (changes int, err error) {
		for log := (store.Log{End: at, More: true}); log.More && err == nil; changes += len(log.Changes) {
			log, err = st.Tail(t.Context(), "s", log.End, 0)
			require.LessOrEqual(t, len(log.Changes), 40, "changes of 32 KB in one Tail")
		}
		return changes, err
	}
	// Commits with a future time stay fresh however slow the machine is.
	first := writeCommits(100)
	backdateShard(server, -time.Hour)
	second := writeCommits(101)
	changes, err := countChangesAfter(first)
	require.NoError(t, err)
	require.Equal(t, 201, changes, "the log must retain 6 MB of fresh commits")

	backdateShard(server, 3*time.Second)
	writeCommits(2)
	changes, err = countChangesAfter(second)
	require.NoError(t, err)
	require.Equal(t, 103, changes, "the log must retain 3 MB of recent commits")
	_, err = countChangesAfter(first)
	require.ErrorIs(t, err, store.ErrLogGap)
	require.NotErrorIs(t, err, store.ErrLogRewound)
	size, _ := server.MustRun("MEMORY", "USAGE", "laurel:{s}:log", "SAMPLES", "0").AsInt64()
	require.LessOrEqual(t, size, int64(6<<20))
}

func TestCollectGarbage_TrimsLogAndSlotsOfIdleShard(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL())
	getLength := func(command, key string) int64 {
		n, _ := server.MustRun(command, "laurel:{s}:"+key).AsInt64()
		return n
	}
	for i := range 20 {
		require.NoError(t, swapRow(st, formatMember(i), "", strings.Repeat("v", 10_000)))
	}
	st.CollectGarbage()
	require.EqualValues(t, 42, getLength("XLEN", "log"))
	require.EqualValues(t, 1, getLength("HLEN", "writers"))

	require.NoError(t, swapRow(st, "k", "", "v"))
	head, err := st.Tail(t.Context(), "s", store.Position{}, 0)
	require.NoError(t, err)
	backdateShard(server, time.Hour)
	st.CollectGarbage()
	require.EqualValues(t, 7, getLength("XLEN", "log"))
	require.Zero(t, getLength("HLEN", "writers"))
	_, err = st.Tail(t.Context(), "s", head.End, 0)
	require.NoError(t, err)
}

func TestInterruptedDestroy_IsFinishedByRetryOrCreate(t *testing.T) {
	t.Parallel()
	for name, finish := range map[string]*store.Batch{"retry": {Version: 1, Destroy: true}, "create": {NewVersion: 2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxied, direct, proxy, server := openProxiedAndDirect(t, "")
			batch := store.Batch{Version: 1}
			for i := range 1000 {
				batch.Groups = append(batch.Groups, newSwapGroup(&store.Table{Name: formatMember(i), Ordered: true}, "k", "", "v"))
			}
			require.NoError(t, commitBatch(direct, "s", &batch))

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			scripts := 0
			proxy.DropReplies(func(request []byte) bool {
				if scripts += strings.Count(string(request), "EVALSHA"); scripts >= 5 {
					cancel()
				}
				return scripts >= 4 && strings.Contains(string(request), "EVALSHA")
			})
			requireError(t, proxied.Commit(ctx, "s", &store.Batch{Version: 1, Destroy: true}, new(store.Reply)), store.ErrOutcomeUnknown, "")
			requireVersionError(t, testutil.ErrorOf(getRow(direct, "k", false)), 0)
			keyCount, _ := server.MustRun("DBSIZE").AsInt64()
			require.GreaterOrEqual(t, keyCount, int64(1000))
			require.Less(t, keyCount, int64(2000))

			require.NoError(t, commitBatch(direct, "s", finish))
			if finish.Destroy {
				requireKeys(t, server, "*", "laurel:layout")
			} else {
				requireKeys(t, server, "*player*")
			}
		})
	}
}
