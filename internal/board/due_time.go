package board

import (
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// computeDueTime returns the time of the next transition of a ranking in state, under this version's spec.
func (b *Compiled) computeDueTime(ranking *Ranking, state schema.RankingState) int64 {
	switch state.Phase {
	case schema.PhaseOpen:
		if state.ForceClosed {
			return state.PhaseTime
		}
		return max(ranking.ClosesAt, state.PhaseTime)
	case schema.PhaseReloading, schema.PhaseReloaded:
		// By then, the process that was reopening it is presumed dead.
		return clock.Add(state.PhaseTime, system.LeaseDuration)
	case schema.PhaseDeleting:
		return 0
	case schema.PhaseArchived:
		return min(b.ComputeEvictionTime(state), b.ComputeDeletionTime(ranking, state))
	}
	if state.EventPending {
		return 0
	}
	return b.ComputeDeletionTime(ranking, state)
}

// ComputeEvictionTime returns when an archived ranking is evicted. Revision 0 means that the archive's copy
// is newer than the store's entries, which are then evicted at once.
func (b *Compiled) ComputeEvictionTime(state schema.RankingState) int64 {
	if state.Revision == 0 {
		return 0
	}
	return clock.Add(state.PhaseTime, b.KeepInStore)
}

// ComputeDeletionTime returns when a closed ranking is deleted. Unless it was force-closed, that follows the
// current calendar, so a period that a spec change has opened again is not deleted.
func (b *Compiled) ComputeDeletionTime(ranking *Ranking, state schema.RankingState) int64 {
	if state.ForceClosed {
		return clock.Add(min(state.ClosedAt, ranking.ClosesAt), b.DeleteAfter)
	}
	return clock.Add(ranking.ClosesAt, b.DeleteAfter)
}

// ComputeMarkerDueTime returns the time of the next transition of the marker with key, in state.
func (b *Compiled) ComputeMarkerDueTime(key string, state schema.RankingState) int64 {
	switch {
	case state.Phase == schema.PhaseOpen:
		return clock.Add(state.PhaseTime, b.ScopeIdleTimeout)
	case state.EventPending:
		return 0
	case !state.ForceClosed || schema.IsScopeKey(key) && b.ScopeIdleTimeout != laureltype.Forever && !state.ClosedManually:
		return clock.Add(state.ClosedAt, b.DeleteAfter)
	}
	return clock.Never // what was closed manually stays closed
}
