package boardcopy_test

import (
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestCopy_KeepsFlaggedSubmitUndoableIfEntriesAreUnchanged(t *testing.T) {
	for spec, undone := range map[string]bool{
		laureltest.FlaggingGuards: true, `"shards":3,` + laureltest.FlaggingGuards: true,
		`"order":"asc",` + laureltest.FlaggingGuards: false, `"decimals":1,` + laureltest.FlaggingGuards: false,
		`"columns":[{"name":"a"},{"name":"b"}]`: false,
		`"shards":3`:                            false, // without guards, submits are not counted
	} {
		for _, name := range []string{"b", "c"} {
			env := laureltest.NewEnv(t)
			db := env.OpenDB()
			board := laureltest.EnsureBoard(t, db, `{`+laureltest.FlaggingGuards+`}`)
			laureltest.SubmitBatch(t, board, laureltest.NewScore("bob", 50), laureltest.NewScore("bob", 900),
				laureltest.NewScore("cheat", 900))
			testutil.Must(board.Copy(t.Context(), laurel.CopyOptions{Name: name, Spec: new(laureltest.ParseSpec(`{` + spec + `}`))}))
			board = testutil.Must(db.Board(t.Context(), name))
			for _, review := range laureltest.ListReviews(t, board) {
				if _, err := board.Reject(t.Context(), review.ID); undone {
					require.NoError(t, err)
				} else {
					testutil.RequireFieldError(t, err, laurel.ErrInvalid, "")
				}
			}
			require.Equal(t, undone, laureltest.ReadTop(t, board.View) == "1 bob 50", "spec %s, board %s", spec, name)
		}
	}
}

func TestCopy_ConvertsHeldSubmitToNewSpec(t *testing.T) {
	const kills, both = `"columns":[{"name":"kills"}]`, `"columns":[{"name":"kills"},{"name":"deaths"}]`
	for _, tc := range []struct{ fromSpec, held, toSpec, expected string }{
		{kills, `"values":{"kills":500}`, both, `{"deaths":0,"kills":500}`},
		{kills, `"values":{"kills":500}`, `"decimals":1`, `500`},
		{`"decimals":1`, `"score":500.5`, `"decimals":2,` + both, `{"deaths":0,"kills":500.5}`},
		{both, `"values":{"kills":500,"deaths":2}`, `"columns":[{"name":"deaths"}]`, `{"deaths":2}`},
		{both + `,"formula":"kills - deaths"`, `"values":{"kills":500,"deaths":2}`, `"op":"best"`, `498`},
		{`"op":"set",` + both, `"values":{"kills":500}`, `"op":"set",` + both, `{"kills":500}`},
		{`"op":"add",` + both, `"values":{"kills":500}`, both, `{"deaths":0,"kills":500}`},
	} {
		board := laureltest.NewEnv(t).OpenBoard(`{"guards":{"max":100},` + tc.fromSpec + `}`)
		id := laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A",`+tc.held+`}`)).Review
		testutil.Must(board.Copy(t.Context(), laurel.CopyOptions{Spec: new(laureltest.ParseSpec(`{` + tc.toSpec + `}`)), Force: true}))
		approved := testutil.Must(board.Approve(t.Context(), id)).Submit
		var actual any = approved.Values
		if approved.Values == nil {
			actual = approved.Score
		}
		require.Equal(t, tc.expected, string(testutil.Must(json.Marshal(actual, json.Deterministic(true)))))
		require.Equal(t, 1, testutil.Must(board.Member(t.Context(), "A")).Rank)
	}
}

func TestCopy_DoesNotConvertPartialHeldSubmitToScore(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"set","columns":[{"name":"k"},{"name":"d"}],"formula":"k + d","guards":{"max":100,"column":"d"}}`)
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","values":{"k":9000,"d":7}}`))
	id := laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","values":{"d":500}}`)).Review
	testutil.Must(board.Copy(t.Context(), laurel.CopyOptions{Spec: new(laureltest.ParseSpec(`{"op":"set"}`)), Force: true}))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Approve(t.Context(), id)), laurel.ErrInvalid, "values")
	require.Equal(t, "1 A 9007", laureltest.ReadTop(t, board.View))
}
