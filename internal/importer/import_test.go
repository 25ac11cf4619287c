package importer_test

import (
	"context"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store/embedded"
)

func openBoard(t *testing.T, spec laurel.Spec) (*laurel.DB, *laurel.Board) {
	db := testutil.Must(laurel.Open(t.Context(), testutil.Must(embedded.Open(t.TempDir())), laurel.Config{}))
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db, testutil.Must(db.EnsureBoard(t.Context(), "b", spec))
}

func newImport(rows ...laurel.Submission) laurel.Import {
	return laurel.Import{Fingerprint: "rows", Rows: func(yield func(*laurel.ImportRow, error) bool) {
		for i, row := range rows {
			if !yield(&laurel.ImportRow{Submission: row, Line: i + 1}, nil) {
				return
			}
		}
	}}
}

func TestImport_ValidatesRowsAgainstExistingEntries(t *testing.T) {
	type row = laurel.Submission
	type values = map[string]laurel.Number
	one, highest, lowest := laurel.Int(1), laurel.Int(math.MaxInt64), laurel.Int(math.MinInt64)
	sums := laurel.Spec{Op: laurel.Add, Shards: 2}
	columns := laurel.Spec{Op: laurel.Add, Columns: []laurel.Column{{Name: "a"}, {Name: "b"}, {Name: "c", Op: laurel.Best}}}
	for name, tc := range map[string]struct {
		spec              laurel.Spec
		existing, invalid row
		expected          error
	}{
		"positive overflow": {sums, row{Member: "m", Score: highest}, row{Member: "m", Score: one}, laurel.ErrOverflow},
		"negative overflow": {sums, row{Member: "m", Score: lowest}, row{Member: "m", Score: laurel.Int(-1)}, laurel.ErrOverflow},
		"reused id": {sums, row{Member: "m", Score: one, ID: "x"}, row{Member: "m", Score: laurel.Int(2), ID: "x"},
			laurel.ErrIDReused},
		"overflow in second column": {columns, row{Member: "m", Values: values{"b": highest, "c": one}},
			row{Member: "m", Values: values{"b": one, "c": one}}, laurel.ErrOverflow},
		"missing best column": {columns, row{Member: "m", Values: values{"c": one}}, row{Member: "new", Values: values{"a": one}},
			laurel.ErrInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			db, board := openBoard(t, tc.spec)
			laureltest.Submit(t, board, tc.existing)
			valid := tc.existing
			valid.Member = "good"
			if valid.Score == highest || valid.Score == lowest {
				valid.Score = one
			} else if valid.Values != nil {
				valid.Values = values{"c": one}
			}
			_, err := db.Import(t.Context(), "b", newImport(valid, tc.invalid))
			require.ErrorIs(t, err, tc.expected)
			require.Regexp(t, "^line 2: ", err.Error())
			require.ErrorIs(t, testutil.ErrorOf(board.Member(t.Context(), "good")), laurel.ErrMemberNotFound,
				"the valid row must not be written")
		})
	}
}

func TestInterruptedImport_AppliesEachRowOnceEvenWithAgain(t *testing.T) {
	const memberCount, rowsPerMember = 4, 10_000
	db, board := openBoard(t, laurel.Spec{Op: laurel.Add, Shards: 3})
	rows := make([]laurel.Submission, memberCount*rowsPerMember)
	for i := range rows {
		rows[i] = laurel.Submission{Member: strconv.Itoa(i % memberCount), Score: laurel.Int(1)}
	}
	for run, again := range []bool{false, true} {
		complete := newImport(rows...)
		complete.Again = again
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		interrupted := complete
		interrupted.Rows = func(yield func(*laurel.ImportRow, error) bool) {
			complete.Rows(func(row *laurel.ImportRow, err error) bool {
				if row.Line%1000 == 0 {
					if first, _ := board.Member(t.Context(), "0"); first.Score.Int64() > int64(run*rowsPerMember) {
						cancel()
					}
				}
				return yield(row, err)
			})
		}
		require.ErrorIs(t, testutil.ErrorOf(db.Import(ctx, "b", interrupted)), laurel.ErrOutcomeUnknown)
		report, err := db.Import(t.Context(), "b", complete)
		require.NoError(t, err)
		require.NotZero(t, report.Earlier)
		require.NotZero(t, report.Applied)
		require.Equal(t, len(rows), report.Earlier+report.Applied)
		for i := range memberCount {
			require.Equal(t, laurel.Int(int64((run+1)*rowsPerMember)), testutil.Must(board.Member(t.Context(), strconv.Itoa(i))).Score,
				"run %d, member %d", run, i)
		}
	}
}
