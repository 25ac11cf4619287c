package laureltest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// EnsureBoard ensures that db has the board "b" with a JSON spec.
func EnsureBoard(tb testing.TB, db *laurel.DB, specJSON string) *laurel.Board {
	tb.Helper()
	board, err := db.EnsureBoard(tb.Context(), "b", ParseSpec(specJSON))
	require.NoError(tb, err)
	return board
}

// PutBoard creates the board "b" with a JSON spec, or changes its spec.
func PutBoard(tb testing.TB, db *laurel.DB, specJSON string) *laurel.Board {
	tb.Helper()
	board, _, err := db.PutBoard(tb.Context(), "b", ParseSpec(specJSON))
	require.NoError(tb, err)
	return board
}

// Submit submits one submission, and fails the test on an error.
func Submit(tb testing.TB, board *laurel.Board, submission laurel.Submission) laurel.Result {
	tb.Helper()
	result, err := board.Submit(tb.Context(), submission)
	require.NoError(tb, err)
	return result
}

// SubmitBatch submits one batch, and returns the status or the error code of each item, such as
// "applied duplicate guard".
func SubmitBatch(tb testing.TB, board *laurel.Board, submissions ...laurel.Submission) string {
	tb.Helper()
	outcomes, err := board.SubmitBatch(tb.Context(), submissions)
	require.NoError(tb, err)
	statuses := make([]string, len(outcomes))
	for i, outcome := range outcomes {
		statuses[i] = string(outcome.Status)
		if coded, ok := errors.AsType[*laurel.Error](outcome.Err); ok {
			statuses[i] = string(coded.Code)
		}
	}
	return strings.Join(statuses, " ")
}

// FillBoard submits the score getScore(i) for member i of GenerateNames(count).
func FillBoard(tb testing.TB, board *laurel.Board, count int, getScore func(i int) int64) {
	tb.Helper()
	submissions := make([]laurel.Submission, count)
	for i, member := range GenerateNames(count) {
		submissions[i] = NewScore(member, getScore(i))
	}
	for batch := range slices.Chunk(submissions, laurel.MaxBatch) {
		outcomes, err := board.SubmitBatch(tb.Context(), batch)
		require.NoError(tb, err)
		for _, outcome := range outcomes {
			require.NoError(tb, outcome.Err)
		}
	}
}

// FillDescending is FillBoard with the score -i for member i.
func FillDescending(tb testing.TB, board *laurel.Board, count int) {
	tb.Helper()
	FillBoard(tb, board, count, func(i int) int64 { return int64(-i) })
}

// CloseScopes closes the scopes "0" to count-1 in order, which emits one PeriodClosed event each.
func CloseScopes(tb testing.TB, board *laurel.Board, count int) {
	tb.Helper()
	for i := range count {
		_, err := board.Scope(fmt.Sprint(i)).Close(tb.Context())
		require.NoError(tb, err)
	}
}

// ListReviews returns the first page of the board's review queue.
func ListReviews(tb testing.TB, board *laurel.Board) []laurel.Review {
	tb.Helper()
	list, err := board.Reviews(tb.Context(), laurel.ListQuery{})
	require.NoError(tb, err)
	return list.Reviews
}

// FormatEntries returns the rank, member and score of each entry, such as "1 B 7, 2 A 5".
func FormatEntries(entries []laurel.Entry) string {
	return joinFormatted(entries, func(entry laurel.Entry) string { return fmt.Sprint(entry.Rank, " ", entry.Member, " ", entry.Score) })
}

// ReadTop returns the top 100 entries of view, in the format of FormatEntries.
func ReadTop(tb testing.TB, view laurel.View) string {
	tb.Helper()
	page, err := view.Top(tb.Context(), 100)
	require.NoError(tb, err)
	return FormatEntries(page.Entries)
}

// ReadGroup returns the league group of member: its division and number, and then the rank, member and zone
// of each entry, such as "bronze 2: 1 D promote, 2 E stay".
func ReadGroup(tb testing.TB, view laurel.View, member string) string {
	tb.Helper()
	page, err := view.League(tb.Context(), member)
	require.NoError(tb, err)
	entries := joinFormatted(page.Entries, func(entry laurel.Entry) string { return fmt.Sprint(entry.Rank, " ", entry.Member, " ", entry.Zone) })
	return fmt.Sprintf("%s %d: %s", page.Division, page.Group, entries)
}

func joinFormatted[T any](items []T, format func(T) string) string {
	formatted := make([]string, len(items))
	for i, item := range items {
		formatted[i] = format(item)
	}
	return strings.Join(formatted, ", ")
}

// ForceSpec is PutBoard with PutOptions.Force.
func ForceSpec(tb testing.TB, db *laurel.DB, specJSON string) *laurel.Board {
	tb.Helper()
	board, _, err := db.PutBoardWith(tb.Context(), "b", ParseSpec(specJSON), laurel.PutOptions{Force: true})
	require.NoError(tb, err)
	return board
}
