package lifecycle

import (
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
)

// closeReason is why a period or a scope is being closed.
type closeReason int

const (
	closeByCalendar closeReason = iota
	closeManually
	// closeIfIdle closes a scope only if it is still idle when its marker is fenced.
	closeIfIdle
)

// closePeriodOrScope closes the period or the scope with markerKey, and returns the keys of its rankings.
// Calling it again finishes an interrupted call.
func closePeriodOrScope(ctx context.Context, b *board.Compiled, markerKey string, reason closeReason) (rankingKeys []string, err error) {
	fenced, forceClosed, err := fenceMarker(ctx, b, markerKey, reason)
	if err != nil || !fenced {
		return nil, err
	}
	if schema.IsScopeKey(markerKey) {
		rankingKeys, err = listRankingsOfScope(ctx, b, markerKey)
	} else {
		rankingKeys, err = listRankingsOfPeriod(ctx, b, markerKey)
	}
	if err != nil {
		return nil, err
	}
	for page := range slices.Chunk(rankingKeys, board.StatesPerPage) {
		// With the marker in the transaction, stepFence sees that the period's event is still pending.
		if err := FenceRankings(ctx, b, append([]string{markerKey}, page...), forceClosed); err != nil {
			return nil, err
		}
	}
	return rankingKeys, b.ApplyUntilStable(ctx, []string{markerKey}, func(tx *board.StateTx) error {
		closedAt := min(tx.States[0].Merge().ClosedAt, b.Now())
		return stepEmitClosedEvent(ctx, tx, 0, nil, selectEventSubject(b, markerKey, rankingKeys, closedAt))
	})
}

// fenceMarker fences a marker in every shard. It reports whether the marker is now fenced, and whether its
// rankings close regardless of the calendar.
func fenceMarker(ctx context.Context, b *board.Compiled, markerKey string, reason closeReason) (fenced, forceClosed bool, err error) {
	err = b.ApplyUntilStable(ctx, []string{markerKey}, func(tx *board.StateTx) error {
		merged := tx.States[0].Merge()
		if fenced = reason != closeIfIdle || tx.States[0].AnyIn(schema.PhaseFenced) || isScopeIdle(tx, merged); !fenced {
			return nil
		}
		forceClosed = merged.ForceClosed || reason == closeManually || schema.IsScopeKey(markerKey)
		tx.Update(0, nil, func(marker *schema.RankingState) {
			if marker.Phase != schema.PhaseFenced {
				marker.Phase, marker.ClosedAt, marker.PhaseTime, marker.EventPending = schema.PhaseFenced, tx.StoreNow, merged.PhaseTime, true
			}
			marker.ForceClosed, marker.ClosedManually = forceClosed, merged.ClosedManually || reason == closeManually
		})
		return nil
	})
	return fenced, forceClosed, err
}

func isScopeIdle(tx *board.StateTx, marker schema.RankingState) bool {
	return marker.PhaseTime != 0 && tx.EarlierNow() >= clock.Add(marker.PhaseTime, tx.Board.ScopeIdleTimeout)
}

func listRankingsOfPeriod(ctx context.Context, b *board.Compiled, periodID string) (rankingKeys []string, err error) {
	for keys, err := range b.StateKeyPages(ctx, schema.RankingKey(periodID, ""), "") {
		if err != nil {
			return nil, err
		}
		rankingKeys = append(rankingKeys, keys...)
	}
	return rankingKeys, nil
}

// listRankingsOfScope seeks from each period to the next, skipping the period's other scopes.
func listRankingsOfScope(ctx context.Context, b *board.Compiled, scopeKey string) (rankingKeys []string, err error) {
	for start := schema.FirstPeriodKey; ; {
		keys, err := b.ReadStateKeys(ctx, start, 1)
		if err != nil || len(keys) == 0 {
			return rankingKeys, err
		}
		firstOfPeriod := b.ParseRankingKey(keys[0])
		if firstOfPeriod == nil {
			start = keys[0] + "\x00"
			continue
		}
		candidate := firstOfPeriod.Period.ID + scopeKey
		if keys, err = b.ReadStateKeys(ctx, candidate, 1); err != nil {
			return nil, err
		}
		if len(keys) == 1 && keys[0] == candidate {
			rankingKeys = append(rankingKeys, candidate)
		}
		start = schema.RankingKey(firstOfPeriod.Period.ID, "\xff")
	}
}

// selectEventSubject returns the ranking that the period.closed event of a marker describes: a period's
// overall ranking, or a scope's latest of the board's first kind, ignoring rolling windows that had not started.
func selectEventSubject(b *board.Compiled, markerKey string, rankingKeys []string, closedAt int64) *board.Ranking {
	if !schema.IsScopeKey(markerKey) {
		return b.ParseRankingKey(schema.RankingKey(markerKey, ""))
	}
	var latest *board.Ranking
	current := b.Calendar.PeriodAt(b.Kinds[0], closedAt)
	for _, ranking := range b.ParseRankingKeys(rankingKeys) {
		if p := ranking.Period; p.Kind == b.Kinds[0] && p.Start <= current.Start && (latest == nil || p.Start > latest.Period.Start) {
			latest = ranking
		}
	}
	if latest == nil {
		_, scope, _ := schema.SplitRankingKey(markerKey)
		return b.NewRanking(current, scope)
	}
	return latest
}

// advanceMarker closes an idle scope, finishes an interrupted close, or deletes a marker that has expired.
func advanceMarker(ctx context.Context, b *board.Compiled, markerKey string) error {
	tx, err := b.ReadStates(ctx, markerKey)
	if err != nil {
		return err
	}
	switch states, merged := tx.States[0], tx.States[0].Merge(); {
	case !states.AnyIn(schema.PhaseOpen) && !merged.EventPending:
		now := tx.EarlierNow()
		tx.Update(0, nil, func(marker *schema.RankingState) {
			if b.ComputeMarkerDueTime(markerKey, *marker) <= now {
				*marker = schema.RankingState{}
			}
		})
	case states.AnyIn(schema.PhaseFenced) || isScopeIdle(tx, merged):
		_, err = closePeriodOrScope(ctx, b, markerKey, closeIfIdle)
		return err
	default:
		// The scope is active in another shard.
		tx.Update(0, nil, func(marker *schema.RankingState) { marker.PhaseTime = merged.PhaseTime })
	}
	_, err = tx.Commit(ctx)
	return system.IgnoreContention(err)
}
