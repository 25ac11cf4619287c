package mirror

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/laurel/laurel/store"
)

// Commit implements store.Store. If the batch's queries refer only to mirrored tables, it sends the batch
// without them and serves them from memory after the write.
func (s *Store) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	s.commitMu.RLock()
	defer s.commitMu.RUnlock()
	if s.ctx.Err() != nil {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, errClosed)
	}
	sent := batch
	if batch.NewVersion == 0 {
		if follower := s.routeQueries(shard, batch.Version, batch.Queries, false); follower != nil && !follower.failing.Load() {
			sent = new(*batch)
			sent.Queries = nil
		}
	}
	err := s.inner.Commit(ctx, shard, sent, reply)

	follower, upToDate, finishedAt := s.findShard(shard), false, s.now()
	switch {
	case follower == nil:
	case err == nil && batch.Destroy:
		s.dropShard(follower, errShardDestroyed)
	default:
		upToDate = err == nil && follower.applyOwnCommit(batch, reply)
		if !upToDate {
			storeMax(&follower.unappliedCommitAt, finishedAt)
			upToDate = err == nil && sent != batch && follower.waitForSync(ctx, finishedAt)
		}
	}
	if err != nil || sent == batch {
		return err
	}
	if upToDate {
		if _, answered := follower.answerQueries(anyVersion, batch.Queries, reply); answered {
			s.localCommits.Add(1)
			return nil
		}
	}
	return s.readAfterCommit(ctx, finishedAt, shard, batch, reply)
}

// readAfterCommit runs the queries of a committed batch on the inner store.
func (s *Store) readAfterCommit(ctx context.Context, finishedAt monotonicTime, shard string, batch *store.Batch, reply *store.Reply) (err error) {
	const maxAttempts = 4
	applied, before, after := slices.Clone(reply.Applied), reply.Before, reply.After
	request := store.Request{Version: batch.Version, Queries: batch.Queries}
	for range maxAttempts {
		if err = s.readWithRemainingTimeout(ctx, finishedAt, shard, &request, reply); err == nil {
			reply.Applied, reply.Before, reply.After = applied, before, after
			return nil
		}
		versionErr, ok := errors.AsType[*store.VersionError](err)
		if !ok || versionErr.Actual == 0 {
			break
		}
		request.Version = versionErr.Actual
	}
	// Do not wrap err, because it would imply that nothing was written.
	return fmt.Errorf("%w: reading after the commit: %s", store.ErrOutcomeUnknown, err.Error())
}

// applyOwnCommit tries to advance the follower to a commit of this process without a fetch, and reports
// whether it succeeded.
func (f *shardFollower) applyOwnCommit(batch *store.Batch, reply *store.Reply) bool {
	if reply.After == (store.Position{}) || batch.NewVersion != 0 {
		return false
	}
	if f.applyIfNext(batch, reply) {
		return true
	}
	// The preceding log entry may be a concurrent commit of this process, so let it apply its reply first.
	runtime.Gosched()
	return f.applyIfNext(batch, reply)
}

// applyIfNext applies batch if it is the next entry of the log, and reports whether the follower now includes
// it.
func (f *shardFollower) applyIfNext(batch *store.Batch, reply *store.Reply) bool {
	f.mu.Lock()
	var invalidTables []*mirroredTable
	if f.position == reply.Before && f.position != reply.After {
		f.changeBuffer = appendChanges(f.changeBuffer, batch, reply.Applied)
		invalidTables = f.applyChanges(f.changeBuffer)
		f.advancePosition(reply.After, reply.After.Mark)
		clear(f.changeBuffer)
		f.changeBuffer = f.changeBuffer[:0]
	}
	reached := f.hasVisited(reply.After)
	f.mu.Unlock()
	f.mirror.enforceBudget(invalidTables)
	return reached
}

// appendChanges appends the changes that batch wrote to the log. They alias the memory of batch.
func appendChanges(changes []store.Change, batch *store.Batch, applied []bool) []store.Change {
	appendSwaps := func(swaps []store.Swap) {
		for i := range swaps {
			if swap := &swaps[i]; swap.IsWrite() {
				key := unsafe.Slice(unsafe.StringData(swap.Key), len(swap.Key))
				changes = append(changes, store.Change{Table: swap.Table.Name, Key: key, Value: swap.New})
			}
		}
	}
	appendSwaps(batch.Shared)
	for _, table := range batch.Drops {
		changes = append(changes, store.Change{Table: table.Name})
	}
	for i := range batch.Groups {
		if applied[i] {
			appendSwaps(batch.Groups[i].Swaps)
		}
	}
	return changes
}
