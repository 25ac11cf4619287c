package embedded

import (
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	// A table is evicted from memory after it has been unused for more than maxIdleSweeps sweeps.
	sweepInterval = 10 * time.Minute
	maxIdleSweeps = 6

	// One disk lookup costs about as much as loading rowsPerLookup rows.
	rowsPerLookup        = 16
	minLookupsBeforeLoad = 2
)

// loadPolicy holds the usage counters that determine when an ordered table is loaded to serve Get queries,
// and when it is evicted.
type loadPolicy struct {
	diskLookups atomic.Int64
	// idleSweeps is the number of sweeps since the table was last used.
	idleSweeps atomic.Int32
}

func (p *loadPolicy) recordUse() {
	if p.idleSweeps.Load() != 0 {
		p.idleSweeps.Store(0)
	}
}

// recordDiskLookup counts a disk lookup in t, and loads t in the background once the lookups have cost as
// much as a load. The caller must hold sh.mu or sh.commitLock.
func (s *Store) recordDiskLookup(sh *shardState, t *tableState, descriptor *store.Table) {
	if !t.ordered || !descriptor.Ordered || t.diskLookups.Add(1) < int64(minLookupsBeforeLoad+t.rowCount/rowsPerLookup) {
		return
	}
	t.diskLookups.Store(0)
	go func(descriptor store.Table) {
		if s.beginOperation() == nil {
			defer s.endOperation()
			_ = s.loadTable(sh, t, &descriptor) // on failure, disk lookups continue and report their own errors
		}
	}(*descriptor)
}

// evictIdleTables runs one sweep over all shards, and schedules the next.
func (s *Store) evictIdleTables() {
	if s.beginOperation() != nil {
		return
	}
	defer s.endOperation()
	for _, sh := range s.shards.Range {
		sh.(*shardState).evictIdleTables(&s.memory)
	}
	s.evictionTimer.Reset(sweepInterval)
}

func (sh *shardState) evictIdleTables(memory *indexMemory) {
	var idle []*tableState
	sh.mu.RLock()
	for _, t := range sh.tables {
		if t.index.Load() != nil && t.idleSweeps.Add(1) > maxIdleSweeps {
			idle = append(idle, t)
		}
	}
	sh.mu.RUnlock()
	if len(idle) == 0 {
		return
	}
	sh.blockCommits()
	defer sh.commitLock.Release(1)
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for _, t := range idle {
		t.index.Store(nil)
		memory.setCharge(t, 0)
	}
}
