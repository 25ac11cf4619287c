package rank

import (
	"cmp"
	"context"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/laurel/laurel/store"
)

// Shards reads tables that are partitioned by key across shards as if they were in one shard. With several
// shards, a table must not be Distinct, and each shard's rows in a window come from one snapshot of that
// shard.
type Shards struct {
	Store   store.Store
	Names   []string
	Version uint64
	// Replica and MaxStaleness are copied into every request.
	Replica      bool
	MaxStaleness time.Duration
	// Observer, if not nil, receives one additional row from every snapshot that is read.
	Observer RowObserver

	// startTime is set for a multi-step read. Any state newer than startTime is fresh enough for every step,
	// so a mirror catches up only once.
	startTime time.Time
}

// RowObserver validates a row that is replicated in every shard.
type RowObserver interface {
	// ObservedRow returns the Get query for the row.
	ObservedRow() store.Query
	// Observe is called with each shard's value, one shard at a time. An error fails the read.
	Observe(value []byte) error
}

// ShardIndex returns the index of the shard, out of n, that stores key. Stored data depends on this mapping,
// so it must never change.
func ShardIndex(key string, n int) int {
	if n == 1 {
		return 0
	}
	return ShardIndexOfHash(HashKey(key), n)
}

// HashKey returns the hash of key that determines its shard.
func HashKey(key string) uint64 { return xxhash.Sum64String(key) }

// ShardIndexOfHash is ShardIndex for a precomputed hash.
func ShardIndexOfHash(hash uint64, n int) int { return int(hash % uint64(n)) }

// Read executes the call's queries across all shards.
func (s *Shards) Read(ctx context.Context, call *Call) error {
	if len(s.Names) == 1 {
		return s.ReadShard(ctx, 0, call)
	}
	multiStep := *s
	multiStep.startTime = time.Now()
	return multiStep.readMerged(ctx, call)
}

// ReadShard executes the call's queries on a single shard.
func (s *Shards) ReadShard(ctx context.Context, shard int, call *Call) error {
	s.prepareRequest(call)
	return s.handleReadResult(call, s.Store.Read(ctx, s.Names[shard], &call.Request, &call.Reply))
}

// prepareRequest sets the request's version and read options, and appends the observer's query.
func (s *Shards) prepareRequest(call *Call) {
	call.Version, call.Replica, call.MaxStaleness = s.Version, s.Replica, s.MaxStaleness
	if !s.startTime.IsZero() {
		call.MaxStaleness = max(s.MaxStaleness, time.Since(s.startTime))
	}
	if s.Observer != nil {
		call.AddQuery(s.Observer.ObservedRow())
	}
}

// handleReadResult removes the observer's query and window from call, and passes the value to the observer.
// err is the result of the read.
func (s *Shards) handleReadResult(call *Call, err error) error {
	if s.Observer == nil {
		return err
	}
	observedIndex := len(call.Queries) - 1
	if call.Queries = call.Queries[:observedIndex]; err == nil {
		err = s.Observer.Observe(call.Windows[observedIndex].Value)
		call.Windows = call.Windows[:observedIndex]
	}
	return err
}

// ShardCalls holds one Call per shard.
type ShardCalls []*Call

// NewShardCalls returns an empty Call for each shard.
func (s *Shards) NewShardCalls() ShardCalls {
	calls := make(ShardCalls, len(s.Names))
	for i := range calls {
		calls[i] = NewCall()
	}
	return calls
}

// Release releases every call.
func (c ShardCalls) Release() {
	for _, call := range c {
		call.Release()
	}
}

// ReadShards concurrently executes the calls that have queries.
func (s *Shards) ReadShards(ctx context.Context, calls ShardCalls) (err error) {
	for shard, call := range calls {
		if len(call.Queries) > 0 {
			s.prepareRequest(call)
			call.finish = store.BeginRead(ctx, s.Store, s.Names[shard], &call.Request, &call.Reply)
		}
	}
	for _, call := range calls {
		if call.finish != nil {
			err = cmp.Or(err, s.handleReadResult(call, call.finish()))
			call.finish = nil
		}
	}
	return err
}

// AddOtherShardCounts adds the counts of all other shards to windows, which holds the results of queries on
// ownShard. The queries must not request rows.
func (s *Shards) AddOtherShardCounts(ctx context.Context, ownShard int, queries []store.Query, windows []store.Window) error {
	calls := s.NewShardCalls()
	defer calls.Release()
	for i, call := range calls {
		if i != ownShard {
			call.Queries = append(call.Queries, queries...)
		}
	}
	if err := s.ReadShards(ctx, calls); err != nil {
		return err
	}
	for _, call := range calls {
		for i := range call.Queries {
			addCounts(&windows[i], &call.Windows[i])
		}
	}
	return nil
}

func addCounts(sum, w *store.Window) {
	sum.Position += w.Position
	sum.Total += w.Total
	sum.Ahead += w.Ahead
}
