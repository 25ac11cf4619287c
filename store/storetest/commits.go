package storetest

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

// generateRows returns n key-value pairs for fixture.setRows, many of which are tied.
func generateRows(n int) []string {
	var pairs []string
	for i := range n {
		pairs = append(pairs, fmt.Sprint("member", i), fmt.Sprintf("%02d-%d", i*37%100, i))
	}
	return pairs
}

func testSharedSwaps(f *fixture) {
	f.setRows(plainTable, "fence", "open", "lease", "mine")
	f.setRows(denseTable, "a", "11")
	batch := store.Batch{
		NewVersion: 2,
		Drops:      []*store.Table{denseTable},
		Groups:     []store.Group{newGroup(newSwap(rankedTable, "a", "", "11"))},
	}
	for _, mismatched := range []store.Swap{
		newSwap(plainTable, "fence", "closed", "closed"),
		newSwap(plainTable, "fence", "ope", "closed"),
		newSwap(plainTable, "fence", "", ""),
		newSwap(plainTable, "absent", "open", ""),
	} {
		batch.Version, batch.Shared = 1, []store.Swap{newSwap(plainTable, "lease", "mine", "yours"), mismatched}
		require.ErrorIs(f, f.tryCommit(batch), store.ErrConflict, "Commit")
		f.verifyTables(plainTable, rankedTable, denseTable)
	}
	batch.Shared = []store.Swap{
		newSwap(plainTable, "fence", "open", "open"), newSwap(plainTable, "absent", "", ""),
		newSwap(plainTable, "lease", "mine", ""), newSwap(rankedTable, "b", "", "00"),
	}
	f.commitBatch(batch)
	f.verifyTables(plainTable, rankedTable, denseTable)
}

func testGroups(f *fixture) {
	f.setRows(denseTable, "a", "11", "b", "22", "c", "33", "d", "44", "e", "55")
	f.setRows(plainTable, "banned", "yes")
	reply := f.commitBatch(store.Batch{
		Groups: []store.Group{
			newGroup(newSwap(denseTable, "a", "11", "99"), newSwap(plainTable, "id-a", "", "seen")),
			newGroup(newSwap(denseTable, "b", "22", "00"), newSwap(plainTable, "id-b", "", "seen"), newSwap(plainTable, "banned", "", "")),
			newGroup(newSwap(denseTable, "c", "33", "")),
			newGroup(newSwap(plainTable, "id-d", "", "seen"), newSwap(denseTable, "d", "44 ", "00")),
			newGroup(newSwap(denseTable, "e", "55", "55 only the suffix changes")),
			newGroup(newSwap(denseTable, "f", "66", "")),
			newGroup(newSwap(denseTable, "g", "", "")),
		},
		Queries: []store.Query{{Table: denseTable, Seek: store.SeekStart, Count: 9}, newGetQuery(plainTable, "id-a"), newGetQuery(plainTable, "id-b")},
	})
	f.requireApplied(reply, true, false, true, false, true, false, true)
	f.verifyTables(plainTable, denseTable)

	// An identical batch is a new commit, not a resend.
	batch := store.Batch{Groups: []store.Group{newGroup(newSwap(denseTable, "a", "99", "98"))}}
	f.requireApplied(f.commitBatch(batch), true)
	f.requireApplied(f.commitBatch(batch), false)
}

func testDrops(f *fixture) {
	prefixedTable := &store.Table{Name: plainTable.Name + "2"}
	tables := []*store.Table{plainTable, rankedTable, denseTable, prefixedTable}
	for _, table := range tables {
		f.setRows(table, generateRows(300)...)
	}
	f.verifyTables(tables...)
	f.commitBatch(store.Batch{
		Drops:   []*store.Table{plainTable, denseTable, {Name: "never written"}},
		Groups:  []store.Group{newGroup(newSwap(rankedTable, "new", "", "00"))},
		Queries: []store.Query{newGetQuery(plainTable, "member1"), {Table: denseTable, Seek: store.SeekEnd}},
	})
	f.verifyTables(tables...)
	f.setRows(plainTable, "member1", "again")
	f.setRows(denseTable, "member1", "zz")
	f.verifyTables(tables...)
}

func testDescriptorChange(f *fixture) {
	descriptors := []*store.Table{
		{Name: "t", Ordered: true, OrderLen: 3, TieLen: 2, Distinct: true},
		{Name: "t", Ordered: true, OrderLen: 1, TieLen: 1},
		{Name: "t"},
		{Name: "t", Ordered: true},
		{Name: "t", Ordered: true, OrderLen: 2, TieLen: 1, Distinct: true},
	}
	for _, clearTable := range []func(*store.Table){
		func(table *store.Table) { f.setRows(table, "a", "", "b", "", "c", "", "d", "") },
		func(table *store.Table) { f.commitBatch(store.Batch{Drops: []*store.Table{table}}) },
	} {
		for _, table := range descriptors {
			f.setRows(table, "a", "229", "b", "221", "c", "210", "d", "300")
			f.verifyTables(table)
			clearTable(table)
			f.verifyTables(table)
		}
	}
}

// Lua cannot unpack 8,000 values, and Capabilities.BatchRows is only a recommendation.
func testLargeBatch(f *fixture) {
	pairs := generateRows(9000)
	f.setRows(denseTable, pairs...)
	f.readWindows(store.Query{Table: denseTable, Seek: store.SeekStart, From: 1, Count: 9000, Ahead: true})
	var queries []store.Query
	for i := 0; i < len(pairs); i += 2 {
		queries = append(queries, store.Query{Table: denseTable, Seek: store.SeekKey, Key: pairs[i]})
	}
	f.readWindows(queries...)
}

func testMemoryOwnership(f *fixture) {
	start := f.currentPosition()
	table := *rankedTable
	written := newSwap(&table, "a", "", "11")
	f.commitBatch(store.Batch{Groups: []store.Group{newGroup(written)}})
	copy(written.New, "xx")
	table = store.Table{Name: "reused"}

	query := store.Query{Table: rankedTable, Seek: store.SeekKey, Key: "a", Count: 1}
	overwritten := f.readWindows(query)[0]
	scanned, _, err := f.reader.Scan(f.Context(), f.shard, rankedTable, "", 10)
	require.NoError(f, err)
	for _, row := range append(scanned, overwritten.Rows...) {
		clear(row.Key)
		clear(row.Value)
	}
	clear(overwritten.Value)
	f.verifyTables(rankedTable)

	retained := f.readWindows(query)[0]
	log, err := f.reader.Tail(f.Context(), f.shard, start, 0)
	require.NoError(f, err)
	f.setRows(rankedTable, "a", "22")
	f.verifyTables(rankedTable)
	require.Equal(f, "11", string(retained.Value), "a later commit modified a reply")
	require.Equal(f, "11", string(retained.Rows[0].Value), "a later commit modified a reply")
	require.Len(f, log.Changes, 1)
	require.Equal(f, rankedTable.Name, log.Changes[0].Table)
	require.Equal(f, "11", string(log.Changes[0].Value))
}
