package board_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestEnsureBoard_NeverChangesExistingBoard(t *testing.T) {
	db := laureltest.NewEnv(t).OpenDB()
	testutil.Must(db.EnsureBoard(t.Context(), "b", laureltest.ParseSpec(`{"op":"add"}`)))
	testutil.Must(db.EnsureBoard(t.Context(), "b",
		laureltest.ParseSpec(`{"op":"add","close_after":"60m","periods":["all"],"overall":true}`)))
	testutil.RequireFieldError(t, testutil.ErrorOf(db.EnsureBoard(t.Context(), "b", laurel.Spec{})), laurel.ErrSpecConflict, "op")
	testutil.RequireFieldError(t, testutil.ErrorOf(db.EnsureBoard(t.Context(), "-b", laurel.Spec{})), laurel.ErrInvalid, "board")
	boards := testutil.Must(db.Boards(t.Context()))
	require.Len(t, boards, 1)
	require.Equal(t, "b", boards[0].Name)
	require.Equal(t, laurel.Add, boards[0].Spec.Op)
}

func TestProcessWithStaleSpec_ReloadsIt(t *testing.T) {
	env := laureltest.NewEnv(t)
	other := env.OpenDB()
	board := env.OpenBoard(`{}`)

	laureltest.PutBoard(t, other, `{"decimals":1,"shards":3}`)
	require.Equal(t, laurel.Applied, laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":1.5,"id":"k"}`)).Status)
	laureltest.ForceSpec(t, other, `{"decimals":1,"shards":3,"periods":["all","day"]}`)
	require.Empty(t, laureltest.ReadTop(t, board.Period("day")))

	require.NoError(t, other.DeleteBoard(t.Context(), "b"))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Top(t.Context(), 1)), laurel.ErrBoardNotFound, "")
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Among(t.Context(), nil)), laurel.ErrBoardNotFound, "")
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.NewScore("A", 1))), laurel.ErrBoardNotFound, "")
	testutil.RequireFieldError(t, testutil.ErrorOf(board.SubmitBatch(t.Context(), []laurel.Submission{laureltest.NewScore("A", 1)})),
		laurel.ErrBoardNotFound, "")

	laureltest.PutBoard(t, other, `{"order":"asc"}`)
	require.Equal(t, laurel.Applied, laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":7,"id":"k"}`)).Status)
	laureltest.Submit(t, board, laureltest.NewScore("B", 2))
	require.Equal(t, "1 B 2, 2 A 7", laureltest.ReadTop(t, board.View))
}
