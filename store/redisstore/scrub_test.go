package redisstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

// findKeysContaining returns the keys of server whose name or serialized value contains text. Unlike XRANGE,
// DUMP includes stream entries that are only flagged as deleted.
func findKeysContaining(t *testing.T, server *redistest.Server, text string) (found []string) {
	t.Helper()
	server.MustRun("CONFIG", "SET", "rdbcompression", "no")
	keys, err := server.MustRun("KEYS", "*").AsStrSlice()
	require.NoError(t, err)
	for _, key := range keys {
		if strings.Contains(key+server.MustRunString("DUMP", key), text) {
			found = append(found, key)
		}
	}
	return found
}

func readHead(t *testing.T, st store.Store) store.Position {
	t.Helper()
	head, err := st.Tail(t.Context(), "s", store.Position{}, 0)
	require.NoError(t, err)
	return head.End
}

func TestScrub_RemovesDeletedRowsFromEveryKey(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	replica := redistest.StartReplica(t, server.Addr)
	st := openShard(t, server.URL())
	require.NoError(t, swapRow(st, "retained", "", "secret-overwritten"))
	require.NoError(t, swapRow(st, "retained", "secret-overwritten", "1"))
	require.NoError(t, swapRow(st, "secret-id", "", "secret-data"))
	behind := readHead(t, st)
	require.NoError(t, swapRow(st, "secret-id", "secret-data", ""))
	// A rejected group that has waited reserves its row.
	rejected := newSwapGroup(plainTable, "secret-id", "secret-data", "other")
	rejected.WaitTime = time.Second
	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Groups: []store.Group{rejected}}))
	require.ElementsMatch(t, []string{"laurel:{s}:log", "laurel:{s}:meta"}, findKeysContaining(t, server, "secret"))
	upToDate := readHead(t, st)

	// The second iteration scrubs a log without commits, on a full server.
	for range 2 {
		require.NoError(t, st.Scrub(t.Context(), []string{"missing", "s"}))
		require.Empty(t, findKeysContaining(t, server, "secret"))
		require.Empty(t, findKeysContaining(t, replica, "secret"))
		server.MustRun("CONFIG", "SET", "maxmemory", "1")
	}
	server.MustRun("CONFIG", "SET", "maxmemory", "0")
	requireKeys(t, server, "*missing*")

	_, err := st.Tail(t.Context(), "s", behind, 0)
	require.ErrorIs(t, err, store.ErrLogGap)
	require.NotErrorIs(t, err, store.ErrLogRewound)
	st.CollectGarbage()
	require.NoError(t, swapRow(st, "retained", "1", "2"))
	log, err := st.Tail(t.Context(), "s", upToDate, 0)
	require.NoError(t, err)
	require.Equal(t, []store.Change{{Table: "plain", Key: []byte("retained"), Value: []byte("2")}}, log.Changes)
}

func TestScrub_RetainsLaterCommitsUpToSizeLimit(t *testing.T) {
	t.Parallel()
	for name, commitCount := range map[string]int{"below limit": 3, "above limit": 80} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxied, direct, proxy, server := openProxiedAndDirect(t, "")
			require.NoError(t, swapRow(direct, "secret", "", "1"))
			require.NoError(t, swapRow(direct, "secret", "1", ""))
			atCall := readHead(t, direct)

			release, readCount := proxy.HoldRequest([]byte("EVALSHA")), countCalls(server, "hmget")
			scrubResult := make(chan error, 1)
			go func() { scrubResult <- proxied.(store.Scrubber).Scrub(t.Context(), []string{"s"}) }()
			testutil.WaitUntil(t, "Scrub has read the log position", func() bool { return countCalls(server, "hmget") > readCount })
			var beforeLast store.Position
			for i := range commitCount {
				beforeLast = readHead(t, direct)
				require.NoError(t, swapRow(direct, formatMember(i), "", strings.Repeat("v", 60_000)))
			}
			release()
			require.NoError(t, <-scrubResult)

			require.Empty(t, findKeysContaining(t, server, "secret"))
			log, err := direct.Tail(t.Context(), "s", beforeLast, 0)
			require.NoError(t, err)
			require.Len(t, log.Changes, 1)
			if log, err = direct.Tail(t.Context(), "s", atCall, 0); name == "below limit" {
				require.NoError(t, err)
				require.Len(t, log.Changes, commitCount)
			} else {
				require.ErrorIs(t, err, store.ErrLogGap)
			}
		})
	}
}

func TestScrub_CoversClusterAndInterruptedDestroy(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	st := openShard(t, cluster.URL())
	require.NoError(t, swapRow(st, "secret", "", "1"))
	// This is the state after the first step of lua/destroy.lua.
	owner := cluster.Primaries[cluster.FindOwner("{s}")]
	owner.MustRun("HSET", "laurel:{s}:meta", "destroying", "1")
	owner.MustRun("HDEL", "laurel:{s}:meta", "version")
	owner.MustRun("UNLINK", "laurel:{s}:log")

	shards := []string{"s"}
	for i := range 12 {
		shard := fmt.Sprint(i)
		require.NoError(t, commitBatch(st, shard, &store.Batch{NewVersion: 1, Shared: newSwapGroup(plainTable, "secret", "", "1").Swaps}))
		require.NoError(t, commitBatch(st, shard, &store.Batch{Version: 1, Drops: []*store.Table{plainTable}}))
		shards = append(shards, shard)
	}
	require.NoError(t, st.Scrub(t.Context(), shards))
	for _, primary := range cluster.Primaries {
		require.Empty(t, findKeysContaining(t, primary, "secret"))
	}
}
