package index

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/storetest"
)

var testDescriptors = []store.Table{
	{Name: "entries", Ordered: true, OrderLen: 16, TieLen: 8},
	{Name: "dense", Ordered: true, OrderLen: 16, TieLen: 8, Distinct: true},
	{Name: "by key", Ordered: true},
	{Name: "short", Ordered: true, OrderLen: 3, TieLen: 2, Distinct: true},
	{Name: "wide", Ordered: true, OrderLen: 136, TieLen: 128, Distinct: true},
}

// modelFixture applies the same operations to a Table and to a reference model.
type modelFixture struct {
	*testing.T
	random     *rand.Rand
	descriptor store.Table
	table      *Table
	model      *storetest.Model
	keys       []string
}

func forEachDescriptor(t *testing.T, run func(*modelFixture)) {
	for i, descriptor := range testDescriptors {
		t.Run(descriptor.Name, func(t *testing.T) {
			run(&modelFixture{T: t, random: rand.New(rand.NewPCG(uint64(i), 7)), descriptor: descriptor, table: New(descriptor), model: storetest.NewModel(descriptor)})
		})
	}
}

func (f *modelFixture) randomKey() string {
	if len(f.keys) > 0 && f.random.IntN(4) == 0 {
		return f.keys[f.random.IntN(len(f.keys))]
	}
	prefix := []string{"", "", "longer than an abbreviation"}[f.random.IntN(3)]
	f.keys = append(f.keys, prefix+string(storetest.RandomBytes(f.random, 1+f.random.IntN(12))))
	return f.keys[len(f.keys)-1]
}

// randomValue returns zeros except for a few bytes at the ends of the tie prefix and the order prefix. It
// sometimes adds a long suffix.
func (f *modelFixture) randomValue() []byte {
	value := make([]byte, f.descriptor.OrderLen)
	copy(value[max(f.descriptor.TieLen-5, 0):f.descriptor.TieLen], storetest.RandomBytes(f.random, 5))
	copy(value[max(f.descriptor.OrderLen-1, 0):], storetest.RandomBytes(f.random, 1))
	return append(value, storetest.RandomBytes(f.random, 1+f.random.IntN([]int{1, 6, 6, 200}[f.random.IntN(4)]))...)
}

func (f *modelFixture) setRow(key string, value []byte) {
	if value == nil {
		f.table.Delete(key)
	} else {
		f.table.Set(key, value)
	}
	f.model.Set(key, value)
	if f.random.IntN(32) == 0 {
		f.checkQuery(f.model.RandomQuery(f.random))
	}
}

func (f *modelFixture) checkQuery(q store.Query) {
	f.Helper()
	require.NoError(f, f.model.CheckWindow(&q, f.table.Execute(&q, &store.Reply{})))
}

// verifyTable checks every row and every invariant, and returns the tree's depth.
func (f *modelFixture) verifyTable() int {
	f.Helper()
	f.table.Prefetch(70, func(i int) (string, []byte) { return f.randomKey(), [][]byte{nil, f.randomValue()}[i%2] })
	f.checkQuery(store.Query{Table: &f.descriptor, Seek: store.SeekStart, Count: f.model.Len() + 1})
	for range 50 {
		f.checkQuery(f.model.RandomQuery(f.random))
	}
	if f.table.tieCounts != nil {
		checkInvariants(f.T, f.table.tieCounts)
	}
	return checkInvariants(f.T, f.table)
}

func (f *modelFixture) applyRandomWrites(steps int) {
	for range steps {
		key := f.keys[f.random.IntN(len(f.keys))]
		switch old := f.model.Get(key); f.random.IntN(4) {
		case 0:
			f.setRow(key, nil)
		case 1:
			value := f.randomValue()
			copy(value[:f.descriptor.OrderLen], old)
			f.setRow(key, value)
		default:
			f.setRow(key, f.randomValue())
		}
	}
}

const threeLevelRowCount = 9000

func TestTable_MatchesModel(t *testing.T) {
	forEachDescriptor(t, func(f *modelFixture) {
		for f.model.Len() < threeLevelRowCount {
			f.setRow(f.randomKey(), f.randomValue())
		}
		require.GreaterOrEqual(f, f.verifyTable(), 3, "tree depth")
		f.applyRandomWrites(threeLevelRowCount / 2)
		f.verifyTable()

		// Delete from the front, then from the back, then at random, so that nodes merge with both left and
		// right siblings.
		rows := f.model.Rows()
		third := len(rows) / 3
		for i := range third {
			rows[third+i], rows[len(rows)-1-i] = rows[len(rows)-1-i], rows[third+i]
		}
		rest := rows[2*third:]
		f.random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		for i, row := range rows {
			if f.setRow(string(row.Key), nil); i%1000 == 0 {
				f.verifyTable()
			}
		}
		require.Equal(f, 1, f.verifyTable(), "depth of the empty tree")
		require.LessOrEqual(f, f.table.MemoryBytes(), 8<<10)
	})
}

func TestBuilder_MatchesModel(t *testing.T) {
	forEachDescriptor(t, func(f *modelFixture) {
		for _, rows := range []int{0, 1, 33, 97, threeLevelRowCount} {
			builder := NewBuilder(f.descriptor, rows/2)
			f.model = storetest.NewModel(f.descriptor)
			for f.model.Len() < rows {
				key, value := f.randomKey(), f.randomValue()
				builder.Add([]byte(key), value)
				f.model.Set(key, value)
			}
			f.table = builder.Build()
			if depth := f.verifyTable(); rows == threeLevelRowCount {
				require.GreaterOrEqual(f, depth, 3, "tree depth")
			}
			f.applyRandomWrites(rows / 4)
			f.verifyTable()
		}
	})
}

// Depth 4 is the first at which a non-root branch has branches as children.
func TestTable_GrowsToFourLevelsAndShrinks(t *testing.T) {
	const rows = 300_000
	table := New(store.Table{Ordered: true})
	key := func(i int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(i))) }
	for i := range rows {
		table.Set(key(i), []byte{1})
	}
	require.Equal(t, 4, checkInvariants(t, table), "tree depth")
	var reply store.Reply
	for i := range rows - 1 {
		if table.Delete(key(i)); i%75_000 == 0 {
			checkInvariants(t, table)
			last := table.Execute(&store.Query{Seek: store.SeekKey, Key: key(rows - 1), Count: 1}, &reply)
			require.Equal(t, rows-2-i, last.Position, "after %d deletions", i+1)
			require.Equal(t, key(rows-1), string(last.Rows[0].Key), "after %d deletions", i+1)
		}
	}
	require.Equal(t, 1, checkInvariants(t, table), "tree depth with one row")
}

// The row count is large enough for a parallel sort, and the duplicates outnumber the live rows.
func TestBuilder_KeepsLastValueOfEachKey(t *testing.T) {
	const rows, rounds = 30_000, 3
	random := rand.New(rand.NewPCG(8, 9))
	builder, last := NewBuilder(testDescriptors[1], 0), map[string][]byte{}
	for i := range rows * rounds {
		key := fmt.Sprint(i % rows)
		last[key] = storetest.RandomBytes(random, 16)
		builder.Add([]byte(key), last[key])
	}
	require.GreaterOrEqual(t, builder.MemoryBytes(), rows*rounds*17)
	table := builder.Build()
	checkInvariants(t, table)
	require.Equal(t, rows, table.Len())
	for key, expected := range last {
		require.Equal(t, expected, table.Get(key), "key %s", key)
	}
}

func TestExecute_DoesNotAllocate(t *testing.T) {
	forEachDescriptor(t, func(f *modelFixture) {
		var queries []store.Query
		for range 500 {
			f.setRow(f.randomKey(), f.randomValue())
			queries = append(queries, f.model.RandomQuery(f.random))
		}
		var reply store.Reply
		allocations := testing.AllocsPerRun(5, func() {
			for i := range queries {
				reply.Reset()
				f.table.Execute(&queries[i], &reply)
			}
		})
		require.Zero(f, allocations)
	})
}

func measureLiveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTable_MemoryIsBoundedAndMatchesEstimate(t *testing.T) {
	for _, testCase := range []struct{ tables, rows, limit int }{{2000, 3, 600}, {1, 100_000, 100_000 * 55}} {
		random := rand.New(rand.NewPCG(3, 4))
		tables := make([]*Table, testCase.tables)
		before := measureLiveHeap()
		for i := range tables {
			tables[i] = New(testDescriptors[0])
			for row := range 2 * testCase.rows {
				tables[i].Set(fmt.Sprintf("%08d", row%testCase.rows), storetest.RandomBytes(random, 16))
			}
		}
		heapBytes, estimate := (measureLiveHeap()-before)/testCase.tables, tables[0].MemoryBytes()
		require.LessOrEqual(t, heapBytes, testCase.limit, "heap usage of %d rows", testCase.rows)
		require.GreaterOrEqual(t, estimate, heapBytes*4/5, "estimate for %d rows", testCase.rows)
		require.LessOrEqual(t, estimate, heapBytes*5/4, "estimate for %d rows", testCase.rows)
		runtime.KeepAlive(tables)
	}
}

func TestTable_AcceptsRowsUntilArenaIsFull(t *testing.T) {
	table := New(testDescriptors[1])
	table.records.chunks = make([][]byte, maxChunks-20)
	value := bytes.Repeat([]byte{1}, store.MaxValue)
	for table.CanFit(1, 8+len(value)) {
		table.Set(fmt.Sprintf("%08d", table.Len()), value)
	}
	require.Equal(t, maxChunks, len(table.records.chunks), "a row was rejected while chunks were still available")
	checkInvariants(t, table)
}

func TestUnsortedTable_AcceptsWritesAndSortsLater(t *testing.T) {
	forEachDescriptor(t, func(f *modelFixture) {
		for _, rows := range []int{0, 3000, 0} {
			f.table.DiscardOrder()
			for i := range rows + len(f.keys) {
				key, value := f.randomKey(), f.randomValue()
				if rows == 0 {
					key, value = f.keys[i], nil
				}
				f.table.Set(key, value)
				f.model.Set(key, value)
				f.checkQuery(store.Query{Table: &f.descriptor, Seek: store.Get, Key: key})
			}
			f.table.Sort()
			f.verifyTable()
			f.setRow(f.randomKey(), f.randomValue())
			f.verifyTable()
		}
	})
}
