package boardcopy

import (
	"fmt"
	"math"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/reconcile"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// converter converts entries and reviews from the spec of source to that of destination.
type converter struct {
	source, destination *board.Compiled
}

// isCopied reports whether the destination has the period kind of a ranking of the source.
func (c *converter) isCopied(ranking *board.Ranking) bool {
	return slices.Contains(c.destination.Kinds, ranking.Period.Kind)
}

// findSourceNumber returns the index, among a source entry's numbers, of the destination's column with
// columnIndex, or -1 for a new column. Between a board with columns and one without, the score corresponds to
// the first column.
func (c *converter) findSourceNumber(columnIndex int) int {
	if i := c.source.FindColumn(c.destination.Columns[columnIndex].Name); i >= 0 {
		return c.source.ColumnOffset + i
	}
	if columnIndex == 0 && c.source.HasColumns() != c.destination.HasColumns() {
		return 0
	}
	return -1
}

// convertNumber returns the number that the destination's column with columnIndex gets from a source entry.
func (c *converter) convertNumber(entry *key.Entry, columnIndex int) laureltype.Number {
	switch numberIndex := c.findSourceNumber(columnIndex); {
	case numberIndex < 0:
		return laureltype.Int(0)
	case numberIndex < c.source.ColumnOffset:
		return laureltype.Decimal(entry.Numbers[numberIndex], c.source.ScoreDecimals)
	default:
		return laureltype.Decimal(entry.Numbers[numberIndex], c.source.Columns[numberIndex-c.source.ColumnOffset].Decimals)
	}
}

// convertEntry encodes an entry of a source ranking in the destination's layout.
func (c *converter) convertEntry(ranking *board.Ranking, value []byte) (_ []byte, err error) {
	if ranking.IsAssignments() {
		return value, nil
	}
	var old key.Entry
	c.source.Layout.Decode(&old, value)
	entry := key.Entry{Time: old.Time, LastSet: old.LastSet, Data: old.Data}
	if !c.source.Layout.HasLastSet {
		entry.LastSet = math.MinInt64
	}
	for i, column := range c.destination.Columns {
		if entry.Numbers[c.destination.ColumnOffset+i], err = c.convertNumber(&old, i).ToUnits(column.Field, column.Decimals); err != nil {
			return nil, err
		}
	}
	if err := c.destination.ComputeScore(&entry.Numbers); err != nil {
		return nil, err
	}
	return c.destination.Layout.Append(nil, &entry), nil
}

// convertRows converts rows of a source ranking into expected entries, and into rows of schema.HiddenEntriesTable.
func (c *converter) convertRows(ranking *board.Ranking, rows []store.StoredRow) (visible []reconcile.ExpectedEntry, hidden []shardRow, err error) {
	destinationRanking := c.destination.ParseRankingKey(ranking.Key())
	if destinationRanking == nil && len(rows) > 0 {
		return nil, nil, laureltype.Invalidf("spec", "period %s has entries, and is not a period of the new calendar; keep the calendar, or omit that kind of period", ranking.Period.ID)
	}
	for _, row := range rows {
		member := string(row.Key)
		value, err := c.convertEntry(ranking, row.Value)
		if err != nil {
			return nil, nil, laureltype.ErrInvalid.Wrap(fmt.Errorf("the entry of %q in period %s does not fit the new spec: %w", member, ranking.Period.ID, err))
		}
		if row.Hidden {
			hidden = append(hidden, shardRow{c.destination.ShardOf(member), schema.HiddenEntryKey(member, ranking.Key()), value})
		} else {
			visible = append(visible, reconcile.NewExactEntry(destinationRanking, member, value))
		}
	}
	return visible, hidden, nil
}

// convertReview converts a row of schema.ReviewsTable so that it can be decided on the destination.
func (c *converter) convertReview(row []byte) ([]byte, error) {
	review, err := schema.DecodeReview(row)
	if err != nil {
		return nil, err
	}
	// An undo record holds entries in the source's layout, which does not depend on the number of shards.
	spec := c.destination.Spec
	spec.Shards = c.source.Spec.Shards
	if board.FindIncompatibleField(&c.source.Spec, &spec) != "" {
		review.Undo = nil
	}
	if review.Action == laureltype.Hold {
		c.convertSubmission(&review.Submit)
	}
	return review.Encode(), nil
}

// convertSubmission converts a held submit as convertEntry converts an entry. One that cannot be converted is
// left unchanged and does not fail the copy, because it may be a cheater's. Approving it reports the error.
func (c *converter) convertSubmission(submission *laureltype.Submission) {
	source, destination := c.source, c.destination
	var old key.Entry
	var isPresent [key.MaxNumbers]bool
	for i, column := range source.Columns {
		number, numberIndex := submission.Score, source.ColumnOffset+i
		if source.HasColumns() {
			number = submission.Values[column.Name]
		}
		old.Numbers[numberIndex], isPresent[numberIndex] = number.Units(column.Decimals)
		if isPresent[numberIndex] {
			continue
		}
		// An omitted column that is not a sum keeps the entry's number, which a plain score cannot express.
		feedsPlainScore := !destination.HasColumns() && (i == 0 || source.ColumnOffset > 0)
		if !number.IsZero() || column.Op != laureltype.Add && feedsPlainScore {
			return
		}
	}
	if !destination.HasColumns() {
		if source.ComputeScore(&old.Numbers) == nil {
			submission.Score, submission.Values = c.convertNumber(&old, 0), nil
		}
		return
	}
	submission.Score, submission.Values = laureltype.Number{}, map[string]laureltype.Number{}
	for i, column := range destination.Columns {
		if numberIndex := c.findSourceNumber(i); numberIndex < 0 || isPresent[numberIndex] || destination.Spec.Op == laureltype.Best {
			submission.Values[column.Name] = c.convertNumber(&old, i)
		}
	}
}
