package query_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

// requirePage asserts the page for q on a board where members[i] has the score -i.
func requirePage(t *testing.T, board *laurel.Board, q laurel.PageQuery, members []string) {
	t.Helper()
	var expected []string
	for i := q.Offset; i < min(q.Offset+q.Limit, len(members)); i++ {
		index := i
		if q.Reverse {
			index = len(members) - 1 - i
		}
		expected = append(expected, fmt.Sprint(index+1, " ", members[index], " ", -index))
	}
	require.Equal(t, strings.Join(expected, ", "), laureltest.FormatEntries(testutil.Must(board.Page(t.Context(), q)).Entries))
}

func TestDeepPageOfShardedBoard_CostsAboutAsMuchAsFirstPage(t *testing.T) {
	const shards, pages = 8, 200
	_, board, counter := laureltest.OpenCountedBoard(t, `{"shards":8}`)
	members, random := laureltest.GenerateNames(40_000), rand.New(rand.NewPCG(1, 1))
	laureltest.FillDescending(t, board, len(members))
	first := counter.MeasureCost(func() { requirePage(t, board, laurel.PageQuery{Limit: 100}, members) })
	for i := range pages {
		q := laurel.PageQuery{Limit: 100, Offset: random.IntN(len(members) + 500), Reverse: i%2 == 0}
		deep := counter.MeasureCost(func() { requirePage(t, board, q, members) })
		require.LessOrEqual(t, deep.Reads, int64(3*shards), "query %+v", q)
		require.LessOrEqual(t, deep.Rows, 3*first.Rows, "query %+v", q)
	}
}

func TestPage_IsExactWithSkewedShards(t *testing.T) {
	const shards = 4
	_, board, _ := laureltest.OpenCountedBoard(t, `{"shards":4}`)
	members := laureltest.GenerateNames(6000)
	slices.SortStableFunc(members, func(a, board string) int { return rank.ShardIndex(a, shards) - rank.ShardIndex(board, shards) })
	batch := make([]laurel.Submission, len(members))
	for i, member := range members {
		batch[i] = laureltest.NewScore(member, int64(-i))
	}
	laureltest.SubmitBatch(t, board, batch...)
	for offset := 0; offset < len(members)+200; offset += 173 {
		requirePage(t, board, laurel.PageQuery{Limit: 1 + offset%1000, Offset: offset, Reverse: offset%2 == 1}, members)
	}
	require.Equal(t, fmt.Sprint("2502 ", members[2501], " -2501"),
		laureltest.FormatEntries(testutil.Must(board.Around(t.Context(), members[3000], 999)).Entries[:1]))
}

func TestReadMemory_DoesNotScaleWithShardCount(t *testing.T) {
	_, board, counter := laureltest.OpenCountedBoard(t, `{"shards":64}`)
	members := laureltest.GenerateNames(20_000)
	laureltest.FillDescending(t, board, len(members))
	page := counter.MeasureCost(func() { requirePage(t, board, laurel.PageQuery{Limit: 1000}, members) })
	counter.MaxQueries.Store(0)
	friends := testutil.Must(board.Among(t.Context(), members[:2000]))
	require.LessOrEqual(t, page.Rows, int64(4000), "rows fetched for a page of 1,000")
	require.LessOrEqual(t, counter.MaxQueries.Load(), int64(1000), "queries in one read by Among")
	require.Len(t, friends, 2000)
	require.Equal(t, 2000, friends[1999].Rank)
	require.Equal(t, "3500 p3499 -3499",
		laureltest.FormatEntries(testutil.Must(board.Around(t.Context(), members[3000], 999)).Entries[998:]))
}
