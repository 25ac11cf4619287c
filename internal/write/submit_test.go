package write_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestInvalidSubmit_NamesFieldAndWritesNothing(t *testing.T) {
	const columns = `{"columns":[{"name":"a"},{"name":"b"}]}`
	tooManyScopes := make([]string, 256)
	for i := range tooManyScopes {
		tooManyScopes[i] = fmt.Sprint(i)
	}
	for _, tc := range []struct {
		spec        string
		submission  laurel.Submission
		expectedErr *laurel.Error
		field       string
	}{
		{`{}`, laureltest.NewScore("", 1), laurel.ErrInvalid, "member"},
		{`{}`, laureltest.NewScore("..", 1), laurel.ErrInvalid, "member"},
		{`{}`, laureltest.NewScore("a\u0085", 1), laurel.ErrInvalid, "member"},
		{`{}`, laureltest.NewScore("a\xff", 1), laurel.ErrInvalid, "member"},
		{`{}`, laureltest.NewScore(strings.Repeat("a", 513), 1), laurel.ErrInvalid, "member"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A"}`), laurel.ErrInvalid, "score"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","score":0.5}`), laurel.ErrInvalid, "score"},
		{`{"decimals":2}`, laureltest.NewScore("A", math.MaxInt64), laurel.ErrOverflow, "score"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","values":{"a":1}}`), laurel.ErrInvalid, "values"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","score":1,"scopes":[""]}`), laurel.ErrInvalid, "scopes"},
		{`{}`, laurel.Submission{Member: "A", Score: laurel.Int(1), Scopes: tooManyScopes}, laurel.ErrInvalid, "scopes"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","score":1,"data":[1]}`), laurel.ErrInvalid, "data"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","score":1,"data":{"x":"` + strings.Repeat("x", 4096) + `"}}`), laurel.ErrInvalid,
			"data"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","score":1,"time":"2026-03-02T10:05:01Z"}`), laurel.ErrTimeInFuture, "time"},
		{`{}`, laureltest.ParseSubmission(`{"member":"A","score":1,"time":"0026-03-02T10:00:00Z"}`), laurel.ErrInvalid, "time"},
		{`{"opens":"2026-04-01T00:00:00Z"}`, laureltest.NewScore("A", 1), laurel.ErrPeriodClosed, "time"},
		{`{"closes":"2026-03-02T10:00:00Z"}`, laureltest.ParseSubmission(`{"member":"A","score":1,"id":"k","backfill":true}`),
			laurel.ErrPeriodClosed, "time"},
		{columns, laureltest.NewScore("A", 1), laurel.ErrInvalid, "score"},
		{columns, laureltest.ParseSubmission(`{"member":"A","values":{"a":1}}`), laurel.ErrInvalid, "values.b"},
		{columns, laureltest.ParseSubmission(`{"member":"A","values":{"a":1,"b":1,"c":1}}`), laurel.ErrInvalid, "values"},
		{`{"columns":[{"name":"a"}],"formula":"a*a"}`, laureltest.ParseSubmission(`{"member":"A","values":{"a":4e9}}`), laurel.ErrOverflow,
			"values"},
	} {
		t.Run(tc.field, func(t *testing.T) {
			board := laureltest.NewEnv(t).OpenBoard(tc.spec)
			testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), tc.submission)), tc.expectedErr, tc.field)
			require.Empty(t, testutil.Must(board.Rankings(t.Context(), laurel.RankingsQuery{})).Rankings)
		})
	}
}

func TestOverflowInOneRanking_ChangesNoRanking(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"add","overall":false}`)
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":9223372036854775807,"scopes":["jp"]}`))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.ParseSubmission(`{"member":"A","score":1,"id":"k","scopes":["fr","jp"]}`))), laurel.ErrOverflow, "score")
	require.Empty(t, laureltest.ReadTop(t, board.Scope("fr")))
	require.Equal(t, laurel.Applied, laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":2,"id":"k"}`)).Status)
}

func TestUndatedSet_OverridesFutureDatedSet(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"set"}`)
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":9,"time":"2026-03-02T10:04:00Z"}`))
	require.Equal(t, laurel.Int(3), laureltest.Submit(t, board, laureltest.NewScore("A", 3)).Entry.Score)
}

func TestScorer_ComputesScoreAndReportsFailures(t *testing.T) {
	env := laureltest.NewEnv(t)
	errNegative := errors.New("negative")
	db := env.OpenDBWith(env.Store,
		laurel.Config{Scorers: map[string]laurel.Scorer{"half": func(values laurel.Values) (laurel.Number, error) {
			if a := values.Get("a").Int64(); a >= 0 {
				return laurel.Decimal(5*a*a/a, 1), nil
			}
			return laurel.Number{}, errNegative
		}}})
	board := laureltest.EnsureBoard(t, db, `{"op":"set","columns":[{"name":"a"}],"scorer":"half"}`)
	require.Equal(t, laurel.Int(3), laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","values":{"a":5}}`)).Entry.Score)
	require.ErrorIs(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.ParseSubmission(`{"member":"A","values":{"a":-1}}`))),
		errNegative)
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.ParseSubmission(`{"member":"A","values":{"a":0}}`))), laurel.ErrInvalid, "scorer")

	boardWithoutScorer := testutil.Must(env.OpenDB().Board(t.Context(), "b"))
	testutil.RequireFieldError(t, testutil.ErrorOf(boardWithoutScorer.Submit(t.Context(), laureltest.ParseSubmission(`{"member":"A","values":{"a":9}}`))), laurel.ErrInvalid, "scorer")
	require.Equal(t, "1 A 3", laureltest.ReadTop(t, boardWithoutScorer.View))
}

func TestConcurrentAdds_EachReturnDistinctSum(t *testing.T) {
	for _, ranks := range []string{"unique", "shared", "dense"} {
		t.Run(ranks, func(t *testing.T) {
			env := laureltest.NewEnv(t)
			spec := `{"op":"add","ranks":"` + ranks + `"}`
			boards := []*laurel.Board{env.OpenBoard(spec), env.OpenBoard(spec)}
			laureltest.Submit(t, boards[0], laureltest.NewScore("rival", 1000))
			sums := make([]int64, 400)
			var callers sync.WaitGroup
			for i := range sums {
				callers.Go(func() {
					result, err := boards[i%2].Submit(t.Context(), laureltest.NewScore("A", 1))
					sums[i] = result.Entry.Score.Int64()
					assert.NoError(t, err)
					assert.Equal(t, 2, result.Entry.Rank)
				})
			}
			callers.Wait()
			slices.Sort(sums)
			require.Len(t, slices.Compact(sums), 400)
			require.Equal(t, "1 rival 1000, 2 A 400", laureltest.ReadTop(t, boards[1].View))
		})
	}
}

func TestMultiBoardBatch_ReportsErrorsPerItem(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, `{}`)
	outcomes := testutil.Must(db.SubmitBatch(t.Context(), []laurel.BoardSubmission{
		{Board: "b", Submission: laureltest.NewScore("Z", 1)}, {Board: "ghost", Submission: laureltest.NewScore("A", 1)},
		{Board: "b", Submission: laureltest.NewScore("A", 1)},
	}))
	testutil.RequireFieldError(t, outcomes[1].Err, laurel.ErrBoardNotFound, "")
	require.Equal(t, "1 Z 1, 2 A 1", laureltest.ReadTop(t, board.View))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.SubmitBatch(t.Context(), make([]laurel.Submission, laurel.MaxBatch+1))),
		laurel.ErrTooLarge, "scores")
}

func TestClose_DrainsEnqueuedSubmitsInOrder(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, `{"op":"set"}`)
	var seen []int64
	for i := range int64(5000) {
		require.NoError(t, board.Enqueue(t.Context(), laureltest.NewScore("A", i), func(result laurel.Result, err error) {
			assert.NoError(t, err)
			seen = append(seen, result.Entry.Score.Int64())
		}))
		if i == 2500 {
			laureltest.PutBoard(t, env.OpenDB(), `{"op":"set","ranks":"shared"}`)
		}
	}
	require.NoError(t, db.Close())
	require.Len(t, seen, 5000)
	require.True(t, slices.IsSorted(seen))
	testutil.RequireFieldError(t, board.Enqueue(t.Context(), laureltest.NewScore("A", 1), nil), laurel.ErrUnavailable, "")
	require.Equal(t, "1 A 4999", laureltest.ReadTop(t, testutil.Must(env.OpenDB().Board(t.Context(), "b")).View))
}
