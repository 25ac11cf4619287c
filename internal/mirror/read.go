package mirror

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	// clockReadingTTL is how long speculative reads reuse one reading of the store's clock.
	clockReadingTTL = time.Second
	// minPrefetchCount is the smallest number of lookups that benefits from prefetching.
	minPrefetchCount = 8
	// anyVersion disables the version check. No existing shard has this version.
	anyVersion = 0
	// sinceCall is a sentinel that requires a round that starts after the call.
	sinceCall monotonicTime = math.MaxInt64
)

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	if local, ok := s.beginLocalRead(shard, request); ok {
		return local.finishRead(ctx, request, reply)
	}
	return s.inner.Read(ctx, shard, request, reply)
}

// BeginRead implements store.AsyncReader.
func (s *Store) BeginRead(ctx context.Context, shard string, request *store.Request, reply *store.Reply) func() error {
	if local, ok := s.beginLocalRead(shard, request); ok {
		return func() error { return local.finishRead(ctx, request, reply) }
	}
	return store.BeginRead(ctx, s.inner, shard, request, reply)
}

// localRead is a read that the mirror expects to serve, once round has applied the commits that finished
// before since.
type localRead struct {
	shard            *shardFollower
	startedAt, since monotonicTime
	round            *fetchRound
}

// beginLocalRead joins the round that request needs. It returns false if the inner store must serve the
// request.
func (s *Store) beginLocalRead(shard string, request *store.Request) (local localRead, ok bool) {
	if request.Version != anyVersion && (request.Speculative || !request.Clock) {
		local.shard = s.routeQueries(shard, request.Version, request.Queries, request.Speculative)
	}
	if local.shard == nil || !local.shard.canServe(request) {
		s.passedReads.Add(1)
		return local, false
	}
	local.startedAt, local.since = s.now(), sinceCall
	if request.Speculative {
		local.since = monotonicTime(local.shard.unappliedCommitAt.Load())
	} else if request.MaxStaleness > 0 {
		local.since = local.startedAt - request.MaxStaleness
	}
	local.round = local.shard.joinRound(local.since)
	return local, true
}

// finishRead waits for the round and runs the queries. On failure it falls back to the inner store.
func (l localRead) finishRead(ctx context.Context, request *store.Request, reply *store.Reply) error {
	follower, s := l.shard, l.shard.mirror
	reply.Reset()
	if (!request.Clock || follower.estimateClock(ctx, request.Version, reply)) && l.round.waitForResult(ctx) {
		actualVersion, answered := follower.answerQueries(request.Version, request.Queries, reply)
		if answered {
			s.localReads.Add(1)
			return nil
		}
		// A possibly stale state does not prove request.Version wrong, so the inner store decides in that
		// case.
		if actualVersion != request.Version && l.since == sinceCall {
			s.localReads.Add(1)
			return &store.VersionError{Actual: actualVersion}
		}
	}
	s.passedReads.Add(1)
	return s.readWithRemainingTimeout(ctx, l.startedAt, follower.name, request, reply)
}

var errTimedOut = fmt.Errorf("%w: no response within the timeout", store.ErrUnavailable)

// readWithRemainingTimeout reads from the inner store, with a deadline of Config.Timeout after startedAt.
func (s *Store) readWithRemainingTimeout(ctx context.Context, startedAt monotonicTime, shard string, request *store.Request, reply *store.Reply) error {
	deadlineCtx, cancel := context.WithDeadline(ctx, s.startTime.Add(startedAt+s.config.Timeout))
	defer cancel()
	err := s.inner.Read(deadlineCtx, shard, request, reply)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		// The caller's deadline has not expired, so the error must not match context.DeadlineExceeded.
		return errTimedOut
	}
	return err
}

// routeQueries adds heat to the tables in queries, and returns their follower if it can serve every query.
func (s *Store) routeQueries(shard string, version uint64, queries []store.Query, speculative bool) *shardFollower {
	ordered := false
	for i := range queries {
		if q := &queries[i]; q.Table.Ordered {
			ordered = true
		} else if !speculative || q.Seek != store.Get {
			return nil
		}
	}
	if !ordered {
		return nil
	}
	follower, allReady := s.findShard(shard), true
	for len(queries) > 0 {
		tableQueries := takeSameTablePrefix(queries)
		queries = queries[len(tableQueries):]
		description := tableQueries[0].Table
		if !description.Ordered {
			continue
		}
		t := follower.findTable(description.Name)
		if t != nil && t.description != *description {
			s.dropTable(t, errDescriptionChanged)
			t = nil
		}
		if t == nil {
			s.creditCandidate(shard, version, description, computeHeat(tableQueries), follower != nil)
			if s.config.Eager {
				follower = s.findShard(shard)
				t = follower.findTable(description.Name)
			}
		}
		if t != nil {
			t.heat.Add(computeHeat(tableQueries))
		}
		allReady = allReady && t != nil && t.ready.Load()
	}
	if !allReady {
		return nil
	}
	return follower
}

// canServe reports whether request can possibly be served locally. While fetches fail, that requires a request
// that needs no fetch.
func (f *shardFollower) canServe(request *store.Request) bool {
	return !f.failing.Load() || monotonicTime(f.syncedAt.Load()) > f.mirror.now()-request.MaxStaleness
}

// takeSameTablePrefix returns the longest prefix of queries that refers to one table.
func takeSameTablePrefix(queries []store.Query) []store.Query {
	n, first := 1, queries[0].Table
	for n < len(queries) && (queries[n].Table == first || *queries[n].Table == *first) {
		n++
	}
	return queries[:n]
}

// answerQueries appends a window for each query to reply, all from one state, and returns the version of that
// state.
func (f *shardFollower) answerQueries(version uint64, queries []store.Query, reply *store.Reply) (actualVersion uint64, answered bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if version != anyVersion && version != f.version {
		return f.version, false
	}
	for len(queries) > 0 {
		tableQueries := takeSameTablePrefix(queries)
		queries = queries[len(tableQueries):]
		if !tableQueries[0].Table.Ordered {
			reply.Windows = append(reply.Windows, make([]store.Window, len(tableQueries))...)
			continue
		}
		t := f.findTable(tableQueries[0].Table.Name)
		if t == nil || t.rows == nil || t.description != *tableQueries[0].Table {
			return f.version, false
		}
		if len(tableQueries) >= minPrefetchCount {
			t.rows.Prefetch(len(tableQueries), func(i int) (string, []byte) { return tableQueries[i].Key, nil })
		}
		for i := range tableQueries {
			reply.Windows = append(reply.Windows, t.rows.Execute(&tableQueries[i], reply))
		}
	}
	return f.version, true
}

// clockReading is a value of the store's clock and the local time at which it was received.
type clockReading struct {
	time       time.Time
	receivedAt monotonicTime
}

// estimateClock sets reply.Now from a recent reading. The estimate lags by the reading's reply latency, and is
// never ahead of the store's clock.
func (f *shardFollower) estimateClock(ctx context.Context, version uint64, reply *store.Reply) bool {
	s, reading := f.mirror, f.clock.Load()
	if reading == nil || s.now()-reading.receivedAt > clockReadingTTL {
		if s.inner.Read(ctx, f.name, &store.Request{Version: version, Clock: true}, reply) != nil {
			return false
		}
		reading = &clockReading{reply.Now, s.now()}
		f.clock.Store(reading)
	}
	reply.Now = reading.time.Add(s.now() - reading.receivedAt)
	return true
}
