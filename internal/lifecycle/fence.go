package lifecycle

import (
	"cmp"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
)

// fenceMode says whether stepFence respects the time for which a late write keeps a ranking open.
type fenceMode bool

const (
	fenceAfterLateWriteWindow fenceMode = false
	fenceImmediately          fenceMode = true
)

// FenceRankings immediately fences those rankings among keys that have closed. With forceClose, it closes them first.
func FenceRankings(ctx context.Context, b *board.Compiled, keys []string, forceClose bool) error {
	return b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
		for i, key := range keys {
			if ranking := b.ParseRankingKey(key); ranking != nil && (!forceClose || !stepForceClose(tx, i, ranking, false)) {
				stepFence(tx, i, ranking, fenceImmediately)
			}
		}
		return nil
	})
}

// fenceDueRankings fences open rankings that are due, except those that closeUnscheduledPeriods must find open.
func fenceDueRankings(ctx context.Context, b *board.Compiled, keys []string) error {
	return b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
		for i, key := range keys {
			if ranking := b.ParseRankingKey(key); ranking == nil {
				tx.Delete(i)
			} else if !isOutsideCalendarRange(b, ranking, tx.States[i].Merge()) {
				stepFence(tx, i, ranking, fenceAfterLateWriteWindow)
			}
		}
		return nil
	})
}

// stepFence handles a ranking that is open in some shard, and reports whether it is one. It fences the ranking
// if it has closed, and otherwise only reschedules it.
func stepFence(tx *board.StateTx, keyIndex int, ranking *board.Ranking, mode fenceMode) (wasOpen bool) {
	states := tx.States[keyIndex]
	if states.AllIn(schema.PhaseAbsent) || !states.AnyIn(schema.PhaseOpen, schema.PhaseAbsent) ||
		!states.AllIn(schema.PhaseAbsent, schema.PhaseOpen, schema.PhaseFenced) {
		return false
	}
	merged, openUntil := states.Merge(), int64(0)
	for _, state := range states {
		if state.Phase == schema.PhaseOpen {
			openUntil = max(openUntil, state.PhaseTime)
		}
	}
	hasClosed := merged.ForceClosed || tx.EarlierNow() >= ranking.ClosesAt
	if !hasClosed || mode == fenceAfterLateWriteWindow && openUntil > tx.StoreNow {
		tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
			if state.Phase == schema.PhaseOpen {
				state.PhaseTime, state.ForceClosed = openUntil, merged.ForceClosed
			}
		})
		return true
	}
	tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
		if !state.IsWritable() {
			return
		}
		state.Phase, state.PhaseTime = schema.PhaseFenced, tx.StoreNow
		// Using the clock keeps revisions increasing even after the store was rolled back.
		state.Revision = max(state.Revision+1, tx.StoreNow)
		state.ClosedAt = cmp.Or(merged.ClosedAt, min(tx.StoreNow, ranking.ClosesAt))
		state.ForceClosed, state.Revised, state.EventPending = merged.ForceClosed, merged.Revised, merged.EventPending
	})
	// A revision needs no event of its own if a period.closed event is still to come.
	if merged.Revised && states[0].IsWritable() && !ranking.IsAssignments() && !merged.EventPending &&
		(merged.ForceClosed || !dependOnPendingPeriodEvent(tx, ranking)) {
		addRevisedEvent(tx, ranking)
	}
	return true
}

// dependOnPendingPeriodEvent reports whether tx includes the marker of the ranking's period, with its event
// still pending. If so, it makes the commit conditional on that.
func dependOnPendingPeriodEvent(tx *board.StateTx, ranking *board.Ranking) bool {
	markerIndex := slices.Index(tx.Keys, ranking.Period.ID)
	if markerIndex < 0 || !tx.States[markerIndex][0].EventPending {
		return false
	}
	tx.RequireUnchanged(markerIndex)
	return true
}
