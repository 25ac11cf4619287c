package moderation_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestApprove_AppliesHeldSubmitOnceInItsOwnPeriod(t *testing.T) {
	env := laureltest.NewEnv(t)
	const spec = `{"op":"add","periods":["day","all"],"shards":3,"guards":{"max":100,"max_submits":1}}`
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, spec)
	held := laureltest.ParseSubmission(`{"member":"A","score":500,"id":"k","scopes":["jp"],"data":{"car":"red"}}`)
	result := laureltest.Submit(t, board, held)
	require.Equal(t, laurel.Held, result.Status)
	require.Empty(t, result.Rankings)
	require.Empty(t, laureltest.ReadTop(t, board.View))
	require.Equal(t, "duplicate applied", laureltest.SubmitBatch(t, board, held, laureltest.NewScore("A", 7)))
	review := laureltest.ListReviews(t, board)[0]
	require.Equal(t, result.Review, review.ID)
	require.Equal(t, laurel.Int(500), review.Submit.Score)
	require.Equal(t, laurel.Int(7), review.Standing.Score)
	require.Equal(t, "score: 500 is above the guard's max, 100", review.Reason)

	env.AdvanceAndMaintain(db, 48*time.Hour)
	var approved atomic.Int32
	var approvers sync.WaitGroup
	for _, handle := range []*laurel.Board{board, board, env.OpenBoard(spec), env.OpenBoard(spec)} {
		approvers.Go(func() {
			if _, err := handle.Approve(t.Context(), review.ID); err == nil {
				approved.Add(1)
			} else {
				assert.ErrorIs(t, err, laurel.ErrNotFound)
			}
		})
	}
	approvers.Wait()
	require.Equal(t, int32(1), approved.Load())
	require.Equal(t, "1 A 507", laureltest.ReadTop(t, board.Ago(2)))
	require.Equal(t, "1 A 500", laureltest.ReadTop(t, board.Period("all").Scope("jp")))
	require.Empty(t, laureltest.ReadTop(t, board.View))
	require.Empty(t, laureltest.ListReviews(t, board))
}

func TestHeldSubmit_PreservesMemberAndDataBytes(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, `{"guards":{"max":100}}`)
	held := laureltest.NewScore("<A&\u2028>", 500)
	held.Data = []byte(`{"html":"` + strings.Repeat("<", 4000) + `"}`)
	testutil.Must(board.Approve(t.Context(), laureltest.Submit(t, board, held).Review))
	require.Equal(t, string(held.Data), string(testutil.Must(board.Member(t.Context(), held.Member)).Data))

	laureltest.Submit(t, board, held)
	require.NoError(t, db.Erase(t.Context(), held.Member))
	require.Empty(t, laureltest.ListReviews(t, board))
}

func TestReject_UndoesSubmitOrRequiresBan(t *testing.T) {
	for _, tc := range []struct {
		name, spec string
		later      func(board *laurel.Board)
		// expected is empty if the submit cannot be undone.
		expected string
	}{
		{"held", `"guards":{"max":100}`, nil, "1 B 50, 2 A 10"},
		{"flagged best", `"guards":{"max":100,"action":"flag"}`, nil, "1 B 50, 2 A 10"},
		{"flagged best that masked a later submit", `"guards":{"max":100,"action":"flag"}`, func(board *laurel.Board) {
			laureltest.Submit(t, board, laureltest.NewScore("A", 60))
		}, ""},
		{"flagged sum", `"op":"add","guards":{"max":100,"action":"flag"}`, func(board *laurel.Board) {
			laureltest.Submit(t, board, laureltest.NewScore("A", 60))
		}, "1 A 70, 2 B 50"},
		{"flagged sum that was removed and resubmitted", `"op":"add","guards":{"max":100,"action":"flag"}`, func(board *laurel.Board) {
			require.NoError(t, board.Remove(t.Context(), "A"))
			laureltest.Submit(t, board, laureltest.NewScore("A", 60))
		}, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			board := laureltest.NewEnv(t).OpenBoard("{" + tc.spec + "}")
			laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 10), laureltest.NewScore("B", 50))
			id := laureltest.Submit(t, board, laureltest.NewScore("A", 500)).Review
			if tc.later != nil {
				tc.later(board)
			}
			if _, err := board.Reject(t.Context(), id); tc.expected == "" {
				require.ErrorIs(t, err, laurel.ErrInvalid)
				require.ErrorContains(t, err, "with a ban")
				testutil.Must(board.RejectAndBan(t.Context(), id))
				tc.expected = "1 B 50"
			} else {
				require.NoError(t, err)
			}
			require.Equal(t, tc.expected, laureltest.ReadTop(t, board.View))
			testutil.RequireFieldError(t, testutil.ErrorOf(board.Reject(t.Context(), id)), laurel.ErrNotFound, "")
		})
	}
}

func TestRejectAndBan_AlsoUndoesSubmit(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"add","guards":{"max":100,"action":"flag"}}`)
	laureltest.Submit(t, board, laureltest.NewScore("A", 10))
	testutil.Must(board.RejectAndBan(t.Context(), laureltest.Submit(t, board, laureltest.NewScore("A", 500)).Review))
	require.NoError(t, board.Unban(t.Context(), "A"))
	require.Equal(t, "1 A 10", laureltest.ReadTop(t, board.View))
	require.Empty(t, laureltest.ListReviews(t, board))
}

func TestRejectAndBan_RejectsOtherReviewsOfMember(t *testing.T) {
	for _, spec := range []string{`{"guards":{"max":100}}`, `{"guards":{"max":100,"action":"flag"}}`, `{"op":"add","guards":{"max":100,"action":"flag"}}`} {
		board := laureltest.NewEnv(t).OpenBoard(spec)
		laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 10), laureltest.NewScore("A", 500), laureltest.NewScore("A", 600), laureltest.NewScore("A", 700))
		otherID := laureltest.Submit(t, board, laureltest.NewScore("B", 500)).Review
		testutil.Must(board.RejectAndBan(t.Context(), laureltest.ListReviews(t, board)[1].ID))
		require.Len(t, laureltest.ListReviews(t, board), 1, spec)
		testutil.Must(board.Reject(t.Context(), otherID))
		require.NoError(t, board.Unban(t.Context(), "A"))
		require.Equal(t, "1 A 10", laureltest.ReadTop(t, board.View), spec)
	}
}

func TestReviewQueue_CapsShareOfOneMember(t *testing.T) {
	for _, action := range []string{"hold", "flag"} {
		db := laureltest.NewEnv(t).OpenDB()
		board := laureltest.EnsureBoard(t, db, `{"op":"add","guards":{"max":100,"action":"`+action+`"}}`)
		requireAcceptedCount := func(expected int) {
			t.Helper()
			statuses := laureltest.SubmitBatch(t, board, slices.Repeat([]laurel.Submission{laureltest.NewScore("A", 500)}, 200)...)
			require.Equal(t, 200-expected, strings.Count(statuses, "refused")+strings.Count(statuses, "guard"), statuses)
			require.Equal(t, 20, testutil.Must(board.Reviews(t.Context(), laurel.ListQuery{})).Total)
		}
		requireAcceptedCount(20)
		require.ErrorContains(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.NewScore("A", 500))), "member's share")
		testutil.Must(board.Reject(t.Context(), laureltest.Submit(t, board, laureltest.NewScore("B", 500)).Review))

		reviews := laureltest.ListReviews(t, board)
		testutil.Must(board.Reject(t.Context(), reviews[len(reviews)-1].ID))
		testutil.Must(board.Approve(t.Context(), reviews[0].ID))
		requireAcceptedCount(2)
		require.NoError(t, db.Erase(t.Context(), "A"))
		requireAcceptedCount(20)
	}
}
