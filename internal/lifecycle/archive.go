package lifecycle

import (
	"context"
	"errors"
	"iter"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// getArchivedRevision returns the revision of the archive's copy of a ranking, or 0 if there is none.
func getArchivedRevision(ctx context.Context, archive store.Archive, b *board.Compiled, ranking *board.Ranking) (int64, error) {
	revision, err := archive.Revision(ctx, b.ArchiveID(ranking))
	if errors.Is(err, store.ErrNotArchived) {
		return 0, nil
	}
	return int64(revision), err
}

// stepArchive copies a fenced ranking to SQL. If SQL already has a copy that the store does not know of, the
// store has been rolled back, and the step decides which of the two is newer.
func stepArchive(ctx context.Context, archive store.Archive, tx *board.StateTx, keyIndex int, ranking *board.Ranking) error {
	merged := tx.States[keyIndex].Merge()
	archivedRevision, err := getArchivedRevision(ctx, archive, tx.Board, ranking)
	if err != nil {
		return err
	}
	// A shard's revision is the time of its fence, and the archive's is their sum.
	archivedFenceTime := archivedRevision / int64(tx.Board.ShardCount())
	closedOnlyByCalendar := !merged.ForceClosed && !merged.Revised && !merged.Reopened
	switch {
	case archivedRevision != 0 && archivedRevision != merged.Revision && archivedFenceTime >= ranking.ClosesAt && closedOnlyByCalendar:
		// The period had closed before the rollback, so the copy has everything that the store has, and more.
		tx.Update(keyIndex, ranking, func(state *schema.RankingState) { state.Phase, state.Revision = schema.PhaseArchived, 0 })
	case archivedRevision > merged.Revision:
		fenceWithNewRevision(tx, keyIndex, ranking, archivedFenceTime)
	default:
		if err := copyToArchive(ctx, archive, tx.Board, ranking, merged.Revision); err != nil {
			return err
		}
		setPhase(tx, keyIndex, ranking, schema.PhaseArchived)
	}
	return nil
}

// fenceWithNewRevision gives each shard a revision above minRevision, so that the ranking is archived again.
func fenceWithNewRevision(tx *board.StateTx, keyIndex int, ranking *board.Ranking, minRevision int64) {
	tx.Update(keyIndex, ranking, func(state *schema.RankingState) {
		state.Phase, state.Revision, state.Reopened = schema.PhaseFenced, max(state.Revision, tx.StoreNow, minRevision)+1, true
	})
}

// stepEvict drops a ranking's entries from the store, after checking that SQL still has their copy or a later one.
func (s *Service) stepEvict(ctx context.Context, archive store.Archive, tx *board.StateTx, keyIndex int, ranking *board.Ranking) error {
	b, states := tx.Board, tx.States[keyIndex]
	if states.AllIn(schema.PhaseEvicted) {
		tx.Reschedule(keyIndex, ranking)
		return nil
	}
	switch archivedRevision, err := getArchivedRevision(ctx, archive, b, ranking); {
	case err != nil:
		return err
	case archivedRevision >= max(states.Merge().Revision, 1):
		setPhase(tx, keyIndex, ranking, schema.PhaseEvicted)
	case !states.AnyIn(schema.PhaseEvicted):
		fenceWithNewRevision(tx, keyIndex, ranking, 0)
	case s.deps.Logger.Allow("lost copy " + b.ID + " " + ranking.Key()):
		// This is only logged, because an error would block every ranking that is due after this one.
		s.deps.Logger.Error("SQL has lost its copy of a ranking, part of which has been evicted from the store; restore the database",
			"board", b.Name, "period", ranking.Period.ID, "scope", ranking.Scope)
	}
	return nil
}

// copyToArchive stores a ranking that is fenced at revision in every shard. A concurrent write must first
// change those states, and so makes it fail with store.ErrConflict before anyone can see the copy.
func copyToArchive(ctx context.Context, archive store.Archive, b *board.Compiled, ranking *board.Ranking, revision int64) error {
	bounds := b.DescribePeriod(ranking)
	description := store.ArchivedRanking{
		RankingID: b.ArchiveID(ranking), Board: b.Name, Start: bounds.Start, End: bounds.End, Table: ranking.Table, Revision: uint64(revision),
	}
	return archive.Put(ctx, description, func(yield func([]store.ArchivedRow, error) bool) {
		for rows, err := range readArchivePages(ctx, b, ranking) {
			if !yield(rows, err) || err != nil {
				return
			}
		}
		states, err := b.ReadShardStates(ctx, ranking.Key())
		if err == nil && (!states.AllIn(schema.PhaseFenced, schema.PhaseArchived) || states.Merge().Revision != revision) {
			err = store.ErrConflict
		}
		if err != nil {
			yield(nil, err)
		}
	})
}

// readArchivePages yields a ranking's entries in rank order. A page is valid until the next.
func readArchivePages(ctx context.Context, b *board.Compiled, ranking *board.Ranking) iter.Seq2[[]store.ArchivedRow, error] {
	return func(yield func([]store.ArchivedRow, error) bool) {
		var page []store.ArchivedRow
		var arena store.Reply
		ranks := b.RankStyle.NewCounter(&ranking.Table, 0, 0)
		err := rank.Walk(ctx, b.Shards.Read, &ranking.Table, nil, func(row store.Row) error {
			if len(page) == laureltype.MaxLimit {
				if !yield(page, nil) {
					page = nil
					return rank.ErrStop
				}
				page, arena = page[:0], store.Reply{}
			}
			row = store.Row{Key: arena.CopyBytes(row.Key), Value: arena.CopyBytes(row.Value)}
			page = append(page, newArchivedRow(b, ranking, row, ranks.Next(row.Value)))
			return nil
		})
		if err != nil || len(page) > 0 {
			yield(page, err)
		}
	}
}

func newArchivedRow(b *board.Compiled, ranking *board.Ranking, row store.Row, entryRank int) store.ArchivedRow {
	if ranking.IsAssignments() {
		group, assignedAt := schema.DecodeAssignment(row.Value)
		return store.ArchivedRow{Row: row, Rank: entryRank, Score: laureltype.Int(int64(group)).String(), Time: clock.ToTime(assignedAt)}
	}
	entry := b.DecodeEntry("", row.Value, 0, 0)
	archived := store.ArchivedRow{Row: row, Rank: entryRank, Score: entry.Score.String(), Time: entry.Time, Data: entry.Data}
	if entry.Values != nil {
		archived.Values, _ = entry.Values.MarshalJSON() // it cannot fail for a valid spec's column names
	}
	return archived
}
