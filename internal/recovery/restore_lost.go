package recovery

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// restoreWaitTimeout is how long a call waits for the restore that it has triggered.
const restoreWaitTimeout = time.Second

// RestoreSystemShards restores the system shards that are missing.
func (s *Service) RestoreSystemShards(ctx context.Context) error {
	return s.startAndWait(ctx, "restore", func(ctx context.Context) error { return s.restoreSystemShards(ctx, backup.RestoreRequest{}) })
}

// RestoreBoard restores the shards of a board that are missing.
func (s *Service) RestoreBoard(ctx context.Context, entry *schema.CatalogEntry) error {
	if !s.HasBackup() {
		return newLostBoardError(entry.Name, "this process has no backup of it")
	}
	return s.startAndWait(ctx, "restore "+entry.ID, func(ctx context.Context) error {
		// A shard is also missing after its board was deleted, and must then stay missing.
		current, err := s.deps.Catalog.ReadRawEntry(ctx, entry.Name)
		if err != nil {
			return err
		}
		if current == nil || current.ID != entry.ID || current.Deleting {
			return laureltype.ErrUnavailable.Errorf("board %q has just been deleted or replaced; retry the request", entry.Name)
		}
		_, err = s.restoreBoardShards(ctx, current, backup.RestoreRequest{})
		return err
	})
}

// startAndWait starts restore as the task called name, unless that is running, and waits briefly for it.
func (s *Service) startAndWait(ctx context.Context, name string, restore func(context.Context) error) error {
	var timeout <-chan time.Time
	if !s.deps.WaitForRestores {
		timeout = time.After(restoreWaitTimeout)
	}
	task, _ := s.deps.Tasks.Start(name, restore, nil)
	select {
	case <-task.Done():
		return task.Err()
	case <-timeout:
		return laureltype.ErrUnavailable.Wrap(system.ErrRestoring)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// restoreSystemShards applies request to each system shard, and creates those that have no backup.
func (s *Service) restoreSystemShards(ctx context.Context, request backup.RestoreRequest) error {
	for _, shard := range s.deps.SystemShards.Persistent {
		request.Shard, request.Version = shard.Name, schema.SystemShardVersion
		request.LookUpTable = func(name string) *store.Table { return schema.FindTable(shard.BackupTables, name) }
		_, err := s.replicator.RestoreShard(ctx, request)
		if errors.Is(err, backup.ErrNoBackup) {
			err = shard.Create(ctx)
		}
		if err != nil {
			return apierror.BeforeWrite(err)
		}
	}
	return nil
}

// restoreBoardShards applies request to each shard of a board, and reports whether this call restored any.
func (s *Service) restoreBoardShards(ctx context.Context, entry *schema.CatalogEntry, request backup.RestoreRequest) (bool, error) {
	b, err := s.deps.Catalog.Compile(entry)
	if err != nil {
		return false, err
	}
	var restoredAny atomic.Bool
	err = board.ForEachShard(ctx, &entry.BoardDefinition, func(ctx context.Context, shard string) error {
		request := request
		request.Shard, request.Version, request.LookUpTable = shard, entry.Version, b.FindTable
		restored, err := s.replicator.RestoreShard(ctx, request)
		if restored {
			restoredAny.Store(true)
		}
		return err
	})
	if errors.Is(err, backup.ErrNoBackup) {
		return false, newLostBoardError(entry.Name, "the backup does not have it")
	}
	if restoredAny.Load() && err == nil {
		s.deps.Logger.Warn("restored a board from the backup", "board", entry.Name)
	}
	return restoredAny.Load(), apierror.BeforeWrite(err)
}

func newLostBoardError(name, reason string) error {
	return laureltype.ErrUnavailable.Errorf("the store has lost data of board %q, and %s; restore it, or delete the board and create it again", name, reason)
}
