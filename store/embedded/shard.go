package embedded

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/index"
	"github.com/laurel/laurel/store"
)

// shardState is the in-memory state of a shard.
type shardState struct {
	name string
	id   uint64

	// commitLock is held for the duration of a commit, and guards lastTableID.
	commitLock  *semaphore.Weighted
	lastTableID uint64

	// mu guards the fields below and the tables' rows. It is never held during a sync or a load. A commit
	// holds both commitLock and mu to modify version and tables, so either lock is sufficient to read them.
	mu      sync.RWMutex
	version uint64 // 0 before the shard is created and after it is destroyed
	tables  map[string]*tableState
	// pinnedSnapshot is the database state before the in-flight commit, whose writes Pebble exposes before
	// they are synced.
	pinnedSnapshot *pebble.Snapshot
	log            *shardLog
	// stale means that the database was reopened after a commit with an unknown outcome, so version and tables
	// must be reloaded.
	stale bool
}

// tableState is the in-memory state of a non-empty table. When the last row is deleted, it is removed from
// its shard and never reused.
type tableState struct {
	id       uint64
	rowCount int
	ordered  bool
	// missStreak is the number of consecutive comparisons that found no row.
	missStreak atomic.Uint32
	filter     atomic.Pointer[keyFilter]
	loadMu     sync.Mutex
	index      atomic.Pointer[index.Table] // nil until loaded
	// orderNeeded is set by the first query that needs the table's order.
	orderNeeded atomic.Bool
	// chargedBytes is the table's share of indexMemory.usedBytes. refusedBytes is the size at which its last
	// load was refused, or 0.
	chargedBytes, refusedBytes atomic.Int64
	loadPolicy
}

func newShardState(name string, id uint64) *shardState {
	return &shardState{name: name, id: id, commitLock: semaphore.NewWeighted(1), tables: map[string]*tableState{}}
}

// blockCommits acquires sh.commitLock, without a timeout. The caller must release it.
func (sh *shardState) blockCommits() {
	_ = sh.commitLock.Acquire(context.Background(), 1) // fails only if the context is done
}

// loadCatalog reads the records of the shards that are not in memory or are stale, and of their tables. The
// caller must hold the mu of every registered shard. An id above the highest stored id may have been used
// before. Reusing it is safe, because its keys were deleted together with its record.
func (s *Store) loadCatalog() error {
	shards, err := newPrefixIterator(s.db, catalogID)
	if err != nil {
		return err
	}
	const afterSentinel = "\x00"
	return shards.forEachRow(afterSentinel, func(name, value []byte) error {
		registered, found := s.shards.Load(string(name))
		if found && !registered.(*shardState).stale {
			return nil
		}
		sh := newShardState(string(name), 0)
		if err := parseUvarints(value, &sh.id, &sh.version); err != nil {
			return err
		}
		s.lastShardID.Store(max(s.lastShardID.Load(), sh.id))
		if err := s.loadTableRecords(sh); err != nil {
			s.releaseTables(sh)
			return err
		}
		if !found {
			s.shards.Store(sh.name, sh)
			return nil
		}
		// Readers may be waiting for the stale shard's mu, so it is updated in place.
		stale := registered.(*shardState)
		s.releaseTables(stale)
		s.changeLog.closeShardLog(stale.log)
		stale.version, stale.tables, stale.lastTableID, stale.log, stale.stale = sh.version, sh.tables, sh.lastTableID, nil, false
		return nil
	})
}

func (s *Store) releaseTables(sh *shardState) {
	for _, t := range sh.tables {
		s.setRowCount(t, 0)
	}
}

func (s *Store) loadTableRecords(sh *shardState) error {
	tables, err := newPrefixIterator(s.db, sh.id, catalogID)
	if err != nil {
		return err
	}
	return tables.forEachRow("", func(name, value []byte) error {
		var id, rows, ordered uint64
		if err := parseUvarints(value, &id, &rows, &ordered); err != nil {
			return err
		}
		t := &tableState{id: id, ordered: ordered == 1}
		s.setRowCount(t, int(rows))
		sh.tables[string(name)], sh.lastTableID = t, max(sh.lastTableID, id)
		return nil
	})
}

func (t *tableState) appendRecord(b []byte, rows int) []byte {
	if t.ordered {
		return appendUvarints(b, t.id, uint64(rows), 1)
	}
	return appendUvarints(b, t.id, uint64(rows), 0)
}

func (s *Store) setRowCount(t *tableState, rows int) {
	if !t.ordered {
		s.cache.addPlainRows(rows - t.rowCount)
	} else if rows == 0 {
		s.memory.setCharge(t, 0)
	}
	t.rowCount = rows
}

// readLockShard returns the named shard with its mu read-locked, or an error if it does not exist.
func (s *Store) readLockShard(name string) (*shardState, error) {
	if value, found := s.shards.Load(name); found {
		sh := value.(*shardState)
		sh.mu.RLock()
		if sh.version != 0 {
			return sh, nil
		}
		sh.mu.RUnlock()
	}
	if s.closed.Load() {
		return nil, errClosed
	}
	return nil, &store.VersionError{}
}

// syncedReader returns a reader that sees sh as of its last synced commit. The caller must hold sh.mu.
func (s *Store) syncedReader(sh *shardState) pebble.Reader {
	if sh.pinnedSnapshot != nil {
		return sh.pinnedSnapshot
	}
	if s.db == nil {
		return failedReader{err: s.disk.err()}
	}
	return s.db
}

// failedReader substitutes for a database that could not be reopened. The store calls only NewIter on a reader.
type failedReader struct {
	pebble.Reader
	err error
}

func (r failedReader) NewIter(*pebble.IterOptions) (*pebble.Iterator, error) { return nil, r.err }

func (sh *shardState) unpinSnapshot() error {
	pinned := sh.pinnedSnapshot
	if pinned == nil {
		return nil
	}
	sh.pinnedSnapshot = nil
	return pinned.Close()
}

// removeShard unregisters sh after it is destroyed, after its creation fails, or when the store closes. The
// caller must hold sh.mu.
func (s *Store) removeShard(sh *shardState) {
	s.releaseTables(sh)
	s.changeLog.closeShardLog(sh.log)
	sh.version, sh.tables, sh.log = 0, nil, nil
	s.shards.CompareAndDelete(sh.name, sh)
}

// loadTable builds the index of the ordered table t, unless t is already loaded or has been deleted. The rows
// cannot change meanwhile, because a commit loads a table before writing to it. The caller must have called
// beginOperation, and must not hold sh.mu.
func (s *Store) loadTable(sh *shardState, t *tableState, descriptor *store.Table) error {
	if t.recordUse(); t.index.Load() != nil {
		return nil
	}
	t.loadMu.Lock()
	defer t.loadMu.Unlock()
	sh.mu.RLock()
	if t.index.Load() != nil || t.rowCount == 0 {
		sh.mu.RUnlock()
		return nil
	}
	if err := s.memory.checkFits(t, descriptor.Name, t.refusedBytes.Load()); err != nil {
		sh.mu.RUnlock()
		return wrapUnavailable(err)
	}
	s.activeLoads.Add(1)
	defer s.activeLoads.Add(-1)
	count := t.rowCount
	rows, err := newPrefixIterator(s.syncedReader(sh), sh.id, t.id)
	sh.mu.RUnlock()
	if err != nil {
		return wrapUnavailable(err)
	}
	loaded, err := s.buildIndex(t, descriptor, rows, count)
	sh.mu.RLock()
	defer sh.mu.RUnlock()
	if err != nil {
		s.memory.setCharge(t, 0)
		return wrapUnavailable(fmt.Errorf("load table %q: %w", descriptor.Name, err))
	}
	if t.rowCount == 0 { // dropped during the load
		s.memory.setCharge(t, 0)
	} else {
		s.memory.setCharge(t, int64(loaded.MemoryBytes()))
	}
	t.index.Store(loaded)
	return nil
}

// buildIndex reads the rowCount rows of t into an index and closes rows. It reserves memory before allocating it.
func (s *Store) buildIndex(t *tableState, descriptor *store.Table, rows prefixIterator, rowCount int) (*index.Table, error) {
	const reservationStepBytes = 64 << 10
	requiredBytes := int64(rowCount) * indexBytesPerRow
	if err := s.memory.reserve(t, descriptor.Name, requiredBytes); err != nil {
		return nil, errors.Join(err, rows.iterator.Close())
	}
	builder := index.NewBuilder(*descriptor, rowCount)
	err := rows.forEachRow("", func(key, value []byte) error {
		if len(value) < descriptor.OrderLen {
			return fmt.Errorf("a value is shorter than the OrderLen of %d", descriptor.OrderLen)
		}
		if requiredBytes += int64(len(key) + len(value)); requiredBytes > t.chargedBytes.Load()+reservationStepBytes {
			if err := s.memory.reserve(t, descriptor.Name, requiredBytes); err != nil {
				return err
			}
		}
		builder.Add(key, value)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return builder.Build(), nil
}
