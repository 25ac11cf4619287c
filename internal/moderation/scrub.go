package moderation

import (
	"context"

	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
)

// A store may retain deleted rows in its files or change log. An erasure therefore ends with a scrub, which
// must follow the deletion of its job, because that names the member. The row schema.PendingScrubKey, which
// names no one, bridges the gap, so that another process scrubs if this one dies.

// requestScrub records that a scrub is due, and returns the row that says so.
func (s *Service) requestScrub(ctx context.Context) ([]byte, error) {
	request := []byte(schema.NewID())
	return request, s.deps.SystemShards.Catalog.Put(ctx, schema.MetaTable, schema.PendingScrubKey, request)
}

// resumeScrub runs the scrub that an interrupted erasure left due, if there is one.
func (s *Service) resumeScrub(ctx context.Context) error {
	request, err := s.deps.SystemShards.Catalog.Get(ctx, schema.MetaTable, schema.PendingScrubKey)
	if len(request) == 0 {
		return err
	}
	return system.IgnoreContention(s.deps.Leases.TryRun(ctx, "scrub", func(ctx context.Context) error { return s.scrubStore(ctx, request) }))
}

// scrubStore scrubs every shard. It then deletes request, unless another erasure has replaced it or is in progress.
func (s *Service) scrubStore(ctx context.Context, request []byte) error {
	catalogShard := s.deps.SystemShards.Catalog
	jobCount, err := catalogShard.CountRows(ctx, schema.ErasuresTable)
	if err != nil {
		return err
	}
	if s.deps.Scrubber != nil {
		entries, err := s.deps.Catalog.ReadRawEntries(ctx)
		if err != nil {
			return err
		}
		shardNames := []string{s.deps.SystemShards.Leases.Name}
		for _, shard := range s.deps.SystemShards.Persistent {
			shardNames = append(shardNames, shard.Name)
		}
		for _, entry := range entries {
			shardNames = append(shardNames, entry.ShardNames()...)
		}
		if err := s.deps.Scrubber.Scrub(ctx, shardNames); err != nil {
			return err
		}
	}
	if jobCount == 0 {
		_, err = catalogShard.CompareAndSwap(ctx, schema.MetaTable, schema.PendingScrubKey, request, nil)
	}
	return err
}
