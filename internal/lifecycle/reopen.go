package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/store"
)

// Reopen makes a closed ranking writable for holdOpen. Any number of processes may run it concurrently, and
// any of them may finish what another started.
func (s *Service) Reopen(ctx context.Context, b *board.Compiled, ranking *board.Ranking, holdOpen time.Duration) error {
	return b.ApplyUntilStable(ctx, []string{ranking.Key()}, func(tx *board.StateTx) error {
		return s.stepReopen(ctx, tx, 0, ranking, holdOpen)
	})
}

// phaseTransitions maps a shard's phase to its next one.
type phaseTransitions map[schema.Phase]schema.Phase

var (
	startReload  = phaseTransitions{schema.PhaseFenced: schema.PhaseReloaded, schema.PhaseArchived: schema.PhaseReloaded, schema.PhaseEvicted: schema.PhaseReloading}
	finishReload = phaseTransitions{schema.PhaseReloading: schema.PhaseReloaded}
	abortReload  = phaseTransitions{schema.PhaseReloading: schema.PhaseEvicted, schema.PhaseReloaded: schema.PhaseArchived}
	openReloaded = phaseTransitions{schema.PhaseReloaded: schema.PhaseOpen}
)

// stepReopen takes a ranking one phase toward open. No shard opens until all are reloaded.
func (s *Service) stepReopen(ctx context.Context, tx *board.StateTx, keyIndex int, ranking *board.Ranking, holdOpen time.Duration) error {
	b, states := tx.Board, tx.States[keyIndex]
	apply := func(transitions phaseTransitions, phaseTime int64) {
		tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
			if next, ok := transitions[state.Phase]; ok {
				state.Phase, state.PhaseTime, state.Revised, state.Reopened = next, phaseTime, false, true
			}
		})
	}
	switch {
	case states.AnyIn(schema.PhaseDeleting):
		return s.stepDelete(ctx, tx, keyIndex, ranking)
	case states.AnyIn(schema.PhaseEvicted) && !s.deps.Archive.IsConfigured():
		return b.WrapArchiveError(ranking, system.ErrNoArchive)
	case states.AnyIn(schema.PhaseFenced, schema.PhaseArchived, schema.PhaseEvicted):
		apply(startReload, tx.StoreNow)
	case states.AnyIn(schema.PhaseReloading):
		if err := reloadFromArchive(ctx, b, ranking, states); errors.Is(err, store.ErrNotArchived) {
			// SQL has lost the copy, so no retry could finish the reload.
			apply(abortReload, tx.StoreNow)
			_, commitErr := tx.Commit(ctx)
			return cmp.Or(commitErr, err)
		} else if err != nil {
			return err
		}
		apply(finishReload, tx.StoreNow)
	default:
		apply(openReloaded, clock.Add(tx.StoreNow, holdOpen))
	}
	return nil
}

// reloadFromArchive inserts the archive's rows into the shards that are reloading, and those of banned members
// into schema.HiddenEntriesTable. A row that exists was inserted by another process doing the same.
func reloadFromArchive(ctx context.Context, b *board.Compiled, ranking *board.Ranking, states board.ShardStates) error {
	return b.ScanArchivedEntries(ctx, ranking, func(rows []store.StoredRow) error {
		insertsByShard := make([][]store.Group, len(states))
		for _, row := range rows {
			member := string(row.Key)
			insert := store.Swap{Table: &ranking.Table, Key: member, New: row.Value}
			if row.Hidden {
				insert.Table, insert.Key = schema.HiddenEntriesTable, schema.HiddenEntryKey(member, ranking.Key())
			}
			if shard := b.ShardOf(member); states[shard].Phase == schema.PhaseReloading {
				insertsByShard[shard] = append(insertsByShard[shard], store.Group{Swaps: []store.Swap{insert}})
			}
		}
		for shard, state := range states {
			stillReloading := []store.Swap{schema.NewStateCheck(ranking.Key(), state)}
			for inserts := range slices.Chunk(insertsByShard[shard], b.Shards.Store.Capabilities().BatchRows) {
				if err := b.Commit(ctx, shard, store.Batch{Shared: stillReloading, Groups: inserts}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
