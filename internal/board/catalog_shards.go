package board

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/store"
)

const maxConcurrentShards = 16

// ForEachShard calls visit concurrently for the shards of definition, and returns the first error.
func ForEachShard(ctx context.Context, definition *schema.BoardDefinition, visit func(ctx context.Context, shard string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentShards)
	for _, shard := range definition.ShardNames() {
		group.Go(func() error { return visit(ctx, shard) })
	}
	return group.Wait()
}

func (c *Catalog) createShards(ctx context.Context, definition *schema.BoardDefinition, version uint64) error {
	return apierror.BeforeWrite(ForEachShard(ctx, definition, func(ctx context.Context, shard string) error {
		return c.deps.Store.Commit(ctx, shard, &store.Batch{NewVersion: version}, new(store.Reply))
	}))
}

// raiseShardVersions brings a board's shards up to entry.Version. It never creates one: a missing shard has
// been lost, and an empty one in its place would return wrong results.
func (c *Catalog) raiseShardVersions(ctx context.Context, entry *schema.CatalogEntry) error {
	return ForEachShard(ctx, &entry.BoardDefinition, func(ctx context.Context, shard string) error {
		for version := max(entry.Version-1, 1); version < entry.Version; {
			err := c.deps.Store.Commit(ctx, shard, &store.Batch{Version: version, NewVersion: entry.Version}, new(store.Reply))
			mismatch, ok := errors.AsType[*store.VersionError](err)
			if !ok {
				return err
			}
			if version = mismatch.Actual; system.IsShardLost(version) {
				return c.Hooks.RestoreBoard(ctx, entry)
			}
		}
		return nil
	})
}

// DestroyShards removes the shards of definition from the store, whatever their version.
func (c *Catalog) DestroyShards(ctx context.Context, definition *schema.BoardDefinition) error {
	return ForEachShard(ctx, definition, func(ctx context.Context, shard string) error {
		for version := uint64(1); version != 0; {
			err := c.deps.Store.Commit(ctx, shard, &store.Batch{Version: version, Destroy: true}, new(store.Reply))
			mismatch, ok := errors.AsType[*store.VersionError](err)
			if !ok {
				return err
			}
			version = mismatch.Actual
		}
		return nil
	})
}
