package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// CloseDue does the work that has a deadline and needs no SQL: it expires members, closes periods and idle
// scopes, and fences rankings. It continues after a failure where that is safe, and returns the first error.
func (s *Service) CloseDue(ctx context.Context, work *PendingWork) error {
	b := work.Board
	calendarErr := s.applyCalendar(ctx, work)
	var markerErr error
	scanErr := s.forEachDuePage(ctx, work, schema.StageMarker, func(keys []string) error {
		for _, key := range keys {
			markerErr = cmp.Or(markerErr, advanceMarker(ctx, b, key))
		}
		return nil
	})
	if calendarErr != nil {
		return calendarErr // a ranking that was fenced now could be revised or deleted before its period.closed
	}
	fenceErr := s.forEachDuePage(ctx, work, schema.StageOpen, func(keys []string) error { return fenceDueRankings(ctx, b, keys) })
	return cmp.Or(markerErr, scanErr, fenceErr)
}

// applyCalendar applies a spec change to the due times, expires members, and closes the periods that are due.
func (s *Service) applyCalendar(ctx context.Context, work *PendingWork) error {
	b := work.Board
	if work.needsRescheduling() {
		if err := errors.Join(rescheduleAll(ctx, b), s.initializeActivity(ctx, b)); err != nil {
			return err
		}
		swap := store.Swap{Table: schema.MetaTable, Key: schema.ScheduledVersionKey, Old: work.scheduledVersionRow, New: schema.EncodeScheduledVersion(b.Version)}
		if err := b.CommitSwaps(ctx, 0, swap); err != nil {
			return err
		}
	}
	// Members expire first, so that a period does not close with them in its final ranks.
	if work.hasExpiredMembers {
		if err := expireMembers(ctx, b, work.storeNow); err != nil {
			return err
		}
	}
	if err := s.closePeriodsOutsideCalendarRange(ctx, work); err != nil {
		return err
	}
	return closeDuePeriods(ctx, work)
}

// ArchiveDue does the work that may need SQL: it archives, evicts and deletes rankings. A failure in one
// stage does not stop the next, and it returns the first error.
func (s *Service) ArchiveDue(ctx context.Context, work *PendingWork) (firstErr error) {
	for _, stage := range archiveStages {
		firstErr = cmp.Or(firstErr, s.forEachDuePage(ctx, work, stage, func(keys []string) error {
			return s.advanceLifecycle(ctx, work.Board, keys)
		}))
	}
	return firstErr
}

// forEachDuePage visits the keys in stage that are due, shard by shard and a page at a time.
func (s *Service) forEachDuePage(ctx context.Context, work *PendingWork, stage schema.Stage, visit func(keys []string) error) error {
	for shard := range work.Board.ShardCount() {
		var keys []string
		err := rank.Walk(ctx, work.Board.ShardReader(shard), schema.ScheduleTable, stage.SortKey(), func(row store.Row) error {
			if rowStage, dueAt := schema.DecodeScheduleRow(row.Value); rowStage != stage || !s.isDue(stage, dueAt, work.storeNow) {
				return rank.ErrStop
			}
			if keys = append(keys, string(row.Key)); len(keys) < board.StatesPerPage {
				return nil
			}
			page := keys
			keys = nil
			return visit(page)
		})
		if err == nil && len(keys) > 0 {
			err = visit(keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rescheduleAll recomputes the due time of every state, after a spec change.
func rescheduleAll(ctx context.Context, b *board.Compiled) error {
	for keys, err := range b.StateKeyPages(ctx, "", "") {
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key string) bool { return schema.IsRankingKey(key) && b.ParseRankingKey(key) == nil })
		err = b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
			for i, key := range keys {
				tx.Reschedule(i, b.ParseRankingKey(key))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
