package board_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/laureltest/archiveenv"
	"github.com/laurel/laurel/store"
)

func TestSpecChange_ConflictsOnlyIfItReinterpretsEntries(t *testing.T) {
	const season = `"periods":["every7d"],"opens":"2026-03-01T00:00:00Z"`
	const sum = `"op":"add","columns":[{"name":"a"}]`
	for _, tc := range []struct{ from, to, conflictField string }{
		{``, `"op":"add"`, "op"},
		{``, `"order":"asc"`, "order"},
		{``, `"decimals":2`, "decimals"},
		{``, `"ties":"latest"`, "ties"},
		{``, `"ranks":"dense"`, "ranks"},
		{``, `"shards":2`, "shards"},
		{``, `"periods":["day"]`, "periods"},
		{`"periods":["day"]`, `"periods":["day"],"timezone":"Asia/Tokyo"`, "timezone"},
		{season, `"periods":["every7d"],"opens":"2026-02-28T00:00:00Z"`, "opens"},
		{sum + `,"formula":"a*2"`, sum + `,"formula":"a*3"`, "formula"},
		{sum + `,"formula":"a*2"`, sum + `,"formula":"a * 2"`, ""},
		{season, `"periods":["every7d"],"opens":"2026-03-01T09:00:00Z"`, ""},
		{`"ranks":"dense"`, `"ranks":"shared"`, ""},
		{``, `"periods":["all","day"],"timezone":"Asia/Tokyo","close_after":"never"`, ""},
	} {
		t.Run(tc.from+" to "+tc.to, func(t *testing.T) {
			env := laureltest.NewEnv(t)
			board, submission := env.OpenBoard("{"+tc.from+"}"), laureltest.NewScore("A", 1)
			if len(laureltest.ParseSpec("{"+tc.from+"}").Columns) > 0 {
				submission = laureltest.ParseSubmission(`{"member":"A","values":{"a":1}}`)
			}
			laureltest.Submit(t, board, submission)
			before := laureltest.ReadTop(t, board.View)
			_, created, err := env.OpenDB().PutBoardWith(t.Context(), "b", laureltest.ParseSpec("{"+tc.to+"}"), laurel.PutOptions{Force: true})
			if tc.conflictField != "" {
				testutil.RequireFieldError(t, err, laurel.ErrSpecConflict, tc.conflictField)
				require.Equal(t, before, laureltest.ReadTop(t, board.View))
				require.NoError(t, board.Remove(t.Context(), "A"))
				_, created, err = env.OpenDB().PutBoard(t.Context(), "b", laureltest.ParseSpec("{"+tc.to+"}"))
				before = ""
			}
			require.NoError(t, err)
			require.False(t, created)
			require.Equal(t, before, laureltest.ReadTop(t, board.View))
			require.Equal(t, 1, laureltest.Submit(t, board, submission).Entry.Rank)
		})
	}
}

func TestRemovingPeriodKind_ErrorNamesKind(t *testing.T) {
	db := laureltest.NewEnv(t).OpenDB()
	laureltest.Submit(t, laureltest.PutBoard(t, db, `{"periods":["week","all"]}`), laureltest.NewScore("A", 1))
	_, _, err := db.PutBoard(t.Context(), "b", laureltest.ParseSpec(`{"periods":["day","all"]}`))
	testutil.RequireFieldError(t, err, laurel.ErrSpecConflict, "periods")
	require.ErrorContains(t, err, `remove week from board "b", which has entries; to add a kind, list the old ones too (week, all)`)
}

func TestFirstSubmitRacingOrderChange_IsDecodedCorrectly(t *testing.T) {
	env := laureltest.NewEnv(t)
	db, other := env.OpenDB(), env.OpenDB()
	for i := range 100 {
		name := fmt.Sprint("b", i)
		board := testutil.Must(db.EnsureBoard(t.Context(), name, laurel.Spec{Shards: 1 + i%3}))
		var writers sync.WaitGroup
		writers.Go(func() { _, _, _ = other.PutBoard(t.Context(), name, laurel.Spec{Order: laurel.Asc, Shards: 1 + i%2}) })
		for range i % 8 {
			laureltest.ReadTop(t, board.View)
		}
		laureltest.Submit(t, board, laureltest.NewScore("A", 5))
		writers.Wait()
		require.Equal(t, "1 A 5", laureltest.ReadTop(t, board.View))
	}
}

func TestSpecChangeDuringArchiveOutage_DoesNotBlockSubmits(t *testing.T) {
	env := archiveenv.New(t, `"shards":1`)
	db := env.OpenDBWithReadHook(func() error { return store.ErrUnavailable })
	board := testutil.Must(db.Board(t.Context(), "b"))
	_, _, err := db.PutBoard(t.Context(), "b", laureltest.ParseSpec(`{"periods":["day"],"order":"asc"}`))
	testutil.RequireFieldError(t, err, laurel.ErrUnavailable, "")
	require.Equal(t, 1, laureltest.Submit(t, board, laureltest.NewScore("D", 10)).Entry.Rank)
}
