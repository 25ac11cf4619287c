package storetest

import (
	"math/rand/v2"
	"slices"

	"github.com/laurel/laurel/store"
)

var randomTables = []*store.Table{
	plainTable, rankedTable, denseTable,
	{Name: "by key", Ordered: true},
	{Name: "entries", Ordered: true, OrderLen: 16, TieLen: 8},
	{Name: "columns", Ordered: true, OrderLen: 24, TieLen: 16, Distinct: true},
	{Name: "all tied", Ordered: true, OrderLen: 3, Distinct: true},
}

func testRandom(f *fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	follower := f.newFollower()
	for round := range 300 {
		f.commitBatch(f.randomBatch(random))
		f.readWindows(f.randomQueries(random, 20)...)
		if round%10 == 0 {
			f.catchUp(follower, randomTables...)
		}
	}
	f.verifyTables(randomTables...)
}

func (f *fixture) randomQueries(random *rand.Rand, n int) []store.Query {
	queries := make([]store.Query, n)
	for i := range queries {
		queries[i] = f.modelOf(randomTables[random.IntN(len(randomTables))]).RandomQuery(random)
	}
	return queries
}

func (f *fixture) randomBatch(random *rand.Rand) store.Batch {
	batch := store.Batch{Queries: f.randomQueries(random, random.IntN(6))}
	tables := slices.Clone(randomTables)
	if random.IntN(25) == 0 {
		dropIndex := random.IntN(len(tables))
		batch.Drops = []*store.Table{tables[dropIndex]}
		tables = slices.Delete(tables, dropIndex, dropIndex+1)
	}
	if random.IntN(25) == 0 {
		batch.NewVersion = random.Uint64() | 1
	}
	used := map[[2]string]bool{}
	swaps := func(n int) (swaps []store.Swap) {
		for range n {
			s := f.randomSwap(random, tables[random.IntN(len(tables))])
			if row := [2]string{s.Table.Name, s.Key}; !used[row] {
				used[row], swaps = true, append(swaps, s)
			}
		}
		return swaps
	}
	batch.Shared = swaps(random.IntN(3))
	for range random.IntN(20) {
		if groupSwaps := swaps(1 + random.IntN(4)); len(groupSwaps) > 0 {
			batch.Groups = append(batch.Groups, newGroup(groupSwaps...))
		}
	}
	return batch
}

func (f *fixture) randomSwap(random *rand.Rand, table *store.Table) store.Swap {
	s := store.Swap{Table: table, Key: string(RandomBytes(random, 1+random.IntN(3)))}
	s.Old = f.modelOf(table).Get(s.Key)
	s.New = RandomBytes(random, max(table.OrderLen+random.IntN(3), 1))
	if rows := f.modelOf(table); rows.Len() > 0 && random.IntN(2) == 0 {
		// Long random sort keys never tie, so copy a prefix from an existing row.
		copy(s.New[:random.IntN(table.OrderLen+1)], rows.Get(rows.rows[random.IntN(rows.Len())].key))
	}
	switch random.IntN(20) {
	case 0:
		s.Old = RandomBytes(random, max(table.OrderLen, 1))
	case 1:
		s.Old = nil
	case 2, 3:
		s.New = s.Old
	case 4, 5, 6, 7:
		s.New = nil
	}
	return s
}
