package laurel_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestCaps_LimitBoardsScopesReviewsAndNesting(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDBWith(env.Store, laurel.Config{Caps: laurel.Caps{Boards: 1, Scopes: 2, Reviews: 2, Nesting: 2}})
	board := laureltest.EnsureBoard(t, db, `{"periods":["day","all"],"guards":{"max":100}}`)
	testutil.RequireFieldError(t, testutil.ErrorOf(db.EnsureBoard(t.Context(), "other", laurel.Spec{})), laurel.ErrTooLarge, "board")

	newScoped := func(scope string) laurel.Submission {
		return laureltest.ParseSubmission(`{"member":"A","score":1,"scopes":["` + scope + `"]}`)
	}
	require.Equal(t, "applied applied too_large unchanged",
		laureltest.SubmitBatch(t, board, newScoped("a"), newScoped("b"), newScoped("c"), newScoped("a")))
	testutil.Must(board.Scope("a").Close(t.Context()))
	require.Equal(t, "applied too_large", laureltest.SubmitBatch(t, board, newScoped("c"), newScoped("d")))

	require.Equal(t, "held held guard",
		laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 101), laureltest.NewScore("B", 101), laureltest.NewScore("C", 101)))
	testutil.Must(board.Reject(t.Context(), laureltest.ListReviews(t, board)[0].ID))
	require.Equal(t, "held", laureltest.SubmitBatch(t, board, laureltest.NewScore("C", 101)))

	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":2,"data":{"a":["[[\"[["]}}`))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.ParseSubmission(`{"member":"A","score":3,"data":{"a":[[]]}}`))), laurel.ErrInvalid, "data")
}
