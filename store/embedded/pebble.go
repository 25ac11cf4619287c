package embedded

import (
	"fmt"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

const memTableSize = 2 << 20

func (s *Store) pebbleOptions() *pebble.Options {
	options := &pebble.Options{
		FS:                 s.disk,
		Cache:              s.cache.Cache,
		Logger:             discardLogger{},
		FormatMajorVersion: pebble.FormatTableFormatV6,
		EventListener: &pebble.EventListener{
			BackgroundError: s.disk.recordFailure,
			// The read that detected the corruption fails. Pebble's default handler would also exit the
			// process.
			DataCorruption: func(info pebble.DataCorruptionInfo) { s.disk.recordFailure(info.Details) },
		},
		MemTableSize:                memTableSize,
		MemTableStopWritesThreshold: 4,
		// Writes go to random keys, so each compaction rewrites whole tables. High thresholds make
		// compactions rare.
		L0CompactionThreshold: 48,
		L0StopWritesThreshold: 128,
		FlushDelayDeleteRange: 10 * time.Second,
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	return options
}

type discardLogger struct{}

func (discardLogger) Infof(string, ...any)  {}
func (discardLogger) Errorf(string, ...any) {}

// Fatalf must not return. errorCapturingFS hides every write error that Pebble cannot recover from, so only
// an invariant violation calls it.
func (discardLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

const (
	// Pebble counts its memtables against the cache.
	minCacheBytes         = 2*memTableSize + cacheStepBytes
	maxCacheBytes         = 256 << 20
	cacheStepBytes        = 1 << 20
	cacheBytesPerPlainRow = 16
)

// blockCache is Pebble's block cache, resized to hold the filter and index blocks of the plain tables.
// Ordered tables are read only once, so caching their blocks would waste memory.
type blockCache struct {
	*pebble.Cache
	mu            sync.Mutex
	plainRowCount int
	reservations  []func() // each function releases cacheStepBytes of reserved capacity
}

func newBlockCache() *blockCache {
	c := &blockCache{Cache: pebble.NewCache(maxCacheBytes)}
	c.addPlainRows(0)
	return c
}

// addPlainRows adds delta to the plain row count, and resizes the cache by reserving its excess capacity.
func (c *blockCache) addPlainRows(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plainRowCount += delta
	steps := max((maxCacheBytes-minCacheBytes)/cacheStepBytes-c.plainRowCount/(cacheStepBytes/cacheBytesPerPlainRow), 0)
	for len(c.reservations) < steps {
		c.reservations = append(c.reservations, c.Reserve(cacheStepBytes))
	}
	for _, release := range c.reservations[steps:] {
		release()
	}
	c.reservations = c.reservations[:steps]
}
