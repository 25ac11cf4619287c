package redisstore

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/store"
)

// Scrub delays the removal of commits, because a follower that has not fetched them must reload the whole
// shard.
const (
	// idleScrubDelay exceeds the mirror's poll interval. It applies to a shard without a commit in that time.
	idleScrubDelay = 150 * time.Millisecond
	// busyScrubDelay equals LOG_FRESH_MS in lua/retention.lua.
	busyScrubDelay      = 2 * time.Second
	maxConcurrentScrubs = 64
)

// Scrub implements store.Scrubber. Redis's own snapshot and append-only files are outside its scope.
func (s *Store) Scrub(ctx context.Context, shards []string) error {
	return s.Store.(store.Scrubber).Scrub(ctx, shards)
}

// Scrub implements store.Scrubber.
func (s *remoteStore) Scrub(ctx context.Context, shards []string) error {
	heads := make([]store.Position, len(shards))
	err := forEachShard(ctx, shards, func(ctx context.Context, i int) (err error) {
		heads[i], err = s.readHeadPosition(ctx, shards[i])
		return err
	})
	if err != nil {
		return err
	}
	busyDeadline := time.Now().Add(busyScrubDelay)
	s.sleepUnlessClosed(ctx, idleScrubDelay)
	return forEachShard(ctx, shards, func(ctx context.Context, i int) error {
		head, err := s.readHeadPosition(ctx, shards[i])
		if err != nil {
			return err
		}
		if head != heads[i] {
			s.sleepUnlessClosed(ctx, time.Until(busyDeadline))
		}
		return s.scrubShard(ctx, shards[i], heads[i].Seq)
	})
}

// forEachShard calls visit concurrently with each index of shards, and returns the first error.
func forEachShard(ctx context.Context, shards []string, visit func(ctx context.Context, index int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentScrubs)
	for i := range shards {
		group.Go(func() error { return visit(ctx, i) })
	}
	return group.Wait()
}

// readHeadPosition returns the zero Position for a missing shard.
func (s *remoteStore) readHeadPosition(ctx context.Context, shard string) (store.Position, error) {
	head, err := s.readLogHead(ctx, newShardKeys(s.prefix, shard))
	return head.End, ignoreVersionError(err)
}

// scrubShard removes the commits up to lastSeq from the log of shard, or finishes its interrupted destruction.
func (s *remoteStore) scrubShard(ctx context.Context, shard string, lastSeq uint64) error {
	slot, err := s.slots.acquireSlot(shard)
	if err != nil {
		return err
	}
	defer s.slots.releaseSlot(slot)
	keys, retry := newShardKeys(s.prefix, shard), newRetryState()
	status, reader, err := s.runWriteScript(ctx, slot, retry, scrubScript, keys.writeScriptKeys(), func() []string {
		return []string{formatDecimal(lastSeq)}
	})
	if err != nil {
		return retry.wrapError(err)
	}
	if status == statusDestroying {
		return ignoreVersionError(s.destroyShard(ctx, slot, keys, string(reader.readBytes())))
	}
	return nil
}

func ignoreVersionError(err error) error {
	if _, ok := errors.AsType[*store.VersionError](err); ok {
		return nil
	}
	return err
}
