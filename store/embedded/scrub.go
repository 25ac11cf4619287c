package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/wait"
)

const (
	scrubPollInterval = 5 * time.Millisecond
	// maxLoadWait is how long Scrub postpones reopening the database while indexes are being loaded.
	maxLoadWait = 20 * time.Second
)

// scrubState lets calls of Scrub share one pass over the files.
type scrubState struct {
	// commitCount is the number of commits that this process has started to write.
	commitCount atomic.Uint64
	// lock is held during a pass, and guards nextCommit.
	lock *semaphore.Weighted
	// nextCommit is the number, counted from 1, of the first commit that no pass has covered. It is 0 until a pass
	// has covered the commits of earlier processes.
	nextCommit uint64
}

// Scrub implements [store.Scrubber]. It rewrites the whole database, because shards share files, and so also
// removes the rows of destroyed shards. Commits continue, except while Pebble is reopened at the end.
func (s *Store) Scrub(ctx context.Context, shards []string) error {
	lastCommit := s.scrub.commitCount.Load()
	if err := s.scrub.lock.Acquire(ctx, 1); err != nil {
		return wrapUnavailable(err)
	}
	defer s.scrub.lock.Release(1)
	if s.scrub.nextCommit <= lastCommit {
		lastCommit = s.scrub.commitCount.Load()
		if err := s.scrubFiles(ctx); err != nil {
			return wrapUnavailable(fmt.Errorf("remove deleted rows from %s: %w", s.dataDirectory, err))
		}
		s.scrub.nextCommit = lastCommit + 1
	}
	logs := map[*shardLog]bool{}
	for _, name := range shards {
		if sh, err := s.readLockShard(name); err == nil {
			if sh.log != nil {
				logs[sh.log] = true
			}
			sh.mu.RUnlock()
		}
	}
	s.changeLog.discardEntries(logs)
	return nil
}

func (s *Store) scrubFiles(ctx context.Context) error {
	if err := s.rewriteTables(ctx); err != nil {
		return err
	}
	if err := s.replaceJournals(ctx); err != nil {
		return err
	}
	// A checkpoint that started earlier has links to the old files.
	if done := s.activeCheckpoint.Load(); done != nil {
		select {
		case <-*done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// rewriteTables compacts until none of the SSTables that contain the earlier commits remains.
func (s *Store) rewriteTables(ctx context.Context) error {
	if err := s.beginOperation(); err != nil {
		return err
	}
	defer s.endOperation()
	if err := s.checkSpaceForRewrite(); err != nil {
		return err
	}
	// A compaction does not finish after a disk failure, and Close and recovery wait for this operation.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func(failed <-chan struct{}) {
		defer cancel()
		select {
		case <-failed:
		case <-s.lifetime.Done():
		case <-ctx.Done():
		}
	}(s.disk.failed)
	// Wait for the commits in flight, whose snapshots would make a compaction retain deleted rows.
	for _, value := range s.shards.Range {
		commitLock := value.(*shardState).commitLock
		if err := commitLock.Acquire(ctx, 1); err != nil {
			return errors.Join(s.disk.err(), err)
		}
		commitLock.Release(1)
	}
	if err := s.db.Flush(); err != nil {
		return err
	}
	oldTables, err := s.listTables()
	for err == nil && len(oldTables) > 0 {
		var liveTables map[pebble.TableNum]bool
		if err = errors.Join(s.compactAllKeys(ctx), s.disk.err(), ctx.Err()); err == nil {
			liveTables, err = s.listTables()
		}
		maps.DeleteFunc(oldTables, func(table pebble.TableNum, _ bool) bool { return !liveTables[table] })
	}
	return err
}

// checkSpaceForRewrite returns an error if the disk has failed, or if a second copy of the SSTables would fill it.
func (s *Store) checkSpaceForRewrite() error {
	if err := s.disk.err(); err != nil {
		return err
	}
	requiredBytes := uint64(s.db.Metrics().Total().TablesSize) + probeBytes
	if usage, err := s.fs.GetDiskUsage(s.dataDirectory); err == nil && usage.AvailBytes < requiredBytes {
		return fmt.Errorf("the rewrite needs %s of disk space and %s is available; free disk space",
			humanize.IBytes(requiredBytes), humanize.IBytes(usage.AvailBytes))
	}
	return nil
}

func (s *Store) listTables() (map[pebble.TableNum]bool, error) {
	levels, err := s.db.SSTables()
	tables := map[pebble.TableNum]bool{}
	for _, table := range slices.Concat(levels...) {
		tables[table.FileNum] = true
	}
	return tables, err
}

// compactAllKeys compacts every level into the last. Pebble does not rewrite an SSTable that overlaps no other,
// so it first writes the smallest and the largest key, whose range overlaps every SSTable.
func (s *Store) compactAllKeys(ctx context.Context) error {
	batch := s.db.NewBatch()
	defer batch.Close()
	if err := errors.Join(batch.Set(sentinelKey, nil, nil), batch.Set(lastKey, nil, nil)); err != nil {
		return err
	}
	if err := batch.Commit(pebble.Sync); err != nil {
		return err
	}
	return s.db.Compact(ctx, sentinelKey, lastKey, false)
}

// replaceJournals removes the current logs, which Pebble recycles without erasing them, and the manifests, which
// list the first and last key of every former SSTable. Only reopening makes Pebble replace them. It also deletes
// the SSTables that iterators were still using.
func (s *Store) replaceJournals(ctx context.Context) error {
	// Reopening waits for loads, and commits would wait with it.
	for deadline := time.Now().Add(maxLoadWait); s.activeLoads.Load() > 0 && time.Now().Before(deadline); {
		if !wait.SleepContext(ctx, scrubPollInterval) {
			return ctx.Err()
		}
	}
	path := s.fs.PathJoin(s.dataDirectory, databaseDir)
	oldJournals, err := s.fs.List(path)
	if err != nil {
		return err
	}
	oldJournals = slices.DeleteFunc(oldJournals, func(name string) bool { return !isJournal(name) })
	if err := s.reopenDatabase(); err != nil {
		return err
	}
	if err := s.beginOperation(); err != nil {
		return err
	}
	defer s.endOperation()
	if err := s.disk.err(); err != nil {
		return err
	}
	// The first flush after opening writes a new manifest, and makes every earlier log obsolete.
	if err := s.db.Flush(); err != nil {
		return err
	}
	for _, name := range oldJournals {
		if err := s.disk.Remove(s.fs.PathJoin(path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(syncDir(s.fs, path), s.disk.err())
}
