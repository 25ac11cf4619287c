package embedded

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

func openInMemory(t *testing.T, options ...Option) *Store {
	s := openStore(t, "data", append(options, WithFS(vfs.NewMem()))...)
	createShard(t, s, "a")
	return s
}

func reopenStore(t *testing.T, s *Store) *Store {
	require.NoError(t, s.Close())
	return openStore(t, "data", WithFS(s.fs))
}

func TestReopen_RestoresShardsAndTables(t *testing.T) {
	s := openInMemory(t)
	// Ids above 127 take two bytes.
	const shards = 130
	for i := range shards {
		createShard(t, s, fmt.Sprint(i))
		for n := range 1 + i%3 {
			require.NoError(t, commitStep(s, fmt.Sprint(i), n+1, 0))
		}
	}
	require.NoError(t, commitBatch(s, "a", store.Batch{Version: 1, NewVersion: 1 << 63}))
	require.NoError(t, commitBatch(s, "125", store.Batch{Version: 1, Drops: []*store.Table{plainTable, rankedTable, plainTable}}))
	require.NoError(t, commitBatch(s, "129", store.Batch{Version: 1, Destroy: true}))

	s = reopenStore(t, s)
	for shard, expected := range map[string]uint64{"a": 1 << 63, "129": 0} {
		var versionErr *store.VersionError
		require.ErrorAs(t, commitStep(s, shard, 1, 0), &versionErr, "shard %s", shard)
		require.Equal(t, expected, versionErr.Actual, "version of shard %s", shard)
	}
	// These commits reuse the ids of the deleted shard and tables, and must not inherit their rows.
	createShard(t, s, "129")
	require.NoError(t, commitStep(s, "129", 1, 0))
	require.NoError(t, commitStep(s, "125", 1, 0))

	s = reopenStore(t, s)
	for i := range shards {
		expected := 1 + i%3
		if i == 125 {
			expected = 1
		}
		require.Equal(t, expected, verifySteps(t, s, fmt.Sprint(i)), "steps in shard %d", i)
	}
}

func TestOrderedTable_IsLoadedOnlyWhenOrderIsNeeded(t *testing.T) {
	s := openInMemory(t)
	require.NoError(t, commitStep(s, "a", 1, 0))
	s = reopenStore(t, s)
	windows := readWindows(t, s, "a", store.Query{Table: rankedTable, Key: formatStepKey(1)}, store.Query{Table: rankedTable, Seek: store.SeekStart},
		store.Query{Table: &store.Table{Name: "absent", Ordered: true}, Seek: store.SeekEnd})
	rows, _, err := s.Scan(t.Context(), "a", rankedTable, "", 10)
	require.NoError(t, err)
	require.NoError(t, swapRow(s, "a", rankedTable, formatStepKey(1), formatStepKey(1), formatStepKey(1)))
	require.True(t, windows[0].Found)
	require.Equal(t, 1, windows[1].Total)
	require.Len(t, rows, 1)
	tables := getTables(t, s, "a")
	require.Len(t, tables, 2, "a query must not create a table")
	require.Nil(t, tables[rankedTable.Name].index.Load(), "the ordered table must not be loaded")

	require.NoError(t, swapRow(s, "a", rankedTable, formatStepKey(1), formatStepKey(1), ""))
	for range 2 {
		require.NotContains(t, getTables(t, s, "a"), rankedTable.Name, "an empty table must be removed")
		s = reopenStore(t, s)
	}
}

func TestLoadTable_IsSafeDuringCommits(t *testing.T) {
	s := openInMemory(t)
	for n := 1; n <= 30; n++ {
		s = reopenStore(t, s)
		done := make(chan error)
		go func() { done <- commitStep(s, "a", n, 0) }()
		readWindows(t, s, "a", store.Query{Table: rankedTable, Seek: store.SeekEnd})
		require.NoError(t, <-done)
		require.Equal(t, n, verifySteps(t, s, "a"))
	}
}

func TestRead_OfLoadedTableDoesNotAllocate(t *testing.T) {
	s := openInMemory(t)
	require.NoError(t, commitStep(s, "a", 1, 0))
	request := store.Request{Version: 1, Queries: []store.Query{{Table: rankedTable, Seek: store.SeekKey, Key: formatStepKey(1), Count: 5, Ahead: true}}}
	var reply store.Reply
	shard := strings.Clone("a")
	require.Zero(t, testing.AllocsPerRun(100, func() { require.NoError(t, s.Read(t.Context(), shard, &request, &reply)) }))
}

func TestSpeculativeRead_SkipsDiskAfterMissStreak(t *testing.T) {
	s := openInMemory(t)
	foundSpeculatively := func() bool {
		var reply store.Reply
		require.NoError(t, s.Read(t.Context(), "a", &store.Request{Version: 1, Speculative: true, Queries: []store.Query{{Table: plainTable, Key: "0"}}}, &reply))
		return reply.Windows[0].Found
	}
	for i := range missStreakThreshold + 1 {
		require.NoError(t, swapRow(s, "a", plainTable, fmt.Sprint(i), "", "seen"))
	}
	require.False(t, foundSpeculatively(), "the speculative read must skip the disk")
	require.True(t, readWindows(t, s, "a", store.Query{Table: plainTable, Key: "0"})[0].Found)
	require.ErrorIs(t, swapRow(s, "a", plainTable, "0", "", "seen"), store.ErrConflict)
	require.True(t, foundSpeculatively(), "a conflict must reset the miss streak")
}

func TestWithClock_SetsReplyTime(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	s := openInMemory(t, WithClock(func() time.Time { return now }))
	var reply store.Reply
	require.NoError(t, s.Read(t.Context(), "a", &store.Request{Version: 1, Clock: true}, &reply))
	require.WithinDuration(t, now, reply.Now, 0)
}

func TestCommit_InvalidBatchWritesNothing(t *testing.T) {
	s := openInMemory(t)
	require.NoError(t, commitStep(s, "a", 1, 0))
	value := []byte("11")
	for expected, invalidSwap := range map[string]store.Swap{
		`"ranked" has rows`:    {Table: &store.Table{Name: rankedTable.Name, Ordered: true}, Key: "k", New: value[:1]},
		`"plain" has rows`:     {Table: &store.Table{Name: plainTable.Name, Ordered: true}, Key: "k", New: value},
		"name has 0 bytes":     {Table: &store.Table{}, Key: "k", New: value},
		"has 0 bytes and must": {Table: plainTable, New: value},
		"1 to 1024":            {Table: plainTable, Key: strings.Repeat("k", store.MaxKey+1), New: value},
		"at most 65536":        {Table: plainTable, Key: "k", New: make([]byte, store.MaxValue+1)},
		"at least its Order":   {Table: rankedTable, Key: "k", New: value[:1]},
		"TieLen of 1":          {Table: &store.Table{Name: "t", Ordered: true, TieLen: 1}, Key: "k", New: value},
	} {
		err := commitBatch(s, "a", store.Batch{Version: 1, Shared: []store.Swap{{Table: plainTable, Key: "good", New: value}, invalidSwap}})
		require.ErrorContains(t, err, expected)
	}
	err := commitBatch(s, "a", store.Batch{Version: 1, NewVersion: 2, Queries: []store.Query{{Table: plainTable, Seek: store.SeekEnd}}})
	require.ErrorContains(t, err, "not ordered")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, s.Commit(cancelled, "a", &store.Batch{Version: 1, NewVersion: 2}, &store.Reply{}), context.Canceled)
	require.Equal(t, 1, verifySteps(t, s, "a"))
}

func TestBlockCache_ResizesWithPlainRowCount(t *testing.T) {
	c := newBlockCache()
	defer c.Unref()
	for _, testCase := range []struct{ rowDelta, expectedBytes int }{
		{0, minCacheBytes}, {10 << 20, minCacheBytes + 160<<20}, {1 << 30, maxCacheBytes}, {-1<<30 - 10<<20, minCacheBytes},
	} {
		c.addPlainRows(testCase.rowDelta)
		require.Equal(t, testCase.expectedBytes, maxCacheBytes-len(c.reservations)*cacheStepBytes, "cache size for %d plain rows", c.plainRowCount)
	}
}
