package embedded

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	// indexBytesPerRow is the memory that an index needs for each row, in addition to its key and value.
	indexBytesPerRow = 24
	// A table is large if it needs more than 1% of the memory limit. Large tables are refused at a lower total
	// usage, so that one of them cannot stop the others. The remainder is for requests, sorting and garbage.
	largeTableUsagePercent, smallTableUsagePercent = 60, 75
)

// DetectMemoryLimit returns the bytes that this process may use: the minimum of GOMEMLIMIT, its cgroup's limit and
// the machine's memory.
func DetectMemoryLimit() int64 {
	limit := uint64(debug.SetMemoryLimit(-1))
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil && bytes > 0 {
			limit = min(limit, bytes)
		}
	}
	return int64(limit)
}

// indexMemory accounts for the memory of the loaded indexes.
type indexMemory struct {
	limitBytes int64
	usedBytes  atomic.Int64
}

// setCharge records that t uses tableBytes.
func (m *indexMemory) setCharge(t *tableState, tableBytes int64) {
	if delta := tableBytes - t.chargedBytes.Swap(tableBytes); delta != 0 {
		m.usedBytes.Add(delta)
	}
}

// checkFits returns an error unless t, which is named name, may grow to tableBytes.
func (m *indexMemory) checkFits(t *tableState, name string, tableBytes int64) error {
	onePercent := m.limitBytes / 100
	allowedBytes := onePercent * smallTableUsagePercent
	if tableBytes > onePercent {
		allowedBytes = onePercent * largeTableUsagePercent
	}
	availableBytes := max(allowedBytes-m.usedBytes.Load()+t.chargedBytes.Load(), 0)
	if tableBytes <= availableBytes {
		return nil
	}
	return fmt.Errorf("ranking %q needs more than the %s of memory that is available to it; raise the memory limit of %s (the machine's, the cgroup's or GOMEMLIMIT) and restart, or use Redis",
		name, humanize.IBytes(uint64(availableBytes)), humanize.IBytes(uint64(m.limitBytes)))
}

// reserve charges tableBytes to t during a load. It records a refusal, so that the next load fails without reading.
func (m *indexMemory) reserve(t *tableState, name string, tableBytes int64) error {
	if err := m.checkFits(t, name, tableBytes); err != nil {
		t.refusedBytes.Store(tableBytes)
		return err
	}
	m.setCharge(t, tableBytes)
	return nil
}

// IndexMemory implements [store.IndexMemoryReporter].
func (s *Store) IndexMemory() (requiredBytes, limitBytes int64) {
	for _, value := range s.shards.Range {
		sh := value.(*shardState)
		sh.mu.RLock()
		for _, t := range sh.tables {
			if t.ordered {
				requiredBytes += s.estimateIndexBytes(sh, t)
			}
		}
		sh.mu.RUnlock()
	}
	return requiredBytes, s.memory.limitBytes / 100 * largeTableUsagePercent
}

// estimateIndexBytes returns the memory that t uses or would use once loaded. The caller must hold sh.mu.
func (s *Store) estimateIndexBytes(sh *shardState, t *tableState) int64 {
	const minRowsForDiskEstimate, typicalRowBytes = 1024, 48
	if t.index.Load() != nil {
		return t.chargedBytes.Load()
	}
	rowBytes := int64(t.rowCount) * typicalRowBytes
	if t.rowCount >= minRowsForDiskEstimate && s.db != nil {
		if diskBytes, err := s.db.EstimateDiskUsage(prefixBounds(sh.id, t.id)); err == nil {
			rowBytes = max(rowBytes, int64(diskBytes))
		}
	}
	return max(rowBytes+int64(t.rowCount)*indexBytesPerRow, t.refusedBytes.Load())
}
