package integration

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/leaktest"
)

func TestMain(m *testing.M) {
	backup.RestoreStallTimeout = time.Second
	leaktest.Main(m)
}

var ctx = context.Background()

const (
	monday = "2026-03-02"
	day    = 24 * time.Hour
	// leaseExpiry is long enough for every lease to expire and for a reopened ranking's write window to end.
	leaseExpiry = 20 * time.Second
)

var startTime = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)

// requireAPIError asserts that err matches code and that its message contains substring.
func requireAPIError(t testing.TB, err error, code *laurel.Error, substring string) {
	t.Helper()
	require.ErrorIs(t, err, code)
	require.ErrorContains(t, err, substring)
}

func parseSpec(text string) (spec laurel.Spec) {
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		panic(err)
	}
	return spec
}

func ensureBoard(db *laurel.DB, spec string) *laurel.Board {
	return testutil.Must(db.EnsureBoard(ctx, "b", parseSpec(spec)))
}

func getBoard(db *laurel.DB) *laurel.Board { return testutil.Must(db.Board(ctx, "b")) }

func newSubmission(member string, score int64, scopes ...string) laurel.Submission {
	return laurel.Submission{Member: member, Score: laurel.Int(score), Scopes: scopes}
}

// newBackfill returns a backfill submission for monday.
func newBackfill(member string, score int64) laurel.Submission {
	return laurel.Submission{Member: member, Score: laurel.Int(score), Time: startTime, Backfill: true, ID: fmt.Sprint("backfill-", score)}
}

func submitAll(t testing.TB, board *laurel.Board, submissions ...laurel.Submission) {
	t.Helper()
	for _, outcome := range testutil.Must(board.SubmitBatch(ctx, submissions)) {
		require.NoError(t, outcome.Err)
	}
}

// generateSubmissions returns submissions for n members with many tied scores. The first six have names that a
// database collation might treat as equal.
func generateSubmissions(n int, scopes ...string) (submissions []laurel.Submission) {
	for _, member := range []string{"bob ", "Bob", "🏆", "bob", "🥇", "böb"} {
		submissions = append(submissions, newSubmission(member, 3, scopes...))
	}
	for i := len(submissions); i < n; i++ {
		s := newSubmission(fmt.Sprint("m", i), int64(i*i%11), scopes...)
		if i%3 == 0 {
			s.Data = fmt.Appendf(nil, `{"n":%d}`, i)
		}
		submissions = append(submissions, s)
	}
	return submissions
}

// formatEntries formats entries as space-separated member=score pairs.
func formatEntries(entries []laurel.Entry) string {
	var out []string
	for _, e := range entries {
		out = append(out, fmt.Sprint(e.Member, "=", e.Score))
	}
	return strings.Join(out, " ")
}

// readTop returns the first 100 entries of v, as formatted by formatEntries.
func readTop(t testing.TB, v laurel.View) string {
	t.Helper()
	page, err := v.Top(ctx, 100)
	require.NoError(t, err)
	return formatEntries(page.Entries)
}

// dumpAllReads returns the JSON result of every kind of read of v, which generateSubmissions must have populated.
func dumpAllReads(t testing.TB, board *laurel.Board, v laurel.View) string {
	t.Helper()
	var out strings.Builder
	appendResult := func(response any, err error) {
		t.Helper()
		require.NoError(t, err)
		out.Write(append(testutil.Must(json.Marshal(response, dumpOptions)), '\n'))
	}
	for _, q := range []laurel.PageQuery{
		{Limit: 7, Me: "Bob"}, {Limit: 7, Reverse: true}, {Limit: 5, Offset: 13}, {Limit: 5, Around: "bob "},
		{Limit: 9, Min: laurel.Int(3), Max: laurel.Int(5), Me: "nobody"}, {Offset: 100_000},
	} {
		for range 3 {
			page, err := v.Page(ctx, q)
			if appendResult(page, err); page.Prev != "" {
				appendResult(v.Page(ctx, laurel.PageQuery{Limit: q.Limit, Reverse: q.Reverse, Min: q.Min, Max: q.Max, Cursor: page.Prev}))
			}
			q.Cursor, q.Offset, q.Around = page.Next, 0, ""
		}
	}
	for _, member := range []string{"bob", "Bob", "bob ", "🏆", "🥇"} {
		appendResult(v.Member(ctx, member))
	}
	requireAPIError(t, testutil.ErrorOf(v.Member(ctx, "BOB")), laurel.ErrMemberNotFound, "BOB")
	appendResult(v.Among(ctx, []string{"🥇", "nobody", "bob", "m7", "Bob"}))
	appendResult(v.RankOf(ctx, laurel.Int(3)))
	appendResult(v.RankOf(ctx, laurel.Int(2)))
	appendResult(v.Stats(ctx, 4))
	appendResult(v.History(ctx, "bob ", 3))
	appendResult(board.Rankings(ctx, laurel.RankingsQuery{}))
	for entry, err := range v.All(ctx) {
		appendResult(entry, err)
	}
	return cursorPattern.ReplaceAllString(out.String(), "$1")
}

// dumpOptions makes the JSON of equal values identical, and distinguishes nil from empty slices and maps.
var dumpOptions = json.JoinOptions(json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true))

// cursorPattern matches cursors, which differ between boards even when they point to the same entries.
var cursorPattern = regexp.MustCompile(`("next"|"prev"):"[^"]*"`)

// requireEqualLines compares long texts line by line, so that a failure reports only the first differing line.
func requireEqualLines(t testing.TB, expected, actual string) {
	t.Helper()
	actualLines, expectedLines := strings.Split(actual, "\n"), strings.Split(expected, "\n")
	for i := range min(len(actualLines), len(expectedLines)) {
		require.Equal(t, expectedLines[i], actualLines[i], "line %d", i+1)
	}
	require.Equal(t, len(expectedLines), len(actualLines), "line count")
}
