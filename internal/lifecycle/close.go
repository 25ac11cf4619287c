package lifecycle

import (
	"context"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// Close closes what view specifies, now and permanently: a period in every scope, a scope in every period,
// or with both that one ranking. A view that specifies neither closes the current period.
func (s *Service) Close(ctx context.Context, view *board.View) (report laureltype.CloseReport, err error) {
	err = view.Handle.Run(ctx, func(b *board.Compiled) error {
		ranking, err := view.Resolve(b)
		if err != nil {
			return err
		}
		if err := b.CheckUnlocked(); err != nil {
			return err
		}
		report = laureltype.CloseReport{Board: b.Name, Period: ranking.Period.ID, Scope: ranking.Scope}
		var closedKeys []string
		switch {
		case ranking.Scope == "":
			closedKeys, err = closePeriodOrScope(ctx, b, ranking.Period.ID, closeManually)
		case !view.SpecifiesPeriod():
			report.Period = ""
			closedKeys, err = closePeriodOrScope(ctx, b, ranking.ScopeKey(), closeManually)
		default:
			closedKeys, err = []string{ranking.Key()}, closeRanking(ctx, b, ranking)
		}
		if err != nil {
			return err
		}
		if err := b.WaitForAllDurable(ctx); err != nil {
			return err
		}
		for keys := range slices.Chunk(closedKeys, board.StatesPerPage) {
			rankings, err := b.DescribeNonEmptyRankings(ctx, keys)
			if err != nil {
				return apierror.AfterPartialWrite(err)
			}
			report.Rankings += len(rankings)
		}
		report.Archived = s.tryArchive(ctx, b, closedKeys)
		return nil
	})
	return report, err
}

// tryArchive archives rankings that have just been fenced, and reports whether it archived all. ArchiveDue retries the rest.
func (s *Service) tryArchive(ctx context.Context, b *board.Compiled, keys []string) bool {
	if !s.deps.Archive.IsConfigured() {
		return false
	}
	for page := range slices.Chunk(keys, board.StatesPerPage) {
		var tx *board.StateTx
		err := s.advanceLifecycle(ctx, b, page)
		if err == nil {
			tx, err = b.ReadStates(ctx, page...)
		}
		if err != nil {
			s.deps.Logger.Warn("a closed ranking is not archived yet", "board", b.Name, "error", err)
			return false
		}
		for _, states := range tx.States {
			if !states.AllIn(schema.PhaseArchived, schema.PhaseEvicted, schema.PhaseAbsent) {
				return false
			}
		}
	}
	return true
}

// closeRanking manually closes one ranking, which gets a period.closed event of its own.
func closeRanking(ctx context.Context, b *board.Compiled, ranking *board.Ranking) error {
	keys := []string{ranking.Key()}
	err := b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
		if !stepForceClose(tx, 0, ranking, true) {
			stepFence(tx, 0, ranking, fenceImmediately)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error { return stepEmitClosedEvent(ctx, tx, 0, ranking, ranking) })
}

// stepForceClose closes a ranking regardless of the calendar, and reports whether that changed its state.
func stepForceClose(tx *board.StateTx, keyIndex int, ranking *board.Ranking, manually bool) (changed bool) {
	tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
		if !state.ForceClosed {
			changed = true
			state.Phase, state.ForceClosed = max(state.Phase, schema.PhaseOpen), true
			state.EventPending = manually && state.ClosedAt == 0
		}
		if manually && !state.ClosedManually {
			changed, state.ClosedManually = true, true
		}
	})
	return changed
}
