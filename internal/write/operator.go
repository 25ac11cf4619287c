package write

import (
	"math"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/decimal"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/laureltype"
)

// applyOperator applies a submission to stored, which is empty for a new member. It sets entry to the
// result, and reports whether readers can see a difference.
func applyOperator(b *board.Compiled, entry *key.Entry, stored []byte, submission *ValidatedSubmission, values *ColumnValues) (changed bool, err error) {
	isNew := len(stored) == 0
	if isNew {
		*entry = key.Entry{Time: submission.Time, LastSet: math.MinInt64}
	} else {
		b.Layout.Decode(entry, stored)
	}
	if b.Spec.Op == laureltype.Best {
		changed, err = keepBestAttempt(b, entry, isNew, submission, values)
	} else {
		changed, err = applyColumnOperators(b, entry, isNew, submission, values)
	}
	// On a best board, the data describes the attempt, so it never outlives it.
	if changed && (submission.Data != nil || b.Spec.Op == laureltype.Best) {
		entry.Data = submission.Data
	}
	return changed, err
}

// keepBestAttempt keeps the better of two whole attempts, and of equal ones the earlier.
func keepBestAttempt(b *board.Compiled, entry *key.Entry, isNew bool, submission *ValidatedSubmission, values *ColumnValues) (changed bool, err error) {
	var attempt [key.MaxNumbers]int64
	copy(attempt[b.ColumnOffset:], values.Units)
	if err := b.ComputeScore(&attempt); err != nil {
		return false, err
	}
	isBetter := submission.Time < entry.Time
	for i, direction := range b.Layout.Directions[:b.Layout.RankedCount] {
		if attempt[i] != entry.Numbers[i] {
			isBetter = direction.SortsBefore(attempt[i], entry.Numbers[i])
			break
		}
	}
	if isNew || isBetter {
		entry.Numbers, entry.Time = attempt, submission.Time
	}
	return isNew || isBetter, nil
}

// applyColumnOperators applies each column's own operator.
func applyColumnOperators(b *board.Compiled, entry *key.Entry, isNew bool, submission *ValidatedSubmission, values *ColumnValues) (changed bool, err error) {
	changed = isNew
	isOutOfOrder := submission.HasTime && submission.Time < entry.LastSet
	for i := range b.Columns {
		column, current := &b.Columns[i], &entry.Numbers[b.ColumnOffset+i]
		if !values.Has(i) {
			if isNew && column.Op == laureltype.Best {
				return false, laureltype.Invalidf(column.Field, "is missing; a best column is required in a member's first submit to a ranking")
			}
			continue
		}
		next, submitted := *current, values.Units[i]
		switch {
		case column.Op == laureltype.Add:
			var ok bool
			if next, ok = decimal.Add(*current, submitted); !ok {
				return false, laureltype.ErrOverflow.FieldErrorf(column.Field, "%s + %s overflows a 64-bit integer; nothing was changed",
					laureltype.Decimal(*current, column.Decimals), laureltype.Decimal(submitted, column.Decimals))
			}
		case column.Op == laureltype.Set && !isOutOfOrder:
			next, entry.LastSet = submitted, submission.Time
		case column.Op == laureltype.Best && (isNew || column.Direction.SortsBefore(submitted, *current)):
			next = submitted
		}
		changed, *current = changed || next != *current, next
	}
	if !changed {
		return false, nil
	}
	if b.Spec.Op == laureltype.Set && !isOutOfOrder || submission.Time > entry.Time {
		entry.Time = submission.Time
	}
	return true, b.ComputeScore(&entry.Numbers)
}
