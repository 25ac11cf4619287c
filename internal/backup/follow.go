package backup

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/store"
)

// FollowShards replicates the shards that listShards returns, until ctx ends or SQL fails. It polls each shard twice
// a second, or as often as the shard count allows, and runs a goroutine for each shard with active writes. An
// error that affects one shard, such as a Cluster node that is down, is passed to reportResult and does not
// stop the others.
func (r *Replicator) FollowShards(ctx context.Context, listShards func(context.Context) ([]Shard, error), reportResult func(shard string, err error)) error {
	group, ctx := errgroup.WithContext(ctx)
	startSlots := semaphore.NewWeighted(maxConcurrentShards)
	group.Go(func() error {
		for {
			shards, err := listShards(ctx)
			if err != nil {
				return err
			}
			r.removeUnlistedFollowers(shards)
			for i, shard := range shards {
				if i%100 == 99 {
					wait.SleepContext(ctx, 20*time.Millisecond)
				}
				f := r.getFollower(shard.Name)
				if f.active.Load() || !r.needsReplication(ctx, f, shard.Name) {
					continue
				}
				f.lagging.Store(true)
				if err := startSlots.Acquire(ctx, 1); err != nil {
					return err
				}
				f.active.Store(true)
				group.Go(func() error {
					defer f.active.Store(false)
					// A slow first iteration, such as a full scan, delays other shards by at most
					// saveInterval.
					release := sync.OnceFunc(func() { startSlots.Release(1) })
					defer time.AfterFunc(saveInterval, release).Stop()
					return r.followUntilIdle(ctx, f, shard, release, reportResult)
				})
			}
			if !wait.SleepContext(ctx, saveInterval) {
				return nil
			}
		}
	})
	return group.Wait()
}

// removeUnlistedFollowers removes the inactive followers that are not in shards, such as those of deleted
// boards.
func (r *Replicator) removeUnlistedFollowers(shards []Shard) {
	listed := make(map[string]bool, len(shards))
	for _, shard := range shards {
		listed[shard.Name] = true
	}
	for name, f := range r.followers.Range {
		if !listed[name.(string)] && !f.(*shardFollower).active.Load() {
			r.followers.Delete(name)
		}
	}
}

// needsReplication reports whether shard may have unsaved changes. It returns false if another goroutine holds
// f.writerLock.
func (r *Replicator) needsReplication(ctx context.Context, f *shardFollower, shard string) bool {
	if !f.writerLock.TryAcquire(1) {
		return false
	}
	defer f.writerLock.Release(1)
	start := time.Now()
	head, err := r.tailLog(ctx, shard, store.Position{})
	if errors.Is(err, errShardNotServing) || err == nil && f.writer != nil && head.End == f.writer.saved.Position {
		f.savedUpTo.Store(start.UnixNano())
		f.lagging.Store(false)
		return false
	}
	return true
}

// followUntilIdle replicates shard until it has had no changes for idleTimeout. It calls afterStep after each
// iteration, and returns an error only if SQL is unreachable.
func (r *Replicator) followUntilIdle(ctx context.Context, f *shardFollower, shard Shard, afterStep func(), reportResult func(string, error)) error {
	for lastBusyAt := (time.Time{}); ; {
		busy, err := r.replicateShard(ctx, shard, saveWhenDue)
		afterStep()
		interval := readInterval
		if err != nil {
			if _, sqlErr := r.Backups.Chains(ctx, shard.Name); sqlErr != nil {
				return err
			}
			interval = saveInterval
		}
		if reportResult(shard.Name, err); busy || err != nil {
			lastBusyAt = time.Now()
		} else if time.Since(lastBusyAt) > idleTimeout {
			f.lagging.Store(false)
			return nil
		}
		if !wait.SleepContext(ctx, interval) {
			return nil
		}
	}
}
