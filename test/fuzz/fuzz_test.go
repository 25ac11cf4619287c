package fuzz

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
)

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"120", "-0.50", "1.5e3", "9223372036854775807", "1e-18"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		number, err := laurel.ParseNumber(text)
		if err != nil || number == laurel.Int(0) {
			return
		}
		expected, _ := new(big.Rat).SetString(text)
		actual, _ := new(big.Rat).SetString(number.String())
		require.NotNil(t, expected, "%q is not a number, but parsed as %s", text, number)
		require.Zero(t, actual.Cmp(expected), "%q parsed as %s", text, number)
		require.Equal(t, number, testutil.Must(laurel.ParseNumber(number.String())), "round trip of %q", text)
	})
}

func FuzzCursor(f *testing.F) {
	db := testutil.Must(laurel.Open(f.Context(), testutil.Must(embedded.Open(f.TempDir())), laurel.Config{Manual: true}))
	defer db.Close()
	board := testutil.Must(db.EnsureBoard(f.Context(), "b", laurel.Spec{}))
	for score, member := range []string{"ada", "bo", "cy"} {
		testutil.Must(board.Submit(f.Context(), laurel.Submission{Member: member, Score: laurel.Int(int64(score))}))
	}
	f.Add(testutil.Must(board.Top(f.Context(), 1)).Next)
	f.Fuzz(func(t *testing.T, cursor string) {
		page, err := board.Page(t.Context(), laurel.PageQuery{Cursor: cursor})
		if err != nil {
			testutil.RequireFieldError(t, err, laurel.ErrInvalid, "cursor")
			return
		}
		require.Equal(t, 3, page.Total, "cursor %q", cursor)
	})
}
