package lifecycle

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// getCalendarStart returns the time from which closeDuePeriods closes every period of a kind.
func getCalendarStart(b *board.Compiled, kind period.Kind) int64 {
	return max(b.Definition.Since[kind.String()].UnixMicro(), b.Opens, period.MinTime)
}

// findNextDuePeriod returns the overall ranking of the earliest period that is due to close, or nil, and the
// index of its kind.
func (w *PendingWork) findNextDuePeriod() (next *board.Ranking, kindIndex int) {
	b := w.Board
	for i, kind := range b.Kinds {
		closedUntil := max(getCalendarStart(b, kind), schema.DecodeClosedUntil(w.closedUntilRows[i]))
		if closedUntil >= b.Closes {
			continue
		}
		candidate := b.NewRanking(b.Calendar.PeriodAt(kind, closedUntil), "")
		if candidate.ClosesAt <= w.earlierNow && (next == nil || candidate.ClosesAt < next.ClosesAt) {
			next, kindIndex = candidate, i
		}
	}
	return next, kindIndex
}

// closeDuePeriods closes, in order, every period that is due, with or without entries.
func closeDuePeriods(ctx context.Context, work *PendingWork) error {
	b := work.Board
	for {
		overall, kindIndex := work.findNextDuePeriod()
		if overall == nil {
			return nil
		}
		if err := resetOutdatedMarker(ctx, b, overall); err != nil {
			return err
		}
		if _, err := closePeriodOrScope(ctx, b, overall.Period.ID, closeByCalendar); err != nil {
			return err
		}
		row := schema.EncodeClosedUntil(min(overall.Period.End, b.Closes))
		swap := store.Swap{Table: schema.MetaTable, Key: schema.ClosedUntilKey(b.Kinds[kindIndex]), Old: work.closedUntilRows[kindIndex], New: row}
		if err := b.CommitSwaps(ctx, 0, swap); err != nil {
			return err
		}
		work.closedUntilRows[kindIndex] = row
	}
}

// resetOutdatedMarker deletes the marker of a period that closed once and was opened again by a later
// Spec.Closes, so that it gets a new period.closed event.
func resetOutdatedMarker(ctx context.Context, b *board.Compiled, overall *board.Ranking) error {
	return b.ApplyUntilStable(ctx, []string{overall.Period.ID}, func(tx *board.StateTx) error {
		tx.Update(0, nil, func(marker *schema.RankingState) {
			if !marker.ForceClosed && marker.ClosedAt < overall.ClosesAt {
				*marker = schema.RankingState{}
			}
		})
		return nil
	})
}

// isOutsideCalendarRange reports whether a ranking was written while open and has yet to close, in a period that
// closeDuePeriods never reaches, such as one that ended before the board was created.
func isOutsideCalendarRange(b *board.Compiled, ranking *board.Ranking, state schema.RankingState) bool {
	p := ranking.Period
	if !state.WrittenWhileOpen || state.ClosedAt != 0 || state.ForceClosed {
		return false
	}
	if p.Kind.Unit == period.Rolling && p.End > b.Closes && p.Start > b.Calendar.PeriodAt(p.Kind, b.Closes-1).Start {
		return false // the board closes before this window becomes the current one
	}
	return min(p.End, b.Closes) <= getCalendarStart(b, p.Kind) || p.Start >= b.Closes
}

// closePeriodsOutsideCalendarRange closes, in order, the periods of the unscheduled rankings that are due.
func (s *Service) closePeriodsOutsideCalendarRange(ctx context.Context, work *PendingWork) error {
	b, duePeriods := work.Board, map[string]period.Period{}
	err := s.forEachDuePage(ctx, work, schema.StageOpen, func(keys []string) error {
		tx, err := b.ReadStates(ctx, keys...)
		if err != nil {
			return err
		}
		for i, key := range keys {
			if ranking := b.ParseRankingKey(key); ranking != nil && ranking.ClosesAt <= work.earlierNow && isOutsideCalendarRange(b, ranking, tx.States[i].Merge()) {
				duePeriods[ranking.Period.ID] = ranking.Period
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, p := range slices.SortedFunc(maps.Values(duePeriods), func(a, b period.Period) int { return cmp.Compare(a.End, b.End) }) {
		if _, err := closePeriodOrScope(ctx, b, p.ID, closeByCalendar); err != nil {
			return err
		}
	}
	return nil
}
