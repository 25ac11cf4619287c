package rank

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/index"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/storetest"
)

var testTable = &store.Table{Name: "entries", Ordered: true, OrderLen: 2, TieLen: 1}

// indexStore is a read-only store with one in-memory table per shard.
type indexStore struct {
	store.Store
	tables map[string]*index.Table
}

func (s indexStore) Read(_ context.Context, shard string, request *store.Request, reply *store.Reply) error {
	reply.Reset()
	for i := range request.Queries {
		reply.Windows = append(reply.Windows, s.tables[shard].Execute(&request.Queries[i], reply))
	}
	return nil
}

// newTestShards partitions rows, a map from key to value, across shardCount shards.
func newTestShards(table *store.Table, shardCount int, rows map[string]string) *Shards {
	tables := map[string]*index.Table{}
	shards := &Shards{Store: indexStore{tables: tables}, Version: 1}
	for i := range shardCount {
		shards.Names = append(shards.Names, strconv.Itoa(i))
		tables[shards.Names[i]] = index.New(*table)
	}
	for key, value := range rows {
		tables[shards.Names[ShardIndex(key, shardCount)]].Set(key, []byte(value))
	}
	return shards
}

// sixRows sort as a to f. The rows b, c and d are tied, and so are e and f.
var sixRows = map[string]string{"a": "10", "b": "20", "c": "21", "d": "22", "e": "30", "f": "31"}

// Stored data depends on these values.
func TestShardIndex_IsStable(t *testing.T) {
	require.Equal(t, uint64(0x44bc2cf5ad770999), HashKey("abc")) // XXH64 with seed 0
	require.Equal(t, 0x99, ShardIndex("abc", 256))
	require.Zero(t, ShardIndex("abc", 1))
}

func TestStyle_RanksTiedRows(t *testing.T) {
	for style, expected := range map[Style][]int{Unique: {3, 4, 5, 6}, Shared: {2, 2, 5, 5}, Dense: {2, 2, 3, 3}} {
		table := *testTable
		table.Distinct = style == Dense
		call := NewCall()
		// The page starts in the middle of a tie.
		query := PageQuery{Table: &table, Style: style, Offset: 2, Limit: 4, Me: "f"}
		page, err := ReadPage(t.Context(), newTestShards(&table, 1, sixRows), call, &query)
		require.NoError(t, err)
		var actual []int
		for _, row := range page.Rows {
			actual = append(actual, page.Ranks.Next(row.Value))
		}
		assert.Equal(t, expected, actual, "style %d", style)
		assert.Equal(t, expected[3], style.Rank(page.Me), "style %d", style)
		call.Release()
	}
}

func TestReadPage_SelectsRows(t *testing.T) {
	type result struct {
		keys                  string
		moreBefore, moreAfter bool
	}
	afterC := SortKeyAfter(testTable, store.Row{Key: []byte("c"), Value: []byte(sixRows["c"])})
	for name, tc := range map[string]struct {
		query    PageQuery
		expected result
	}{
		"first page":          {PageQuery{Limit: 2}, result{"ab", false, true}},
		"offset":              {PageQuery{Limit: 3, Offset: 4}, result{"ef", true, false}},
		"reverse offset":      {PageQuery{Limit: 2, Offset: 1, Reverse: true}, result{"de", true, true}},
		"around":              {PageQuery{Limit: 2, Around: "c"}, result{"cd", true, true}},
		"reverse around":      {PageQuery{Limit: 2, Around: "c", Reverse: true}, result{"bc", true, true}},
		"around first row":    {PageQuery{Limit: 3, Around: "a"}, result{"abc", false, true}},
		"around last row":     {PageQuery{Limit: 3, Around: "f"}, result{"def", true, false}},
		"after cursor":        {PageQuery{Limit: 2, CursorKey: afterC}, result{"de", true, true}},
		"before cursor":       {PageQuery{Limit: 2, CursorKey: afterC, BeforeCursor: true}, result{"bc", true, true}},
		"cursor past the end": {PageQuery{Limit: 2, CursorKey: []byte("9")}, result{"", true, false}},
		"bounded range":       {PageQuery{Limit: 5, From: []byte("2"), To: []byte("3")}, result{"bcd", false, false}},
	} {
		for _, shardCount := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s/%d shards", name, shardCount), func(t *testing.T) {
				call := NewCall()
				defer call.Release()
				tc.query.Table = testTable
				page, err := ReadPage(t.Context(), newTestShards(testTable, shardCount, sixRows), call, &tc.query)
				require.NoError(t, err)
				actual := result{moreBefore: page.MoreBefore, moreAfter: page.MoreAfter}
				for _, row := range page.Rows {
					actual.keys += string(row.Key)
				}
				require.Equal(t, tc.expected, actual)
				require.Equal(t, len(sixRows), page.Total)
			})
		}
	}
}

func TestReadPage_AroundMissingMemberFails(t *testing.T) {
	call := NewCall()
	defer call.Release()
	_, err := ReadPage(t.Context(), newTestShards(testTable, 3, sixRows), call, &PageQuery{Table: testTable, Limit: 3, Around: "z"})
	require.ErrorIs(t, err, ErrNoMember)
}

func TestShards_ReadMatchesSingleTable(t *testing.T) {
	const shardCount, rowCount = 4, 3000
	// In the skewed case each shard holds one contiguous range, so estimated reads must fall back to exact ones.
	for _, skewed := range []bool{false, true} {
		t.Run(fmt.Sprint("skewed=", skewed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			model, rows := storetest.NewModel(*testTable), map[string]string{}
			for i := range rowCount {
				key, value := strconv.Itoa(i), storetest.RandomBytes(random, 3)
				if skewed {
					value[0] = byte(ShardIndex(key, shardCount))
				}
				model.Set(key, value)
				rows[key] = string(value)
			}
			shards, call := newTestShards(testTable, shardCount, rows), NewCall()
			defer call.Release()
			for range 300 {
				call.Queries = call.Queries[:0]
				for range 4 {
					call.AddQuery(model.RandomQuery(random))
				}
				require.NoError(t, shards.Read(t.Context(), call))
				for i := range call.Queries {
					require.NoError(t, model.CheckWindow(&call.Queries[i], call.Windows[i]))
				}
			}
		})
	}
}

func TestWalk_VisitsRowsInOrderUntilError(t *testing.T) {
	rows := map[string]string{}
	var keys []string
	for i := range 100 { // spans several pages
		keys = append(keys, fmt.Sprintf("%02d", i))
		rows[keys[i]] = keys[i]
	}
	shards, errVisit := newTestShards(testTable, 3, rows), errors.New("visit failed")
	for _, tc := range []struct {
		errAt60, expectedErr error
		expectedKeys         []string
	}{{nil, nil, keys[10:]}, {ErrStop, nil, keys[10:61]}, {errVisit, errVisit, keys[10:61]}} {
		var visited []string
		err := Walk(t.Context(), shards.Read, testTable, []byte("1"), func(row store.Row) error {
			if visited = append(visited, string(row.Key)); string(row.Key) == "60" {
				return tc.errAt60
			}
			return nil
		})
		require.ErrorIs(t, err, tc.expectedErr)
		require.Equal(t, tc.expectedKeys, visited)
	}
}
