package redisstore

import (
	"context"
	"time"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/store"
)

// readKey holds the fields that must be equal for reads to share a call.
type readKey struct {
	shard   string
	version uint64
	replica bool
}

// coalescedRead is the set of reads that share one call.
type coalescedRead struct {
	queryPlan
	startedAt     time.Time
	needsClock    bool
	windowByQuery map[queryKey]int

	now time.Time
	err error
}

// queryKey is the comparable form of a store.Query, used for deduplication.
type queryKey struct {
	table       *tablePlan
	key, order  string
	from, count int
	seek        store.Seek
	ahead       bool
}

// BeginRead implements store.AsyncReader.
func (s *Store) BeginRead(ctx context.Context, shard string, request *store.Request, reply *store.Reply) (finish func() error) {
	return store.BeginRead(ctx, s.Store, shard, request, reply)
}

// Read implements store.Store.
func (s *remoteStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	reply.Reset()
	queries := request.Queries
	for first := true; first || len(queries) > 0; first = false {
		n := min(len(queries), snapshotQueries)
		part, err := s.beginReadPart(ctx, shard, request, queries[:n])
		if err == nil {
			err = part.finishRead(ctx, request, reply)
		}
		if err != nil {
			return err
		}
		queries = queries[n:]
	}
	return nil
}

// BeginRead implements store.AsyncReader.
func (s *remoteStore) BeginRead(ctx context.Context, shard string, request *store.Request, reply *store.Reply) func() error {
	if len(request.Queries) > snapshotQueries {
		// The parts run sequentially, so that other reads can run between them.
		done := make(chan error, 1)
		go func() { done <- s.Read(ctx, shard, request, reply) }()
		return func() error { return <-done }
	}
	reply.Reset()
	part, err := s.beginReadPart(ctx, shard, request, request.Queries)
	if err != nil {
		return func() error { return err }
	}
	return func() error { return part.finishRead(ctx, request, reply) }
}

// readPart identifies the windows of one request within a coalesced call.
type readPart struct {
	call    *coalescedCall[coalescedRead]
	windows []int
}

// maxDeduplicatedQueries is the largest request whose keyed queries are deduplicated. Concurrent small
// requests often name the same members, as with one shard's share of the profiles on a page.
const maxDeduplicatedQueries = 32

// beginReadPart adds queries, of which there are at most snapshotQueries, to the next call for the shard.
func (s *remoteStore) beginReadPart(ctx context.Context, shard string, request *store.Request, queries []store.Query) (part readPart, err error) {
	if err := validateQueries(queries); err != nil {
		return part, err
	}
	if err := ctx.Err(); err != nil {
		return part, wrapUnavailable(err)
	}
	part.windows = make([]int, len(queries))
	part.call = s.reads.joinCall(readKey{shard, request.Version, request.Replica}, func(r *coalescedRead) bool {
		if r.startedAt.IsZero() {
			r.startedAt = time.Now()
		} else if !r.hasCapacity(queries) {
			return false
		}
		r.needsClock = r.needsClock || request.Clock
		for i := range queries {
			if q := &queries[i]; len(queries) <= maxDeduplicatedQueries && !request.Speculative || q.Key == "" {
				part.windows[i] = r.addDeduplicated(q)
			} else {
				part.windows[i] = r.addQuery(q)
			}
		}
		return true
	})
	if part.call == nil {
		return part, errClosed
	}
	return part, nil
}

func (p readPart) finishRead(ctx context.Context, request *store.Request, reply *store.Reply) error {
	select {
	case <-p.call.done:
	case <-ctx.Done():
		return wrapUnavailable(ctx.Err())
	}
	read := &p.call.work
	if read.err != nil {
		return read.err
	}
	for _, window := range p.windows {
		appendWindow(reply, read.windows[window])
	}
	if request.Clock {
		reply.Now = read.now
	}
	return nil
}

func (r *coalescedRead) hasCapacity(queries []store.Query) bool {
	cost := r.cost
	for i := range queries {
		cost += estimateQueryCost(&queries[i])
	}
	return cost <= snapshotQueries
}

// addDeduplicated is addQuery, but reuses the window of an identical query.
func (r *coalescedRead) addDeduplicated(q *store.Query) int {
	key := queryKey{r.getTablePlan(q.Table), q.Key, string(q.Order), q.From, q.Count, q.Seek, q.Ahead}
	window, found := r.windowByQuery[key]
	if !found {
		if r.windowByQuery == nil {
			r.windowByQuery = map[queryKey]int{}
		}
		window = r.addQuery(q)
		r.windowByQuery[key] = window
	}
	return window
}

// sendRead executes r on a replica, as a transaction or as a script, using the first method that succeeds.
func (s *remoteStore) sendRead(key readKey, r *coalescedRead) {
	if key.replica && s.readReplica(key, r) || r.hasOnlyGets() && s.readGets(key, r) {
		return
	}
	var reader messageReader
	keys, args := s.packRead(key, r, false)
	r.err = s.retryRead(s.ctx, &retryState{startedAt: r.startedAt}, func(ctx context.Context) (err error) {
		reader.rest, err = readScript.execute(ctx, s.client, keys, args).AsBytes()
		return err
	})
	if r.err == nil {
		r.err = r.unpackReply(&reader)
	}
}

// readReplica runs the read on a replica, and reports whether that succeeded. It fails if the replica has a
// different version of the shard.
func (s *remoteStore) readReplica(key readKey, r *coalescedRead) bool {
	client := s.replicas.getClient()
	if client == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout/4)
	defer cancel()
	keys, args := s.packRead(key, r, true)
	packed, err := readScript.execute(ctx, client, keys, args).AsBytes()
	if err != nil {
		s.replicas.startBackoff(err)
		return false
	}
	return r.unpackReply(&messageReader{rest: packed}) == nil
}

func (s *remoteStore) packRead(key readKey, r *coalescedRead, onReplica bool) (keys []string, packed string) {
	var args arrayBuilder
	args.addString(formatDecimal(key.version))
	args.addBool(r.needsClock)
	args.addBool(onReplica)
	shard := newShardKeys(s.prefix, key.shard)
	keys = r.packPlan(&args, shard, []string{shard.meta(), shard.tables()})
	return keys, rueidis.BinaryString(args.items)
}

func (r *coalescedRead) unpackReply(reader *messageReader) error {
	status := reader.readInt()
	r.now = time.UnixMicro(reader.readInt64())
	if status == statusWrongVersion {
		return reader.readVersionError()
	}
	if err := r.unpackResults(reader); err != nil {
		return wrapUnavailable(err)
	}
	return nil
}
