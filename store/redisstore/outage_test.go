package redisstore_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func TestRedisDown_FailsFastAndRecovers(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t, "appendonly yes", "appendfsync always") // Otherwise a slow disk defers AOF writes.
	// The test would hang if the calls waited for this timeout.
	st := openShard(t, server.URL()+"?timeout=1h")
	require.NoError(t, swapRow(st, "k", "", "1"))
	server.Kill()

	_, err := getRow(st, "k", false)
	requireError(t, err, store.ErrUnavailable, "refused")
	requireError(t, swapRow(st, "k", "1", "2"), store.ErrUnavailable, "refused")
	_, err = st.Tail(t.Context(), "s", store.Position{}, 0)
	requireError(t, err, store.ErrUnavailable, "refused")
	_, err = redisstore.Open(t.Context(), server.URL())
	requireError(t, err, store.ErrUnavailable, server.Addr)

	server.Restart()
	require.NoError(t, swapRow(st, "k", "1", "3"))
	requireRow(t, st, "k", "3")
}

func TestUnresponsiveRedis_TimesOutAndRecovers(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	openShard(t, server.URL())
	st := openStore(t, server.URL()+"?timeout=2s")
	server.Pause()
	_, err := getRow(st, "k", false)
	requireError(t, err, store.ErrUnavailable, "")
	requireError(t, swapRow(st, "k", "", "1"), store.ErrUnavailable, "")

	server.Resume()
	testutil.WaitUntil(t, "the store recovers", func() bool { return swapRow(st, "other", "", "") == nil })
	requireRow(t, openStore(t, server.URL()), "k", "")
}

func TestLostReplies_ReturnOutcomeUnknown(t *testing.T) {
	t.Parallel()
	proxied, direct, proxy, _ := openProxiedAndDirect(t, "?timeout=2s")
	dropping := false
	proxy.DropReplies(func(request []byte) bool {
		dropping = dropping || strings.Contains(string(request), "EVALSHA")
		return dropping
	})
	requireOutcomeUnknown(t, proxied, "k", "", "1")
	testutil.WaitUntil(t, "the write is visible", func() bool {
		value, _ := getRow(direct, "k", false)
		return value == "1"
	})
}

func TestMaxMemory_AllowsOnlyReadsDeletesAndHighPriority(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL())
	require.NoError(t, swapRow(st, "k", "", "1"))
	require.NoError(t, swapRow(st, "spare", "", "1"))
	server.MustRun("CONFIG", "SET", "maxmemory", "1")

	requireError(t, swapRow(st, "k", "1", "2"), store.ErrUnavailable, "OOM")
	requireRow(t, openStore(t, server.URL()), "k", "1")
	require.NoError(t, swapRow(st, "spare", "1", ""))

	write := newSwapGroup(plainTable, "k", "", "1").Swaps
	requireError(t, commitBatch(st, "new", &store.Batch{NewVersion: 1, Shared: write}), store.ErrUnavailable, "OOM")
	server.MustRun("SCRIPT", "FLUSH")
	require.NoError(t, commitBatch(st, "new", &store.Batch{NewVersion: 1, Shared: write, HighPriority: true}))
	require.NoError(t, commitBatch(st, "new", &store.Batch{Version: 1, Destroy: true}))
	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Shared: newSwapGroup(plainTable, "k", "1", "2").Swaps, HighPriority: true}))
	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Shared: newSwapGroup(plainTable, "k", "2", "3").Swaps, Drops: []*store.Table{scoresTable}}))
	requireRow(t, st, "k", "3")

	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Destroy: true}))
	requireKeys(t, server, "*", "laurel:layout")
}

func TestDataLoss_ReportsRewoundLogAndMissingShard(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL())
	server.MustRun("SAVE")
	require.NoError(t, swapRow(st, "k", "", "lost"))
	head, err := st.Tail(t.Context(), "s", store.Position{}, 0)
	require.NoError(t, err)

	server.Restart()
	for _, key := range []string{"a", "b", "c"} {
		_, err = st.Tail(t.Context(), "s", head.End, 0)
		requireError(t, err, store.ErrLogRewound, "")
		require.NoError(t, swapRow(st, key, "", "written again"))
	}

	server.MustRun("FLUSHALL")
	requireVersionError(t, swapRow(st, "k", "", "5"), 0)
	requireKeys(t, server, "*")
}

func TestScan_ReturnsAllRowsAcrossRestart(t *testing.T) {
	t.Parallel()
	const rows = 2000
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL())
	insertScores(t, st, rows)
	server.MustRun("SAVE")

	seen := map[string]bool{}
	for cursor, page := "", 0; page == 0 || cursor != ""; page++ {
		found, next, err := st.Scan(t.Context(), "s", scoresTable, cursor, 500)
		require.NoError(t, err)
		for _, row := range found {
			seen[string(row.Key)] = true
		}
		if cursor = next; page == 1 {
			server.Restart()
		}
	}
	require.Len(t, seen, rows)
}

func TestReplicaRead_FallsBackToPrimary(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (string, *redistest.Server){
		"sentinel": func(t *testing.T) (string, *redistest.Server) {
			set := redistest.StartSentinelSet(t)
			return set.URL(), set.Replica
		},
		"cluster": func(t *testing.T) (string, *redistest.Server) {
			cluster := redistest.StartCluster(t)
			return cluster.URL(), cluster.Replicas[cluster.FindOwner("{s}")]
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, replica := start(t)
			st := openShard(t, url)
			require.NoError(t, swapRow(st, "k", "", "1"))
			requireValue := func() {
				value, err := getRow(st, "k", true)
				require.NoError(t, err)
				require.Equal(t, "1", value)
			}
			testutil.WaitUntil(t, "the replica serves the read", func() bool {
				requireValue()
				return countCalls(replica, "hmget") > 0
			})

			// The paused replica cannot apply the next commit, but still serves reads.
			replica.MustRun("CLIENT", "PAUSE", "60000", "WRITE")
			unreplicated := openStore(t, url+"?replicas=0")
			require.NoError(t, commitBatch(unreplicated, "s", &store.Batch{Version: 1, NewVersion: 2}))
			require.NoError(t, st.Read(t.Context(), "s", &store.Request{Version: 2, Replica: true}, new(store.Reply)))

			require.NoError(t, commitBatch(unreplicated, "s", &store.Batch{Version: 2, NewVersion: 1}))
			replica.Kill()
			requireValue()
		})
	}
}
