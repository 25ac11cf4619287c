package query_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestInvalidPageQuery_ErrorNamesField(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"periods":["week","all"]}`)
	laureltest.FillDescending(t, board, 3)
	other := testutil.Must(env.OpenDB().EnsureBoard(t.Context(), "other", laurel.Spec{}))
	laureltest.FillDescending(t, other, 3)
	cursor := testutil.Must(board.Top(t.Context(), 1)).Next
	for _, tc := range []struct {
		view  laurel.View
		query laurel.PageQuery
		field string
	}{
		{board.View, laurel.PageQuery{Limit: 1001}, "limit"},
		{board.View, laurel.PageQuery{Offset: -1}, "offset"},
		{board.View, laurel.PageQuery{Cursor: cursor[:len(cursor)-4]}, "cursor"},
		{board.View, laurel.PageQuery{Cursor: cursor, Around: "p1"}, "cursor"},
		{other.View, laurel.PageQuery{Cursor: cursor}, "cursor"},
		{board.View, laurel.PageQuery{Min: laurel.Int(2), Max: laurel.Int(1)}, "min"},
		{board.View, laurel.PageQuery{Max: laurel.Decimal(15, 1)}, "max"},
		{board.Period("day"), laurel.PageQuery{}, "period"},
		{board.Period("2026-03"), laurel.PageQuery{}, "period"},
		{board.Period("2026-W54"), laurel.PageQuery{}, "period"},
		{board.Period("2026-W10").At(laureltest.ParseTime("2026-03-02T00:00:00Z")), laurel.PageQuery{}, "at"},
		{board.Period("all").Ago(1), laurel.PageQuery{}, "ago"},
		{board.Ago(math.MaxInt), laurel.PageQuery{}, "ago"},
		{board.Scope("a\n"), laurel.PageQuery{}, "scope"},
	} {
		testutil.RequireFieldError(t, testutil.ErrorOf(tc.view.Page(t.Context(), tc.query)), laurel.ErrInvalid, tc.field)
	}
	require.Empty(t, testutil.Must(board.Page(t.Context(), laurel.PageQuery{Offset: math.MaxInt, Reverse: true})).Entries)
}

func TestCursor_NeitherRepeatsNorSkipsDuringWrites(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"set"}`)
	laureltest.FillDescending(t, board, 6)
	first := testutil.Must(board.Top(t.Context(), 2))
	laureltest.Submit(t, board, laureltest.NewScore("new", 9))
	require.NoError(t, board.Remove(t.Context(), "p1"))
	laureltest.Submit(t, board, laureltest.NewScore("p5", 10))
	second := testutil.Must(board.Page(t.Context(), laurel.PageQuery{Limit: 2, Cursor: first.Next}))
	require.Equal(t, "4 p2 -2, 5 p3 -3", laureltest.FormatEntries(second.Entries))

	require.NoError(t, board.Remove(t.Context(), "p4"))
	empty := testutil.Must(board.Page(t.Context(), laurel.PageQuery{Limit: 2, Cursor: second.Next}))
	require.Empty(t, laureltest.FormatEntries(empty.Entries))
	require.Empty(t, empty.Next)
	require.Equal(t, "4 p2 -2, 5 p3 -3",
		laureltest.FormatEntries(testutil.Must(board.Page(t.Context(), laurel.PageQuery{Limit: 2, Cursor: empty.Prev})).Entries))
}

func TestPageAndStats_HandleInt64Extremes(t *testing.T) {
	lowest, highest := laurel.Int(math.MinInt64), laurel.Int(math.MaxInt64)
	for _, order := range []string{"asc", "desc"} {
		board := laureltest.NewEnv(t).OpenBoard(`{"order":"` + order + `"}`)
		laureltest.Submit(t, board, laureltest.NewScore("low", math.MinInt64))
		laureltest.Submit(t, board, laureltest.NewScore("high", math.MaxInt64))
		page := testutil.Must(board.Page(t.Context(), laurel.PageQuery{Min: lowest, Max: highest}))
		require.Len(t, page.Entries, 2)
		require.Equal(t, []laurel.Bucket{
			{Min: lowest, Max: laurel.Int(-1), Count: 1}, {Min: laurel.Int(0), Max: highest, Count: 1},
		}, testutil.Must(board.Stats(t.Context(), 2)).Histogram)
		require.Equal(t, []laurel.Bucket{{Min: lowest, Max: highest, Count: 2}}, testutil.Must(board.Stats(t.Context(), 1)).Histogram)
	}
}

func TestAll_StaysInItsPeriodAcrossReset(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"periods":["day"]}`)
	laureltest.FillDescending(t, board, 2500)
	entryCount := 0
	for entry, err := range board.All(t.Context()) {
		entryCount++
		require.NoError(t, err)
		require.Equal(t, entryCount, entry.Rank)
		env.Clock.Set("2026-03-03T10:00:00Z")
	}
	require.Equal(t, 2500, entryCount)
}
