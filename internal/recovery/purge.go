package recovery

import (
	"context"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// PurgeMember removes every row of member from the backups of shards.
func (s *Service) PurgeMember(ctx context.Context, member string, shards ...backup.Shard) error {
	if !s.HasBackup() {
		return nil
	}
	matches := func(change store.Change) bool { return schema.IsChangeOfMember(change, member) }
	for _, shard := range slices.CompactFunc(shards, func(a, b backup.Shard) bool { return a.Name == b.Name }) {
		// Purges of a shard are serialized: if two rewrote one segment, the later would undo the earlier.
		err := s.deps.Leases.Run(ctx, "purge "+shard.Name, func(ctx context.Context) error { return s.replicator.PurgeRows(ctx, shard, matches) })
		if err != nil {
			return err
		}
	}
	return nil
}

// PurgeDeletedBoards completes the deletion of boards, in the store, the backup and the archive.
func (s *Service) PurgeDeletedBoards(ctx context.Context) error {
	return s.deps.Catalog.DeleteDiscarded(ctx, s.deleteFromSQL)
}

func (s *Service) deleteFromSQL(ctx context.Context, discarded *schema.DiscardedBoard) error {
	archive, err := s.deps.Archive.GetIfUsed(ctx)
	if archive == nil {
		return err
	}
	if s.HasBackup() {
		// A backup of the catalog that still names the board must not outlive the board's own backup.
		if err := s.replicator.SyncShards(ctx, DescribeSystemShard(s.deps.SystemShards.Catalog)); err != nil {
			return err
		}
		if err := board.ForEachShard(ctx, discarded.Definition(), s.replicator.DeleteBackup); err != nil {
			return err
		}
	}
	if err := archive.DeleteBoard(ctx, discarded.ID); err != nil || discarded.Name == "" {
		return err
	}
	// Standings are keyed by name, so a recreated board keeps those that it has flushed.
	var flushedBefore time.Time
	if entry, err := s.deps.Catalog.ReadRawEntry(ctx, discarded.Name); err != nil {
		return err
	} else if entry != nil && entry.ID != discarded.ID {
		if flushedBefore = discarded.DeletedAt; flushedBefore.IsZero() {
			return nil
		}
	}
	return archive.DeleteStandings(ctx, discarded.Name, flushedBefore)
}
