package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/store"
)

const (
	// immediateSyncTimeout bounds a backup that a request waits for. If it fails, FollowStore catches up.
	immediateSyncTimeout = 2 * time.Second
	finalSyncTimeout     = time.Minute
)

// DescribeSystemShard returns a system shard as package backup needs it.
func DescribeSystemShard(shard *system.Shard) backup.Shard {
	return backup.Shard{Name: shard.Name, ListTables: func(context.Context) ([]*store.Table, error) { return shard.BackupTables, nil }}
}

// DescribeBoardShards returns the shards of a board, by index, as package backup needs them.
func DescribeBoardShards(handle *board.Handle) (shards []backup.Shard) {
	for shard, name := range handle.Load().Shards.Names {
		listTables := func(ctx context.Context) (tables []*store.Table, err error) {
			err = handle.Run(ctx, func(b *board.Compiled) error {
				if !slices.Contains(b.Shards.Names, name) {
					return board.NewNotFoundError(b.Name)
				}
				rankings, err := b.ListRankingsInStore(ctx, shard, schema.StageArchived)
				tables = slices.Clone(schema.BoardTables)
				for _, ranking := range rankings {
					tables = append(tables, &ranking.Table)
				}
				return err
			})
			return tables, err
		}
		shards = append(shards, backup.Shard{Name: name, ListTables: listTables})
	}
	return shards
}

// listAllShards returns the shards of all boards, and then the system shards.
func (s *Service) listAllShards(ctx context.Context) (shards []backup.Shard, err error) {
	if _, err := s.deps.Archive.Get(ctx); err != nil {
		return nil, err
	}
	err = s.deps.Catalog.ForEachBoard(ctx, func(_ string, handle *board.Handle, _ error) {
		if handle != nil {
			shards = append(shards, DescribeBoardShards(handle)...)
		}
	})
	for _, shard := range s.deps.SystemShards.Persistent {
		shards = append(shards, DescribeSystemShard(shard))
	}
	return shards, err
}

// FollowStore backs up every change until ctx ends or it fails. It returns at once if another process is doing so.
func (s *Service) FollowStore(ctx context.Context) error {
	// A process that cannot reach SQL must not take the lease from one that can.
	if _, err := s.deps.Archive.Get(ctx); err != nil {
		return err
	}
	err := s.deps.Leases.TryRun(ctx, "backup", func(ctx context.Context) error {
		return s.replicator.FollowShards(ctx, s.listAllShards, func(shard string, err error) { s.deps.Logger.Report(ctx, "backup of shard "+shard, err) })
	})
	if errors.Is(err, system.ErrLeaseHeld) {
		s.replicator.EnterStandby()
		return nil
	}
	return err
}

// GetLag returns how far the backup is behind. It is 0 unless this process is running FollowStore.
func (s *Service) GetLag() time.Duration {
	if !s.HasBackup() {
		return 0
	}
	return s.replicator.Lag()
}

// SyncAll returns when the backup has every write that was acknowledged before the call.
func (s *Service) SyncAll(ctx context.Context) error {
	if !s.HasBackup() {
		return nil
	}
	shards, err := s.listAllShards(ctx)
	if err == nil {
		err = s.replicator.SyncShards(ctx, shards...)
	}
	return apierror.Convert(err)
}

// SyncBeforeClose is SyncAll for a DB that is closing.
func (s *Service) SyncBeforeClose() error {
	ctx, cancel := context.WithTimeout(context.Background(), finalSyncTimeout)
	defer cancel()
	if err := s.SyncAll(ctx); err != nil {
		return fmt.Errorf("the store has every write, but its backup could not be brought up to date: %w", err)
	}
	return nil
}

// SyncBoard is SyncAll for the shards of one board.
func (s *Service) SyncBoard(ctx context.Context, handle *board.Handle) error {
	if !s.HasBackup() {
		return nil
	}
	return s.replicator.SyncShards(ctx, DescribeBoardShards(handle)...)
}

// SyncCatalog backs up changed, unless it is nil, and then the catalog. It only logs a failure.
func (s *Service) SyncCatalog(ctx context.Context, changed *board.Handle) {
	s.trySync(ctx, "backup of the catalog", changed, s.deps.SystemShards.Catalog)
}

// SyncEvents backs up the event queues, so that the backup has an event there before it loses it from an
// outbox. It only logs a failure, because delivery must continue while SQL is down.
func (s *Service) SyncEvents(ctx context.Context) {
	s.trySync(ctx, "backup of the events", nil, s.deps.SystemShards.Events)
}

// SyncKeys backs up the keys, so that no restore brings back a revoked one. It only logs a failure, because a
// revocation must work while SQL is down.
func (s *Service) SyncKeys(ctx context.Context) {
	s.trySync(ctx, "backup of the keys", nil, s.deps.SystemShards.Keys)
}

// trySync backs up firstBoard, unless it is nil, and then shard. It logs a failure under name.
func (s *Service) trySync(ctx context.Context, name string, firstBoard *board.Handle, shard *system.Shard) {
	if !s.HasBackup() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, immediateSyncTimeout)
	defer cancel()
	_, err := s.deps.Archive.Get(ctx)
	if err == nil && firstBoard != nil {
		err = s.SyncBoard(ctx, firstBoard)
	}
	if err == nil {
		err = s.replicator.SyncShards(ctx, DescribeSystemShard(shard))
	}
	s.deps.Logger.Report(s.deps.Jobs.Context(), name, err)
}

// VisitBackupRows visits the rows in the backup of the shard called shardName. It returns backup.ErrNoBackup if there is none.
func (s *Service) VisitBackupRows(ctx context.Context, shardName string, visit func([]store.Change) error) error {
	return s.replicator.VisitRows(ctx, shardName, visit)
}
