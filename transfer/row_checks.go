package transfer

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// newRowChecks returns the checks that compare each row with the preceding rows. A check may set the row's Err, or
// return an error to stop the import.
func (j *importJob) newRowChecks() (checks []func(*laurel.ImportRow) error) {
	if slices.Contains([]string{"total", "totals", "grand_total", "sum"}, tabular.NormalizeName(strings.TrimSuffix(j.analysis.lastMember.Cell, ":"))) && !j.bindings.period.isPresent() {
		checks = append(checks, j.newTotalRowCheck())
	}
	if specified := j.opts.Spec; j.createsBoardFromExport() && specified.Order == "" && specified.Ties == "" {
		checks = append(checks, newOrderCheck())
	}
	return checks
}

// createsBoardFromExport reports whether the file is an export, and is imported into a new board without columns.
func (j *importJob) createsBoardFromExport() bool {
	return j.isNewBoard && len(j.spec.Columns) == 0 && j.bindings.period.columnIndex >= 0 && slices.Contains(j.table.Columns, "rank")
}

// newTotalRowCheck returns a check that rejects a spreadsheet's final total row, which would otherwise rank first.
func (j *importJob) newTotalRowCheck() func(*laurel.ImportRow) error {
	sum, rowCount, first := 0.0, 0, j.bindings.numbers[0]
	return func(row *laurel.ImportRow) error {
		n := cmp.Or(row.Score, row.Values[first.name]).Float64()
		if row.Line == j.analysis.lastMember.Line && rowCount > 1 && math.Abs(sum-n) <= 1e-9*math.Abs(n) {
			row.Err = j.bindings.member.wrapError(errors.New("this row is the total of those above it; remove it, or pass --skip-bad"))
		}
		sum, rowCount = sum+n, rowCount+1
		return nil
	}
}

// newOrderCheck returns a check that stops the import if the default order and ties of a new board would reorder
// an export.
func newOrderCheck() func(*laurel.ImportRow) error {
	var previous laurel.ImportRow
	return func(row *laurel.ImportRow) error {
		isComparable := row.Err == nil && !row.Score.IsZero() && !previous.Score.IsZero() && row.Period != ""
		if isComparable && row.Period == previous.Period && slices.Equal(row.Scopes, previous.Scopes) &&
			cmp.Or(row.Score.Compare(previous.Score), previous.Time.Compare(row.Time)) > 0 {
			return withField("spec", laurel.ErrInvalid.Errorf("line %d: the file's ranks do not match a new board's default order; "+
				"pass the exported board's spec with --spec, or at least its --order and --ties", row.Line))
		}
		if row.Err == nil {
			previous.Period, previous.Scopes, previous.Score, previous.Time = row.Period, append(previous.Scopes[:0], row.Scopes...), row.Score, row.Time
		}
		return nil
	}
}
