package redisstore_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

func TestConcurrentReads_AreCoalesced(t *testing.T) {
	t.Parallel()
	const readers, reads = 50, 20
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL()+"?mirror=off")
	insertScores(t, st, readers)
	before := countCalls(server, "evalsha")
	var goroutines sync.WaitGroup
	for i := range readers {
		goroutines.Go(func() {
			var reply store.Reply
			request := store.Request{Version: 1, Queries: []store.Query{
				{Table: scoresTable, Seek: store.SeekKey, Key: formatMember(i)}, {Table: scoresTable, Seek: store.SeekStart, Count: readers},
			}}
			for range reads {
				if !assert.NoError(t, st.Read(t.Context(), "s", &request, &reply)) {
					return
				}
				assert.Equal(t, formatMember(i), string(reply.Windows[1].Rows[reply.Windows[0].Position].Key))
			}
		})
	}
	goroutines.Wait()
	scripts := countCalls(server, "evalsha") - before
	require.Less(t, scripts, readers*reads)
	require.LessOrEqual(t, countCalls(server, "zrange"), scripts)
}

func TestGetsOnlyTable_HasNoSortedSet(t *testing.T) {
	server := redistest.StartSingle(t)
	st, counts := openShard(t, server.URL()), &store.Table{Name: "counts", Ordered: true, GetsOnly: true}
	require.NoError(t, commitBatch(st, "s", &store.Batch{Version: 1, Groups: []store.Group{newSwapGroup(counts, "a", "", "1"), newSwapGroup(counts, "b", "", "2")}}))
	requireKeys(t, server, "*:order:*")

	var reply store.Reply
	request := store.Request{Version: 1, Queries: []store.Query{{Table: counts, Seek: store.Get, Key: "b"}, {Table: counts, Seek: store.SeekEnd}}}
	require.NoError(t, st.Read(t.Context(), "s", &request, &reply))
	require.Equal(t, "2", string(reply.Windows[0].Value))
	require.Equal(t, 2, reply.Windows[1].Total)
	request.Queries[1].Count = 1
	require.Error(t, st.Read(t.Context(), "s", &request, &reply), "a range query requires a sorted set")
}

func TestMissingSortedSet_DoesNotHangRedis(t *testing.T) {
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL()+"?mirror=off")
	insertScores(t, st, 3)
	server.MustRun("DEL", "laurel:{s}:order:scores")
	request := store.Request{Version: 1, Queries: []store.Query{{Table: scoresTable, Seek: store.SeekSortKey, Order: encodeScore(1, 0), Count: 1}}}
	require.NoError(t, st.Read(t.Context(), "s", &request, new(store.Reply)))
}
