package system

import (
	"context"
	"errors"

	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// ErrDataLost is the cause of ErrUnavailable once a store without a backup has been found empty.
var ErrDataLost = errors.New("the store has lost its data, and has no backup; " +
	"rebuild the boards from their source, or run laurel restore --accept-loss to continue with an empty store")

// checkNotLost is called for a shard without a backup that is missing. It returns an error if this process has
// seen the shard before, for as long as the catalog is missing too. Any process that creates the catalog
// thereby accepts the loss for all.
func (s *Shards) checkNotLost(ctx context.Context, missing *Shard) error {
	if !missing.hasExisted.Load() || missing.BackupTables == nil {
		return nil
	}
	if missing != s.Catalog {
		_, err := s.Catalog.Get(ctx, schema.BoardsTable, "-")
		missing.hasExisted.Store(err != nil)
		return err
	}
	if s.deps.Logger.Allow("data loss") {
		s.deps.Logger.Error(ErrDataLost.Error())
	}
	return laureltype.ErrUnavailable.Wrap(ErrDataLost)
}

// AcceptLoss ends ErrDataLost in every process. It does nothing to a store that has its data, or a backup.
func (s *Shards) AcceptLoss(ctx context.Context) error {
	if s.deps.HasBackup || !s.deps.Store.Capabilities().Volatile {
		return nil
	}
	return s.Catalog.Create(ctx)
}
