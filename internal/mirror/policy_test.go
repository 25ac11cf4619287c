package mirror_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
)

func (env *testEnv) addHeatUntilMirrored(table *store.Table) {
	env.Helper()
	testutil.WaitUntil(env, table.Name+" is mirrored", func() bool { return env.addHeat(table, 500) })
}

func TestLoad_RequiresHeatProportionalToTableSize(t *testing.T) {
	const rows = 20_000
	env := newTestEnv(t, mirror.Config{Threshold: 10, Period: time.Hour})
	env.insertMembers(scoresTable, 0, rows)
	for from := 0; from < rows; from += 1000 {
		env.readFrom(env.mirror, newRequest(store.Query{Table: scoresTable, Seek: store.SeekStart, From: from, Count: 1000}))
	}
	env.addHeat(scoresTable, 100)
	env.mirror.WaitForLoads()
	stats := env.mirror.Stats()
	require.Zero(t, stats.Loads, "one pass over a table must not load it")
	require.Zero(t, stats.Fetches)
	env.addHeatUntilMirrored(scoresTable)
}

func TestCommitQueries_AddHeat(t *testing.T) {
	env := newTestEnv(t, mirror.Config{Threshold: 10})
	n := 0
	env.waitForStats("a commit is served locally", func(s mirror.Stats) bool {
		n++
		reply := env.commitBatch(env.mirror, newScoreBatch(formatMember(n), "", formatValue(n), newKeyQuery(scoresTable, formatMember(n))))
		require.Equal(t, n-1, reply.Windows[0].Position)
		return s.LocalCommits > 0
	})
}

func TestIdleTable_IsDropped(t *testing.T) {
	env := newTestEnv(t, mirror.Config{Eager: true, Period: time.Hour})
	env.insertMembers(scoresTable, 0, 1)
	env.addHeatUntilMirrored(scoresTable)
	for range 100 {
		env.mirror.EndPeriod()
		env.addHeat(scoresTable, 1)
	}
	require.Zero(t, env.mirror.Stats().Drops, "a table in use must not be dropped")
	for range 61 {
		env.mirror.EndPeriod()
	}
	stats := env.mirror.Stats()
	require.Zero(t, stats.Tables)
	require.Zero(t, stats.Bytes)
}

func TestShard_IsDroppedWhenLogCostExceedsHeat(t *testing.T) {
	env := newTestEnv(t, mirror.Config{Threshold: 10, Period: 20 * time.Millisecond})
	env.insertMembers(scoresTable, 0, 1)
	env.addHeatUntilMirrored(scoresTable)
	written := 0
	env.waitForStats("the table is dropped though it is read", func(s mirror.Stats) bool {
		env.insertMembers(plainTable, written, written+1000)
		written += 1000
		env.addHeat(scoresTable, 1)
		return s.Drops > 0
	})
}

func TestBudget_EvictsOnlyForMuchHotterTable(t *testing.T) {
	const budget, rows = 400 << 10, 5000
	env := newTestEnv(t, mirror.Config{Budget: budget, Threshold: 1, Period: time.Hour})
	warm, competing, hot, oversized := newOrderedTable("warm"), newOrderedTable("competing"), newOrderedTable("hot"), newOrderedTable("oversized")
	for _, table := range []*store.Table{warm, competing, hot} {
		env.insertMembers(table, 0, rows)
	}
	env.insertMembers(oversized, 0, 3*rows)
	requireStats := func(description string, loads, drops uint64) {
		t.Helper()
		env.mirror.WaitForLoads()
		stats := env.mirror.Stats()
		require.Equal(t, loads, stats.Loads, description)
		require.Equal(t, drops, stats.Drops, description)
		require.LessOrEqual(t, stats.Bytes, int64(budget), description)
	}
	env.addHeat(warm, 2000)
	requireStats("the first table fits", 1, 0)
	env.addHeat(oversized, 10_000)
	requireStats("a table over the budget evicts nothing", 1, 0)
	env.addHeat(competing, 3000)
	requireStats("a table that is slightly hotter evicts nothing", 1, 0)
	env.addHeat(hot, 6000)
	requireStats("a much hotter table evicts the first", 2, 1)
	env.addHeat(warm, 20_000)
	requireStats("an evicted table is in backoff", 2, 1)
	require.True(t, env.addHeat(hot, 1), "the hot table must be mirrored")
	env.insertMembers(hot, rows, 4*rows)
	env.addHeat(hot, 1)
	requireStats("a table that outgrows the budget is dropped", 2, 2)
}

func TestCandidates_AreBoundedAndRetainHotTable(t *testing.T) {
	env := newTestEnv(t, mirror.Config{Threshold: 1000, Period: time.Hour})
	env.insertMembers(scoresTable, 0, 1)
	env.addHeat(scoresTable, 999)
	for first := 0; first < 2*mirror.MaxCandidates; first += 500 {
		request := newRequest()
		for i := range 500 {
			request.Queries = append(request.Queries, store.Query{Table: newOrderedTable(formatValue(first + i)), Key: "a"})
		}
		env.readFrom(env.mirror, request)
	}
	require.LessOrEqual(t, env.mirror.CountCandidates(), mirror.MaxCandidates)
	env.addHeat(scoresTable, 2)
	env.mirror.WaitForLoads()
	require.True(t, env.addHeat(scoresTable, 1), "new candidates must not evict a hot one")
}
