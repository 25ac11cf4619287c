package moderation_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestUndo_SucceedsAfterCompatibleBoardChanges(t *testing.T) {
	for _, op := range []string{`"op":"best",`, `"op":"set",`, `"op":"add","order":"asc",`} {
		for name, change := range map[string]func(*testing.T, *laurel.DB, *laurel.Board){
			"first ban": func(t *testing.T, _ *laurel.DB, board *laurel.Board) {
				require.NoError(t, board.Ban(t.Context(), "other"))
			},
			"spec update": func(t *testing.T, db *laurel.DB, _ *laurel.Board) {
				laureltest.PutBoard(t, db, `{`+op+`"keep":"1h","guards":{"max":200,"action":"flag"}}`)
			},
			"guards that still count submits": func(t *testing.T, db *laurel.DB, _ *laurel.Board) {
				laureltest.PutBoard(t, db, `{`+op+`"guards":{"max_submits":9}}`)
			},
			"copy to another board": func(t *testing.T, _ *laurel.DB, board *laurel.Board) {
				testutil.Must(board.Copy(t.Context(), laurel.CopyOptions{Name: "c"}))
			},
		} {
			t.Run(op+name, func(t *testing.T) {
				env := laureltest.NewEnv(t)
				db := env.OpenDB()
				board := laureltest.EnsureBoard(t, db, `{`+op+laureltest.FlaggingGuards+`}`)
				laureltest.SubmitBatch(t, board, laureltest.NewScore("bob", 50), laureltest.NewScore("bob", 900),
					laureltest.NewScore("cheat", 900))
				change(t, db, board)
				for _, review := range laureltest.ListReviews(t, board) {
					testutil.Must(board.Reject(t.Context(), review.ID))
				}
				require.Equal(t, "1 bob 50", laureltest.ReadTop(t, board.View))
			})
		}
	}
}

func TestUndo_FailsAfterUncountedSubmits(t *testing.T) {
	// Neither of the later submits changes the entry.
	for op, later := range map[string]int64{`"op":"best"`: 70, `"op":"add"`: 0} {
		env := laureltest.NewEnv(t)
		db := env.OpenDB()
		board := laureltest.EnsureBoard(t, db, `{`+op+`,`+laureltest.FlaggingGuards+`}`)
		flagged := laureltest.Submit(t, board, laureltest.NewScore("A", 900)).Review
		laureltest.PutBoard(t, db, `{`+op+`}`)
		laureltest.Submit(t, board, laureltest.NewScore("A", later))
		laureltest.PutBoard(t, db, `{`+op+`,`+laureltest.FlaggingGuards+`}`)
		testutil.Must(board.Reject(t.Context(), laureltest.Submit(t, board, laureltest.NewScore("A", 950)).Review))
		testutil.RequireFieldError(t, testutil.ErrorOf(board.Reject(t.Context(), flagged)), laurel.ErrInvalid, "")
		require.Equal(t, "1 A 900", laureltest.ReadTop(t, board.View))
	}
}

func TestUndo_FailsIfItWouldLoseUnguardedWrite(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, `{"guards":{"max":100}}`)
	held := laureltest.Submit(t, board, laureltest.NewScore("A", 200)).Review
	laureltest.PutBoard(t, db, `{"guards":{"max":100,"action":"flag"}}`)
	flagged := laureltest.Submit(t, board, laureltest.NewScore("A", 500)).Review
	testutil.Must(board.Approve(t.Context(), held))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Reject(t.Context(), flagged)), laurel.ErrInvalid, "")
}

func TestUndo_RevertsOnlyDataOfRejectedSubmit(t *testing.T) {
	for _, tc := range []struct {
		op, later, expected string
	}{
		{"best", "", "first"}, {"best", "patch", "patched"},
		{"add", "", "first"}, {"add", "patch", "patched"},
	} {
		board := laureltest.NewEnv(t).OpenBoard(`{"op":"` + tc.op + `","guards":{"max":100,"action":"flag"}}`)
		laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":1,"data":{"by":"first"}}`))
		flagged := laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":500,"data":{"by":"cheat"}}`)).Review
		if tc.later == "patch" {
			require.NoError(t, board.SetData(t.Context(), "A", []byte(`{"by":"patched"}`)))
		}
		testutil.Must(board.Reject(t.Context(), flagged))
		require.Equal(t, `{"by":"`+tc.expected+`"}`, string(testutil.Must(board.Member(t.Context(), "A")).Data))
	}
}

func TestUndoNewestFirst_LeavesNoEntry(t *testing.T) {
	for _, op := range []string{"best", "set", "add"} {
		board := laureltest.NewEnv(t).OpenBoard(`{"op":"` + op + `",` + laureltest.FlaggingGuards + `}`)
		first := laureltest.Submit(t, board, laureltest.NewScore("A", 900)).Review
		second := laureltest.Submit(t, board, laureltest.NewScore("A", 800)).Review
		testutil.Must(board.Reject(t.Context(), second))
		testutil.Must(board.Reject(t.Context(), first))
		require.Empty(t, laureltest.ReadTop(t, board.View))
	}
}

func TestUndoOfSum_DoesNotCreateZeroEntry(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"add","order":"asc",` + laureltest.FlaggingGuards + `}`)
	first := laureltest.Submit(t, board, laureltest.NewScore("A", 900)).Review
	second := laureltest.Submit(t, board, laureltest.NewScore("A", 800)).Review
	testutil.Must(board.Reject(t.Context(), first))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Reject(t.Context(), second)), laurel.ErrInvalid, "")
	require.Equal(t, "1 A 800", laureltest.ReadTop(t, board.View))
}

func TestUndoOfSum_RestoresTieOrder(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"add","overall":false,` + laureltest.FlaggingGuards + `}`)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("B", 10), laureltest.NewScore("A", 10))
	flagged := laureltest.Submit(t, board, laureltest.NewScore("B", 900)).Review
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"B","score":1,"scopes":["elsewhere"]}`))
	testutil.Must(board.Reject(t.Context(), flagged))
	require.Equal(t, "1 B 10, 2 A 10", laureltest.ReadTop(t, board.View))
}
