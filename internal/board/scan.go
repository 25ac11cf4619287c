package board

import (
	"context"
	"slices"

	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// ScanEntries visits the entries of ranking in no order, from the store or the archive. An entry may be visited twice.
func (b *Compiled) ScanEntries(ctx context.Context, ranking *Ranking, visit func([]store.StoredRow) error) error {
	before, err := b.ReadShardStates(ctx, ranking.Key())
	switch {
	case err != nil || before.AnyIn(schema.PhaseDeleting):
		return err
	case before.AnyIn(schema.PhaseEvicted, schema.PhaseReloading):
		return b.ScanArchivedEntries(ctx, ranking, visit)
	}
	for shard := range b.ShardCount() {
		for rows, err := range b.ScanTable(ctx, shard, &ranking.Table) {
			if err != nil {
				return err
			}
			storedRows := make([]store.StoredRow, len(rows))
			for i, row := range rows {
				storedRows[i].Row = row
			}
			if err := visit(storedRows); err != nil {
				return err
			}
		}
	}
	after, err := b.ReadShardStates(ctx, ranking.Key())
	if err == nil && mayHaveBeenEvicted(before, after) {
		return laureltype.ErrBusy.Errorf("period %s of board %q moved to the archive while it was being read; retry the request", ranking.Period.ID, b.Name)
	}
	return err
}

// mayHaveBeenEvicted reports whether a ranking can have been evicted between two reads of its states, even if
// it has been reloaded since.
func mayHaveBeenEvicted(before, after ShardStates) bool {
	if slices.ContainsFunc(after, schema.RankingState.IsEvicted) {
		return true
	}
	if slices.Equal(before, after) {
		return false // shards can rest in different phases, such as after a crash
	}
	wasInStore := before.AnyIn(schema.PhaseOpen, schema.PhaseFenced, schema.PhaseArchived)
	wasFenced := before.AnyIn(schema.PhaseFenced, schema.PhaseArchived) || before.Merge().Revision != after.Merge().Revision
	return wasInStore && wasFenced && after.AnyIn(schema.PhaseAbsent, schema.PhaseOpen, schema.PhaseReloaded)
}

// ScanArchivedEntries visits the entries in the archive's copy of ranking, hidden ones included.
func (b *Compiled) ScanArchivedEntries(ctx context.Context, ranking *Ranking, visit func([]store.StoredRow) error) error {
	archive, err := b.catalog.deps.Archive.Get(ctx)
	if err != nil {
		return b.WrapArchiveError(ranking, err)
	}
	for rows, err := range archive.Rows(ctx, b.ArchiveID(ranking)) {
		if err != nil {
			return b.WrapArchiveError(ranking, err)
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}
