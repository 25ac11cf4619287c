package embedded

import (
	"sync/atomic"

	"github.com/bits-and-blooms/bloom/v3"
)

const (
	// falsePositiveRate applies to each segment of a filter, and costs 1.8 bytes per key.
	falsePositiveRate = 0.001
	// A filter that needs more than maxFilterSegments contains mostly deleted keys, and is rebuilt.
	maxFilterSegments = 16
	minFilterCapacity = 256
)

// keyFilter is a growing Bloom filter over the keys of a plain table. It excludes most absent keys, such as
// the id of each new submission, for which Pebble would search dozens of files.
type keyFilter struct {
	// existingKeys covers the keys that existed when the filter was created. It is nil until they have been
	// scanned.
	existingKeys atomic.Pointer[bloom.BloomFilter]
	// segments covers the keys added since then, and remainingCapacity is the number of keys that the last
	// segment can still take. Both are guarded by the same locks as the table's rows.
	segments          []*bloom.BloomFilter
	remainingCapacity int
}

// excludesKey returns true only if key is not in the table. f may be nil.
func (f *keyFilter) excludesKey(key []byte) bool {
	if f == nil {
		return false
	}
	if existingKeys := f.existingKeys.Load(); existingKeys == nil || existingKeys.Test(key) {
		return false
	}
	for _, segment := range f.segments {
		if segment.Test(key) {
			return false
		}
	}
	return true
}

// addKeyToFilter adds key to the table's filter, if it has one. A commit calls it when it publishes a new
// row.
func (t *tableState) addKeyToFilter(key string) {
	f := t.filter.Load()
	if f == nil {
		return
	}
	if f.remainingCapacity == 0 {
		if len(f.segments) == maxFilterSegments {
			t.filter.Store(nil)
			return
		}
		// Small segments use little memory and each adds a lookup, so capacity grows faster at first.
		f.remainingCapacity = minFilterCapacity + t.rowCount + min(6*t.rowCount, 1<<20)
		f.segments = append(f.segments, bloom.NewWithEstimates(uint(f.remainingCapacity), falsePositiveRate))
	}
	f.remainingCapacity--
	f.segments[len(f.segments)-1].AddString(key)
}

// ensureKeyFilter creates a filter for t if it has none, and fills it in the background. The caller must hold
// sh.commitLock.
func (s *Store) ensureKeyFilter(sh *shardState, t *tableState) {
	if t.filter.Load() != nil {
		return
	}
	f := new(keyFilter)
	t.filter.Store(f)
	go func() {
		// After an error, lookups keep reading from disk and report their own errors.
		if existingKeys, err := s.buildBloomFilter(sh, t); err == nil {
			f.existingKeys.Store(existingKeys)
		}
	}()
}

func (s *Store) buildBloomFilter(sh *shardState, t *tableState) (*bloom.BloomFilter, error) {
	if err := s.beginOperation(); err != nil {
		return nil, err
	}
	defer s.endOperation()
	s.activeLoads.Add(1)
	defer s.activeLoads.Add(-1)
	sh.mu.RLock()
	count := t.rowCount
	rows, err := newPrefixIterator(s.syncedReader(sh), sh.id, t.id)
	sh.mu.RUnlock()
	if err != nil {
		return nil, err
	}
	keys := bloom.NewWithEstimates(uint(minFilterCapacity+count), falsePositiveRate)
	return keys, rows.forEachRow("", func(key, _ []byte) error {
		if keys.Add(key); s.lifetime.Err() != nil {
			return errClosed
		}
		return nil
	})
}
