package embedded

import (
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/laurel/laurel/store"
)

// Commit implements [store.Store]. It blocks readers only while it publishes the result. A batch that changes
// nothing needs no sync, because everything that it compared was already synced.
func (s *Store) Commit(ctx context.Context, name string, batch *store.Batch, reply *store.Reply) error {
	reply.Reset()
	if err := s.beginOperation(); err != nil {
		return err
	}
	defer s.endOperation()
	sh, err := s.acquireCommitLock(ctx, name, batch)
	if err != nil {
		return err
	}
	defer s.releaseCommitLock(sh)
	if err := s.disk.err(); err != nil {
		return wrapUnavailable(err)
	}
	if sh.version != batch.Version {
		return &store.VersionError{Actual: sh.version}
	}
	p := newCommitPlan(s, sh, batch)
	defer p.returnToPool()
	if err := p.evaluateBatch(reply); err != nil {
		return err
	}
	if err := s.loadTablesForQueries(sh, batch.Queries, true); err != nil {
		return err
	}
	hasChanges := p.hasChanges()
	if hasChanges {
		if err := s.writePlan(p); err != nil {
			return err
		}
	}
	needsLoad, err := s.executeQueries(sh, batch.Queries, false, reply)
	if needsLoad {
		err = errors.New("a query describes a plain table as ordered")
	}
	if err != nil && hasChanges {
		return wrapOutcomeUnknown(err)
	}
	return err
}

// wrapOutcomeUnknown deliberately leaves cause out of the error chain, because cause could match an error
// that means that nothing was written.
func wrapOutcomeUnknown(cause error) error {
	return fmt.Errorf("%w: %s", store.ErrOutcomeUnknown, cause.Error())
}

// acquireCommitLock returns the named shard with its commitLock held. If batch creates the shard, it first
// registers the shard at version 0.
func (s *Store) acquireCommitLock(ctx context.Context, name string, batch *store.Batch) (*shardState, error) {
	for ctx.Err() == nil {
		value, found := s.shards.Load(name)
		if !found {
			if batch.Version != 0 || batch.NewVersion == 0 {
				return nil, &store.VersionError{}
			}
			if name == "" {
				return nil, errors.New("the shard name is empty")
			}
			value, _ = s.shards.LoadOrStore(name, newShardState(name, s.lastShardID.Add(1)))
		}
		sh := value.(*shardState)
		if sh.commitLock.Acquire(ctx, 1) != nil {
			break
		}
		if sh.tables == nil { // removed while this call was waiting
			sh.commitLock.Release(1)
			continue
		}
		if sh.version == 0 && batch.NewVersion == 0 {
			sh.commitLock.Release(1)
			return nil, &store.VersionError{}
		}
		return sh, nil
	}
	return nil, wrapUnavailable(ctx.Err())
}

// releaseCommitLock releases sh.commitLock, and removes sh if the commit destroyed it or failed to create it.
func (s *Store) releaseCommitLock(sh *shardState) {
	if sh.version == 0 {
		sh.mu.Lock()
		_ = sh.unpinSnapshot() // closing a snapshot cannot fail
		s.removeShard(sh)
		sh.mu.Unlock()
	}
	sh.commitLock.Release(1)
}

// writePlan makes p durable and then visible. If the disk fails, the shard stays pinned to its snapshot from
// before the commit.
func (s *Store) writePlan(p *commitPlan) error {
	sh := p.shard
	batch := s.db.NewBatch()
	defer batch.Close()
	if err := p.encodeBatch(batch); err != nil {
		return wrapUnavailable(err)
	}
	s.disk.activeCommits.Add(1)
	defer s.disk.activeCommits.Add(-1)
	if err := s.disk.err(); err != nil {
		return wrapUnavailable(err)
	}
	snapshot := s.db.NewSnapshot()
	sh.mu.Lock()
	sh.pinnedSnapshot = snapshot
	sh.mu.Unlock()
	s.scrub.commitCount.Add(1)
	err := s.db.ApplyNoSyncWait(batch, pebble.Sync)
	if err == nil {
		p.prefetchIndexes() // overlaps with the sync
		err = batch.SyncWait()
	}
	if err := errors.Join(err, s.disk.err()); err != nil {
		s.disk.recordFailure(err)
		return wrapOutcomeUnknown(err)
	}
	sh.mu.Lock()
	sh.pinnedSnapshot = nil
	p.publishChanges()
	sh.mu.Unlock()
	_ = snapshot.Close() // closing a snapshot cannot fail
	return nil
}
