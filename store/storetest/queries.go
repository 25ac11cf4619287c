package storetest

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

// sixRows sort as e, b, c, a, d, f, in three tie groups.
var sixRows = []string{"a", "22", "b", "21 tail", "c", "21", "d", "40", "e", "19", "f", "41"}

// The expected results are literals, so this test also verifies the model that the other tests depend on.
func testSeeks(f *fixture) {
	for _, seek := range []store.Seek{store.Get, store.SeekKey, store.SeekSortKey, store.SeekStart, store.SeekEnd} {
		f.readWindows(store.Query{Table: rankedTable, Seek: seek, Key: "a", From: -1, Count: 3})
	}
	f.setRows(rankedTable, sixRows...)
	for _, testCase := range []struct {
		query           store.Query
		position, first int
		keys            string
	}{
		{store.Query{Seek: store.Get, Key: "a"}, 0, 0, ""},
		{store.Query{Seek: store.SeekStart}, 0, 0, ""},
		{store.Query{Seek: store.SeekStart, Count: 100}, 0, 0, "ebcadf"},
		{store.Query{Seek: store.SeekStart, From: 4, Count: 3}, 0, 4, "df"},
		{store.Query{Seek: store.SeekStart, From: -2, Count: 3}, 0, 0, "e"},
		{store.Query{Seek: store.SeekStart, From: -2, Count: 2}, 0, 0, ""},
		{store.Query{Seek: store.SeekStart, From: 6, Count: 3}, 0, 0, ""},
		{store.Query{Seek: store.SeekStart, From: math.MaxInt32 - 1, Count: 1}, 0, 0, ""},
		{store.Query{Seek: store.SeekEnd, Count: 3}, 6, 0, ""},
		{store.Query{Seek: store.SeekEnd, From: -2, Count: 9}, 6, 4, "df"},
		{store.Query{Seek: store.SeekKey, Key: "c"}, 2, 0, ""},
		{store.Query{Seek: store.SeekKey, Key: "c", From: -1, Count: 3}, 2, 1, "bca"},
		{store.Query{Seek: store.SeekKey, Key: "absent", Count: 3, Ahead: true}, 0, 0, ""},
		{store.Query{Seek: store.SeekSortKey, Count: 1}, 0, 0, "e"},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("2"), Count: 1}, 1, 1, "b"},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("21"), Key: "c", Count: 1}, 2, 2, "c"},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("21"), Key: "c\x00", Count: 1}, 3, 3, "a"},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("2"), Key: "1c"}, 2, 0, ""},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("21c")}, 2, 0, ""},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("30"), Key: "e"}, 4, 0, ""},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("\xff\xff\xff"), From: -1, Count: 2}, 6, 5, "f"},
	} {
		testCase.query.Table = rankedTable
		w := f.readWindows(testCase.query)[0]
		f.commitBatch(store.Batch{Queries: []store.Query{testCase.query}})
		keys := ""
		for _, row := range w.Rows {
			keys += string(row.Key)
		}
		require.Equal(f, testCase.position, w.Position, "Position of %+v", testCase.query)
		require.Equal(f, testCase.first, w.First, "First of %+v", testCase.query)
		require.Equal(f, testCase.keys, keys, "keys of %+v", testCase.query)
	}
}

func testAhead(f *fixture) {
	f.setRows(rankedTable, sixRows...)
	f.setRows(denseTable, sixRows...)
	for _, testCase := range []struct {
		query        store.Query
		rows, groups int
	}{
		{store.Query{Seek: store.SeekKey, Key: "e"}, 0, 0},
		{store.Query{Seek: store.SeekKey, Key: "a"}, 1, 1},
		{store.Query{Seek: store.SeekKey, Key: "f"}, 4, 2},
		{store.Query{Seek: store.SeekKey, Key: "f", From: -2, Count: 3}, 1, 1},
		{store.Query{Seek: store.SeekKey, Key: "f", From: 1, Count: 3}, 0, 0},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("3")}, 4, 2},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("49"), Key: "z"}, 4, 2},
		{store.Query{Seek: store.SeekSortKey, Order: []byte("9")}, 6, 3},
		{store.Query{Seek: store.SeekStart, From: 5, Count: 1}, 4, 2},
		{store.Query{Seek: store.SeekEnd}, 0, 0},
	} {
		for table, expected := range map[*store.Table]int{rankedTable: testCase.rows, denseTable: testCase.groups} {
			testCase.query.Table, testCase.query.Ahead = table, true
			require.Equal(f, expected, f.readWindows(testCase.query)[0].Ahead, "Ahead of %+v on %s", testCase.query, table.Name)
		}
	}

	// A tie group exists until its last row is removed.
	for _, change := range [][]string{{"b", ""}, {"c", "30"}, {"a", "29"}, {"a", ""}, {"e", "30", "c", "19"}, {"e", "00", "c", "01"}} {
		f.setRows(denseTable, change...)
		f.verifyTables(denseTable)
	}

	nonDistinct := *denseTable
	nonDistinct.Distinct = false
	f.verifyTables(&nonDistinct)
	f.setRows(&nonDistinct, "g", "00", "d", "")
	f.verifyTables(&nonDistinct)
}

func testReadOptions(f *fixture) {
	f.setRows(plainTable, "a", "1")
	f.setRows(rankedTable, "a", "11")
	queries := []store.Query{newGetQuery(plainTable, "a"), newGetQuery(rankedTable, "a"), newGetQuery(rankedTable, "never written")}
	var reply store.Reply
	require.NoError(f, f.reader.Read(f.Context(), f.shard, &store.Request{Version: 1, Queries: queries, Clock: true}, &reply))
	f.checkWindows(queries, &reply)
	require.False(f, reply.Now.IsZero(), "Request.Clock must set Reply.Now")

	// These requests may see any past state. The shard has had only one version, and each row only one value.
	for _, request := range []store.Request{{Speculative: true}, {Replica: true}, {MaxStaleness: time.Hour}} {
		request.Version, request.Queries = 1, queries
		err := f.reader.Read(f.Context(), f.shard, &request, &reply)
		if err != nil {
			f.requireVersionError("a stale Read", err, 0)
			continue
		}
		require.Len(f, reply.Windows, len(queries))
		for i, w := range reply.Windows {
			if w.Found {
				require.NoError(f, f.modelOf(queries[i].Table).CheckWindow(&queries[i], w))
			}
		}
	}
}

func testBinaryRows(f *fixture) {
	edgeCases := []string{
		"\x00", "\x00\x00", "\x00a", "\xff", "\xff\xff", "\x7f", "\x80", "a", "a\x00", "a ", "A", "{", "}", "{}", "{a}", "a:b",
		"*", "[", "(", "-", "+", "0", "00", "-0", "1e3", "1000", "nil", "\r\n", "é", "e\u0301", "%s", `"'\`,
	}
	var pairs []string
	for i, key := range edgeCases {
		pairs = append(pairs, key, edgeCases[i*7%len(edgeCases)])
	}
	for _, table := range []*store.Table{
		plainTable,
		{Name: "by key", Ordered: true},
		{Name: "by key, distinct", Ordered: true, Distinct: true},
		{Name: "by byte", Ordered: true, OrderLen: 1, TieLen: 1, Distinct: true},
	} {
		f.setRows(table, pairs...)
		f.verifyTables(table)
	}

	var namedTables []*store.Table
	for i, name := range edgeCases {
		namedTables = append(namedTables, &store.Table{Name: name, Ordered: i%2 == 0})
		f.setRows(namedTables[i], "key", name)
	}
	f.commitBatch(store.Batch{Drops: []*store.Table{namedTables[0], namedTables[7], namedTables[16]}})
	f.verifyTables(namedTables...)
}

func testLargestRows(f *fixture) {
	name := strings.Repeat("\xff", store.MaxTableName-1)
	key, value := strings.Repeat("k", store.MaxKey-1), strings.Repeat("\x00", store.MaxValue-1)
	for _, table := range []*store.Table{
		{Name: name + "p"},
		{Name: name + "o", Ordered: true, OrderLen: 136, TieLen: 128, Distinct: true},
	} {
		f.setRows(table, key+"b", value+"1", key+"a", value+"2", key, value[:135]+"3", "k", value[:127]+"123456789")
		f.verifyTables(table)
		f.setRows(table, key+"b", value[:136], key, value+"4")
		f.verifyTables(table)
	}
}

// A store that keeps any part of the sort key in a float64 cannot distinguish these adjacent values.
func testExactOrders(f *fixture) {
	table := &store.Table{Name: "exact", Ordered: true, OrderLen: 16, TieLen: 8, Distinct: true}
	var pairs []string
	var queries []store.Query
	for _, middle := range []int64{math.MinInt64 + 2, -1 << 62, -1 << 53, 0, 1 << 53, 1 << 62, math.MaxInt64 - 2} {
		for delta := int64(-2); delta <= 2; delta++ {
			score := binary.BigEndian.AppendUint64(nil, uint64(middle+delta)^1<<63)
			for _, timestamp := range []uint64{1<<63 + 1, 1 << 63} {
				key := fmt.Sprint(1000 - len(pairs))
				order := binary.BigEndian.AppendUint64(score[:8:8], timestamp)
				pairs = append(pairs, key, string(order))
				for prefixLen := range len(order) + 1 {
					queries = append(queries, store.Query{Table: table, Seek: store.SeekSortKey, Order: order[:prefixLen], Count: 1, Ahead: true})
				}
			}
		}
	}
	f.setRows(table, pairs...)
	f.verifyTables(table)
	f.readWindows(queries...)
}
