package lifecycle

import (
	"context"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// stepDelete continues the deletion of a ranking that is in schema.PhaseDeleting in some shard.
func (s *Service) stepDelete(ctx context.Context, tx *board.StateTx, keyIndex int, ranking *board.Ranking) error {
	states := tx.States[keyIndex]
	// A shard that is absent or open has already finished the deletion.
	if !states.AllIn(schema.PhaseDeleting, schema.PhaseAbsent, schema.PhaseOpen) {
		tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
			if !state.IsWritable() {
				state.Phase = schema.PhaseDeleting
			}
		})
		return nil
	}
	if err := s.deleteDependentRows(ctx, tx.Board, ranking); err != nil {
		return err
	}
	tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
		if state.Phase == schema.PhaseDeleting {
			*state = schema.RankingState{ClosedManually: states.Merge().ClosedManually}
		}
	})
	return nil
}

// deleteDependentRows deletes what belongs to a ranking outside its table: its copy in the archive, its league
// groups, and the entries that bans hide.
func (s *Service) deleteDependentRows(ctx context.Context, b *board.Compiled, ranking *board.Ranking) error {
	archive, err := s.deps.Archive.GetIfUsed(ctx)
	if archive != nil {
		err = archive.Delete(ctx, b.ArchiveID(ranking))
	}
	if err == nil && ranking.IsAssignments() {
		err = deleteLeagueGroups(ctx, b, ranking.Period.ID)
	}
	if err == nil && b.Definition.HasBans {
		err = deleteHiddenEntries(ctx, b, ranking)
	}
	return err
}

// deleteLeagueGroups deletes a period's rows of schema.LeagueGroupsTable. Each division's OpenGroup is deleted
// last, because it says which promotion results may exist.
func deleteLeagueGroups(ctx context.Context, b *board.Compiled, periodID string) error {
	openGroupKeys := make([]string, laureltype.MaxDivisions)
	for division := range openGroupKeys {
		openGroupKeys[division] = schema.OpenGroupKey(periodID, division)
	}
	rows, err := b.GetRows(ctx, 0, schema.LeagueGroupsTable, openGroupKeys...)
	if err != nil {
		return err
	}
	var keys []string
	for division, row := range rows {
		if row == nil {
			continue
		}
		for groupIndex := range schema.DecodeOpenGroup(row).Index + 1 {
			keys = append(keys, schema.PromotionResultKey(periodID, schema.NewGroupID(division, groupIndex)))
		}
		keys = append(keys, openGroupKeys[division])
	}
	return b.DeleteRows(ctx, 0, schema.LeagueGroupsTable, keys...)
}

// deleteHiddenEntries deletes the entries of a ranking that lifting a ban would restore.
func deleteHiddenEntries(ctx context.Context, b *board.Compiled, ranking *board.Ranking) error {
	for shard := range b.ShardCount() {
		for bans, err := range b.ScanTable(ctx, shard, schema.BansTable) {
			if err != nil {
				return err
			}
			keys := make([]string, len(bans))
			for i, ban := range bans {
				keys[i] = schema.HiddenEntryKey(string(ban.Key), ranking.Key())
			}
			if err := b.DeleteRows(ctx, shard, schema.HiddenEntriesTable, keys...); err != nil {
				return err
			}
		}
	}
	return nil
}
