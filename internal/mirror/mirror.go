// Package mirror serves reads of frequently read ordered tables from memory, without returning stale data.
//
//  1. Each query on an ordered table adds to the table's heat. A table whose heat exceeds the cost of loading
//     it is loaded in the background (heat.go, load.go).
//  2. A shardFollower applies the change log of each shard that has a mirrored table (follower.go). Commits of
//     this process are applied from their replies where possible (commit.go).
//  3. A read joins the next fetch of the log, which starts after the read arrived and is shared by all
//     concurrent readers. It then runs its queries in memory (read.go).
//  4. A request that the mirror cannot serve, for any reason, is passed whole to the inner store.
//  5. A table is dropped when it is idle, exceeds the memory budget, or costs more to keep up to date than its
//     reads save (evict.go).
//
// The lock order is Store.mu, then shardFollower.mu, then any other lock.
package mirror

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/store"
)

// DefaultBudget is the default value of Config.Budget.
const DefaultBudget = 256 << 20

// Config holds the settings of a mirror. A numeric field that is not positive takes its default.
type Config struct {
	// Budget is the memory limit in bytes for all tables, including those being loaded. The default is
	// DefaultBudget.
	Budget int64
	// Logger records loads and drops at debug level. The default is slog.Default.
	Logger *slog.Logger
	// Timeout is the inner store's timeout. Time that a read spends waiting for the log is deducted from it.
	// The default is 5 s.
	Timeout time.Duration
	// Threshold is the number of recent queries required to load an empty table. The default is 2,048.
	Threshold int
	// Period is the interval at which heat decays by 1/32. A table is idle after 60 periods without a query.
	// The default is 1 s.
	Period time.Duration
	// Eager, for tests, loads a table synchronously on its first query, regardless of cost.
	Eager bool
}

// Store is a store.Store that mirrors the tables of an inner store.
type Store struct {
	inner     store.Store
	config    Config
	startTime time.Time

	// mu serializes the addition and removal of shards and tables.
	mu         sync.Mutex
	shards     sync.Map // shard name to *shardFollower
	tables     map[*mirroredTable]struct{}
	usedBytes  atomic.Int64
	candidates candidateSet
	// loadSlots holds one element for each load in progress.
	loadSlots chan struct{}

	localReads, passedReads, localCommits, fetches, loads, drops, gaps atomic.Uint64

	// commitMu is read-locked by each commit, which may need the mirror after it has written. Close
	// write-locks it.
	commitMu   sync.RWMutex
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
}

// Wrap returns a mirror of inner. The mirror owns inner, and Close closes both.
func Wrap(inner store.Store, config Config) *Store {
	config.Budget = cmp.Or(max(config.Budget, 0), DefaultBudget)
	config.Threshold = cmp.Or(max(config.Threshold, 0), defaultThreshold)
	config.Period = cmp.Or(max(config.Period, 0), time.Second)
	config.Timeout = cmp.Or(max(config.Timeout, 0), 5*time.Second)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	s := &Store{inner: inner, config: config, startTime: time.Now(), tables: map[*mirroredTable]struct{}{}}
	s.candidates.byKey = map[tableKey]*loadCandidate{}
	s.loadSlots = make(chan struct{}, maxConcurrentLoads)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.background.Go(s.runMaintenance)
	return s
}

// Scan implements store.Store.
func (s *Store) Scan(ctx context.Context, shard string, table *store.Table, cursor string, limit int) ([]store.Row, string, error) {
	return s.inner.Scan(ctx, shard, table, cursor, limit)
}

// Tail implements store.Store.
func (s *Store) Tail(ctx context.Context, shard string, after store.Position, wait time.Duration) (store.Log, error) {
	return s.inner.Tail(ctx, shard, after, wait)
}

// Scrub implements store.Scrubber. It does nothing unless the inner store implements that interface.
func (s *Store) Scrub(ctx context.Context, shards []string) error {
	if scrubber, ok := s.inner.(store.Scrubber); ok {
		return scrubber.Scrub(ctx, shards)
	}
	return nil
}

// Capabilities implements store.Store.
func (s *Store) Capabilities() store.Capabilities { return s.inner.Capabilities() }

// Close implements store.Store.
func (s *Store) Close() error {
	s.commitMu.Lock()
	s.mu.Lock()
	s.cancel()
	for t := range s.tables {
		s.dropTableLocked(t, errClosed)
	}
	s.mu.Unlock()
	s.commitMu.Unlock()
	// Close the inner store first, because that cancels the calls on which the background goroutines are
	// blocked.
	err := s.inner.Close()
	s.background.Wait()
	return err
}

// Stats holds a mirror's current size and cumulative counters.
type Stats struct {
	// Tables counts the tables that serve reads, and Loading those being loaded. Bytes includes both.
	Tables, Loading int
	Bytes           int64
	// LocalReads counts reads served from memory, and PassedReads those passed to the inner store.
	LocalReads, PassedReads uint64
	// LocalCommits counts commits whose queries were served from memory.
	LocalCommits uint64
	// Fetches counts requests for the change log.
	Fetches uint64
	// Loads and Drops count tables that started and stopped serving reads.
	Loads, Drops uint64
	// Gaps counts the times that a shard's log was trimmed or rewound past the mirror's position.
	Gaps uint64
}

// Stats returns the mirror's statistics.
func (s *Store) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	loads, drops := s.loads.Load(), s.drops.Load()
	ready := int(loads - drops)
	return Stats{
		Tables: ready, Loading: len(s.tables) - ready, Bytes: s.usedBytes.Load(),
		LocalReads: s.localReads.Load(), PassedReads: s.passedReads.Load(), LocalCommits: s.localCommits.Load(),
		Fetches: s.fetches.Load(), Loads: loads, Drops: drops, Gaps: s.gaps.Load(),
	}
}

// monotonicTime is the time elapsed since Wrap, on the monotonic clock.
type monotonicTime = time.Duration

func (s *Store) now() monotonicTime { return time.Since(s.startTime) }

// findShard returns the follower of the named shard, or nil if the shard is not followed.
func (s *Store) findShard(name string) *shardFollower {
	found, _ := s.shards.Load(name)
	follower, _ := found.(*shardFollower)
	return follower
}
