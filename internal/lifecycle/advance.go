package lifecycle

import (
	"context"
	"errors"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/store"
)

// advanceLifecycle applies every due state transition to the rankings in keys.
func (s *Service) advanceLifecycle(ctx context.Context, b *board.Compiled, keys []string) error {
	// A ranking that cannot be archived must not prevent the others from being fenced.
	var stepErr error
	err := b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
		for i, key := range keys {
			ranking := b.ParseRankingKey(key)
			if ranking == nil {
				tx.Delete(i)
			} else if !stepFence(tx, i, ranking, fenceAfterLateWriteWindow) && stepErr == nil {
				if err := s.stepClosedRanking(ctx, tx, i, ranking); !errors.Is(err, store.ErrConflict) {
					stepErr = err
				}
			}
		}
		return nil
	})
	return errors.Join(err, stepErr)
}

// stepClosedRanking selects the next transition of a ranking that stepFence does not handle.
func (s *Service) stepClosedRanking(ctx context.Context, tx *board.StateTx, keyIndex int, ranking *board.Ranking) error {
	b, states := tx.Board, tx.States[keyIndex]
	merged := states.Merge()
	switch {
	case states.AllIn(schema.PhaseAbsent):
		return nil
	case states.AnyIn(schema.PhaseDeleting):
		return s.stepDelete(ctx, tx, keyIndex, ranking)
	case !states.AllIn(schema.PhaseFenced, schema.PhaseArchived, schema.PhaseEvicted):
		// It is being reopened. After a lease's duration, the process that started that is presumed dead.
		if tx.StoreNow < clock.Add(merged.PhaseTime, system.LeaseDuration) {
			return nil
		}
		return s.stepReopen(ctx, tx, keyIndex, ranking, board.LateWriteWindow)
	case merged.EventPending:
		return stepEmitClosedEvent(ctx, tx, keyIndex, ranking, ranking)
	case tx.EarlierNow() >= b.ComputeDeletionTime(ranking, merged):
		setPhase(tx, keyIndex, ranking, schema.PhaseDeleting)
		return nil
	case !s.deps.Archive.IsConfigured():
		tx.Reschedule(keyIndex, ranking)
		return nil
	}
	archive, err := s.deps.Archive.Get(ctx)
	switch {
	case err != nil:
		return err
	case states.AnyIn(schema.PhaseFenced) && !states.AnyIn(schema.PhaseEvicted):
		return stepArchive(ctx, archive, tx, keyIndex, ranking)
	case states.AnyIn(schema.PhaseEvicted) || tx.StoreNow >= b.ComputeEvictionTime(merged):
		return s.stepEvict(ctx, archive, tx, keyIndex, ranking)
	}
	tx.Reschedule(keyIndex, ranking)
	return nil
}

// setPhase moves every shard that is not in phase to it.
func setPhase(tx *board.StateTx, keyIndex int, ranking *board.Ranking, phase schema.Phase) {
	tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
		if state.Phase != phase {
			state.Phase, state.PhaseTime = phase, tx.StoreNow
		}
	})
}

// ArchiveAndEvict moves a ranking out of the store without waiting for the spec's keep, if it has closed and
// this process has SQL.
func (s *Service) ArchiveAndEvict(ctx context.Context, b *board.Compiled, rankingKey string) error {
	keys, ranking := []string{rankingKey}, b.ParseRankingKey(rankingKey)
	if ranking == nil || !s.deps.Archive.IsConfigured() {
		return nil
	}
	if err := FenceRankings(ctx, b, keys, false); err != nil {
		return err
	}
	return b.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
		if !tx.States[0].AllIn(schema.PhaseArchived, schema.PhaseEvicted) {
			return s.stepClosedRanking(ctx, tx, 0, ranking)
		}
		return s.stepEvict(ctx, s.deps.Archive.GetUnverified(), tx, 0, ranking)
	})
}
