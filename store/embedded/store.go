// Package embedded implements [store.Store] on a local data directory, which one process opens at a time.
//
// Pebble stores every row on disk. An ordered table is also loaded into an in-memory index while it is in
// use; a plain table never is.
//
// A commit becomes visible only after it has been synced:
//
//  1. It acquires the shard's commit lock, and compares the batch's swaps to build a commitPlan.
//  2. It pins a Pebble snapshot for readers, because Pebble exposes a write before syncing it.
//  3. It writes and syncs one Pebble batch. Reads continue meanwhile.
//  4. It blocks readers briefly to unpin the snapshot, update the indexes and append to the change log.
//
// After a disk failure, the store rejects commits and continues to serve reads (see errorCapturingFS) until
// the disk is writable again (see runRecovery). Open distinguishes corruption from a crash by means of sync
// records; see syncRecordFile.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/store"
)

// ErrLocked means that the data directory is already open, in this process or another.
var ErrLocked = errors.New("the data directory is already open")

var errClosed = fmt.Errorf("%w: the embedded store is closed", store.ErrUnavailable)

// Store is a [store.Store] backed by a data directory.
type Store struct {
	clock         func() time.Time
	fs            vfs.FS
	dataDirectory string

	directoryLock io.Closer
	cache         *blockCache
	// reopenDatabase replaces disk and db while it holds closeMu and every shard's mu. db is nil if that failed.
	disk *errorCapturingFS
	db   *pebble.DB
	// reportedDisk is disk as of the last completed open, for callers that hold no lock.
	reportedDisk atomic.Pointer[errorCapturingFS]
	// recoveryInterval is the delay before each attempt to recover from a disk failure.
	recoveryInterval time.Duration

	memory indexMemory
	scrub  scrubState
	// activeLoads is the number of index loads and filter builds in progress.
	activeLoads atomic.Int64

	shards      sync.Map // shard name to *shardState
	lastShardID atomic.Uint64
	changeLog   changeLog

	// closeMu is read-locked by the operations that use db without holding a shard's lock, so that Close
	// waits for them.
	closeMu sync.RWMutex
	closed  atomic.Bool
	// lifetime is canceled when Close starts, so that background tasks do not delay it.
	lifetime       context.Context
	cancelLifetime context.CancelFunc

	// activeCheckpoint is non-nil during Checkpoint, which closes the channel when it returns.
	activeCheckpoint atomic.Pointer[chan struct{}]
	evictionTimer    *time.Timer
}

var (
	_ store.Store               = (*Store)(nil)
	_ store.DiskErrorReporter   = (*Store)(nil)
	_ store.Scrubber            = (*Store)(nil)
	_ store.IndexMemoryReporter = (*Store)(nil)
)

// Option configures [Open].
type Option func(*Store)

// WithClock sets the clock that replies report. The default is [time.Now].
func WithClock(now func() time.Time) Option { return func(s *Store) { s.clock = now } }

// WithFS sets the file system that holds the data directory. The default is the operating system's.
func WithFS(fs vfs.FS) Option { return func(s *Store) { s.fs = fs } }

// Open opens the store in the data directory dir, creating both if necessary.
func Open(dir string, options ...Option) (*Store, error) {
	if dir == "" {
		return nil, errors.New("open store: the data directory path is empty")
	}
	s := &Store{clock: time.Now, fs: vfs.Default, dataDirectory: dir, recoveryInterval: time.Second}
	s.memory.limitBytes, s.scrub.lock = DetectMemoryLimit(), semaphore.NewWeighted(1)
	for _, option := range options {
		option(s)
	}
	if err := s.openDataDirectory(dir); err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, errors.Join(err, s.releaseResources()))
	}
	s.reportedDisk.Store(s.disk)
	s.lifetime, s.cancelLifetime = context.WithCancel(context.Background())
	go s.runRecovery()
	s.evictionTimer = time.AfterFunc(sweepInterval, s.evictIdleTables)
	return s, nil
}

// Capabilities implements [store.Store].
func (s *Store) Capabilities() store.Capabilities {
	return store.Capabilities{MaxConcurrentBatches: 1, BatchRows: 4096}
}

// DiskError implements [store.DiskErrorReporter].
func (s *Store) DiskError() error { return s.reportedDisk.Load().err() }

// Close implements [store.Store]. It is idempotent.
func (s *Store) Close() error {
	s.cancelLifetime()
	s.closeMu.Lock()
	defer s.closeMu.Unlock()
	if s.closed.Swap(true) {
		return nil
	}
	s.evictionTimer.Stop()
	var err error
	for _, value := range s.shards.Range {
		sh := value.(*shardState)
		sh.mu.Lock()
		err = errors.Join(err, sh.unpinSnapshot())
		s.removeShard(sh)
		sh.mu.Unlock()
	}
	return errors.Join(err, s.releaseResources())
}

// releaseResources releases the resources that openDataDirectory has acquired, even if it failed partway.
func (s *Store) releaseResources() error {
	err := s.closeDatabase()
	if s.cache != nil {
		s.cache.Unref()
	}
	if s.directoryLock != nil {
		err = errors.Join(err, s.directoryLock.Close())
	}
	return err
}

// closeDatabase closes Pebble and the sync records, if they are open.
func (s *Store) closeDatabase() error {
	var err error
	if s.db != nil {
		s.disk.close()
		err, s.db = s.db.Close(), nil
	}
	if s.disk != nil && s.disk.syncRecords != nil {
		err, s.disk.syncRecords = errors.Join(err, s.disk.syncRecords.file.Close()), nil
	}
	return err
}

// beginOperation prevents the store from closing until endOperation is called. It returns errClosed if the
// store is already closed.
func (s *Store) beginOperation() error {
	s.closeMu.RLock()
	if s.closed.Load() {
		s.endOperation()
		return errClosed
	}
	return nil
}

func (s *Store) endOperation() { s.closeMu.RUnlock() }

// wrapUnavailable wraps cause in store.ErrUnavailable, adding the remedy if cause is a corruption error.
func wrapUnavailable(cause error) error {
	if pebble.IsCorruptionError(cause) && !errors.Is(cause, errCorrupt) {
		cause = wrapCorruption(cause)
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, cause)
}
