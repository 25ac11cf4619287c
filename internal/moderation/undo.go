package moderation

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/decimal"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
)

var errIrreversible = errors.New("this flagged submit has been applied, and its effect can no longer be separated from later changes; " +
	"reject it with a ban, or approve it and remove the member's entry")

// undoSubmit reverses a flagged submit. The same commit sets its review's row to newReviewRow; nil deletes it.
func undoSubmit(ctx context.Context, b *board.Compiled, review *schema.StoredReview, newReviewRow []byte) error {
	rankings, undo := b.ParseRankingKeys(review.RankingKeys), review.Undo
	if undo == nil || len(rankings) != len(undo.After) {
		return laureltype.ErrInvalid.Wrap(errIrreversible)
	}
	edit := write.NewEntryEdit(b, review.Member, rankings...)
	return b.MutateMember(ctx, review.Member, len(rankings), func(tx *commit.Tx) func() error {
		edit.Declare(tx)
		deletion := write.DeclareReviewDeletion(tx, review)
		reviewRow, banRow := tx.DeclareRow(schema.ReviewsTable, review.ID), tx.DeclareRow(schema.BansTable, review.Member)
		return func() error {
			if err := deletion.CheckPending(tx); err != nil {
				return err
			}
			if ready, err := edit.EnsureAllOpen(tx); !ready {
				return err
			}
			entries, counters := make([][]byte, len(rankings)), schema.GuardCounters(tx.Get(edit.CountersRow))
			for i := range rankings {
				var ok bool
				if entries[i], ok = computeUndoneEntry(b, undo, i, edit.GetEntry(tx, i), counters); !ok || tx.Exists(banRow) {
					return laureltype.ErrInvalid.Wrap(errIrreversible)
				}
			}
			for i, entry := range entries {
				edit.SetEntry(tx, i, entry)
			}
			// Several submits can be subtracted from a sum, so an undo counts as a submit and not as an edit.
			// Undoing the latest submit makes the previous one the latest again.
			submitDelta := int64(1)
			if submitCount, _ := counters.Totals(); submitCount == undo.SubmitCount {
				submitDelta = -1
			}
			tx.Set(edit.CountersRow, counters.AddToTotals(submitDelta, 0))
			if newReviewRow == nil {
				deletion.Apply(tx)
			} else {
				tx.Set(reviewRow, newReviewRow)
			}
			return nil
		}
	})
}

// computeUndoneEntry returns what current, the entry in the ranking with rankingIndex, would be without the
// submit, or false if that is unknown. After a later submit it is known only if every column is a sum,
// because an attempt below the best leaves no trace.
func computeUndoneEntry(b *board.Compiled, undo *schema.UndoRecord, rankingIndex int, current []byte, counters schema.GuardCounters) ([]byte, bool) {
	before, after := undo.Before[rankingIndex], undo.After[rankingIndex]
	submitCount, editCount := counters.Totals()
	fixedLen := b.Layout.FixedLen()
	allSums := !slices.ContainsFunc(b.Columns, func(column board.Column) bool { return column.Op != laureltype.Add })
	switch {
	case bytes.Equal(before, after) || len(current) == 0:
		return current, true
	case editCount != undo.EditCount || b.Definition.CounterEpoch != undo.CounterEpoch: // between epochs, submits are not counted
		return nil, false
	case (submitCount == undo.SubmitCount || allSums && len(before) > 0) && bytes.Equal(current[:fixedLen], after[:fixedLen]):
		if len(before) > 0 && !bytes.Equal(current, after) {
			return slices.Concat(before[:fixedLen], current[fixedLen:]), true // the data has been replaced since
		}
		return before, true
	case !allSums:
		return nil, false
	}
	return subtractSubmit(b, current, before, after)
}

// subtractSubmit returns current minus the difference between after and before, for a board of sums.
func subtractSubmit(b *board.Compiled, current, before, after []byte) ([]byte, bool) {
	var entry, beforeEntry, afterEntry key.Entry
	b.Layout.Decode(&entry, current)
	b.Layout.Decode(&afterEntry, after)
	if len(before) > 0 {
		b.Layout.Decode(&beforeEntry, before)
	}
	for i := b.ColumnOffset; i < len(b.Layout.Directions); i++ {
		added, ok := afterEntry.Numbers[i]-beforeEntry.Numbers[i], false
		if entry.Numbers[i], ok = decimal.Add(entry.Numbers[i], -added); !ok || added == math.MinInt64 {
			return nil, false
		}
	}
	// If all sums are 0, it is unknown whether the member would have an entry of 0 or none.
	hasRemainder := slices.ContainsFunc(entry.Numbers[b.ColumnOffset:], func(units int64) bool { return units != 0 })
	if !hasRemainder || b.ComputeScore(&entry.Numbers) != nil {
		return nil, false
	}
	return b.Layout.Append(nil, &entry), true
}
