package rank

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/store"
)

// mergeState is the state of one query during a multi-shard read.
type mergeState struct {
	query *store.Query
	// shardQuery is the query sent to each shard.
	shardQuery store.Query
	// rebased is true if shardQuery seeks to an anchor instead of the origin. startPosition is then the
	// position of the first requested row, and originPosition is the position of the origin.
	rebased                       bool
	startPosition, originPosition int
	// estimated is true if shardQuery is likely, but not certain, to return the requested rows.
	estimated bool
	// ownerShard is the shard that stores the key of a Get or SeekKey query, and -1 for other queries.
	ownerShard  int
	ownerWindow *store.Window
	// queryIndexes holds, for each shard, the index of the query in that shard's call.
	queryIndexes []int
}

// maxFanOutQueries bounds the memory used by a read of many members on many shards.
const maxFanOutQueries = 1 << 15

var errEstimateIncomplete = errors.New("the rows are distributed too unevenly for an estimated read")

// readMerged executes the call's queries on all shards, following the steps in the package comment.
func (s *Shards) readMerged(ctx context.Context, call *Call) error {
	call.Reset()
	for chunk := range slices.Chunk(call.Queries, maxFanOutQueries/len(s.Names)) {
		windowCount := len(call.Windows)
		err := s.executeQueries(ctx, chunk, &call.Reply, s.planEstimated)
		if errors.Is(err, errEstimateIncomplete) {
			call.Windows = call.Windows[:windowCount]
			err = s.executeQueries(ctx, chunk, &call.Reply, s.planExact)
		}
		if err != nil {
			return err
		}
	}
	return s.countAhead(ctx, call)
}

// executeQueries appends a window to reply for each of requested. It calls plan for each query that requests
// rows.
func (s *Shards) executeQueries(ctx context.Context, requested []store.Query, reply *store.Reply, plan func(context.Context, *mergeState) error) error {
	ownerCalls, otherCalls := s.NewShardCalls(), s.NewShardCalls()
	defer ownerCalls.Release()
	defer otherCalls.Release()

	queries := make([]mergeState, len(requested))
	queryIndexes := make([]int, len(queries)*len(s.Names))
	for i := range queries {
		m := &queries[i]
		*m = mergeState{query: &requested[i], shardQuery: requested[i], ownerShard: -1, queryIndexes: queryIndexes[i*len(s.Names):][:len(s.Names)]}
		if m.shardQuery.Count > 0 {
			m.shardQuery.Ahead = false
			if err := plan(ctx, m); err != nil {
				return err
			}
		}
		if m.shardQuery.Seek == store.Get || m.shardQuery.Seek == store.SeekKey {
			m.ownerShard = ShardIndex(m.shardQuery.Key, len(s.Names))
			m.queryIndexes[m.ownerShard] = ownerCalls[m.ownerShard].AddQuery(m.shardQuery)
		}
	}
	if err := s.ReadShards(ctx, ownerCalls); err != nil {
		return err
	}
	for i := range queries {
		queries[i].addNonOwnerQueries(ownerCalls, otherCalls)
	}
	if err := s.ReadShards(ctx, otherCalls); err != nil {
		return err
	}
	windows := make([]*store.Window, len(otherCalls))
	for i := range queries {
		sum, ok := queries[i].combineWindows(otherCalls, windows, reply)
		if !ok {
			return errEstimateIncomplete
		}
		reply.Windows = append(reply.Windows, sum)
	}
	return nil
}

func (m *mergeState) addNonOwnerQueries(ownerCalls, otherCalls ShardCalls) {
	query := m.shardQuery
	if m.ownerShard >= 0 {
		m.ownerWindow = &ownerCalls[m.ownerShard].Windows[m.queryIndexes[m.ownerShard]]
		switch {
		case query.Seek == store.Get:
			return
		case m.ownerWindow.Found:
			query.Seek, query.Order = store.SeekSortKey, m.ownerWindow.Value[:query.Table.OrderLen]
		default:
			query = store.Query{Table: query.Table, Seek: store.SeekStart}
		}
	}
	for shard, call := range otherCalls {
		if shard != m.ownerShard {
			m.queryIndexes[shard] = call.AddQuery(query)
		}
	}
}

// combineWindows combines the shards' results into one window, using windows as a scratch buffer. ok is false
// if an estimated query returned too few rows.
func (m *mergeState) combineWindows(otherCalls ShardCalls, windows []*store.Window, reply *store.Reply) (sum store.Window, ok bool) {
	if m.ownerShard >= 0 && m.ownerWindow.Found {
		sum.Found, sum.Value = true, reply.CopyBytes(m.ownerWindow.Value)
	}
	if m.shardQuery.Seek == store.Get {
		return sum, true
	}
	for shard, call := range otherCalls {
		if windows[shard] = m.ownerWindow; shard != m.ownerShard {
			windows[shard] = &call.Windows[m.queryIndexes[shard]]
		}
		addCounts(&sum, windows[shard])
	}
	ok = m.shardQuery.Count == 0 || m.ownerShard >= 0 && !sum.Found || m.mergeRows(&sum, windows, reply)
	if m.rebased {
		sum.Position = m.originPosition
	}
	return sum, ok
}

// mergeRows merges the shards' rows and stores the requested range in sum. It returns false if any requested
// row may be missing.
func (m *mergeState) mergeRows(sum *store.Window, windows []*store.Window, reply *store.Reply) bool {
	from := m.query.From
	if m.rebased {
		if from = m.startPosition - sum.Position; !m.estimated {
			// Concurrent writes may have shifted the anchor. Beyond driftTolerance, the page shifts with it.
			from = min(max(from, m.shardQuery.From), m.shardQuery.From+m.shardQuery.Count-m.query.Count)
		}
	}
	first, end := (&store.Query{From: from, Count: m.query.Count}).Span(sum.Position, sum.Total)
	if first == end {
		return true
	}
	var runs [][]store.Row
	position, fetchedCount := 0, 0
	for _, w := range windows {
		skipped, _ := m.shardQuery.Span(w.Position, w.Total)
		if position, fetchedCount = position+skipped, fetchedCount+len(w.Rows); len(w.Rows) > 0 {
			runs = append(runs, w.Rows)
		}
	}
	if position > first || position+fetchedCount < end {
		return false
	}
	sum.First, sum.Rows = first, reply.NewRows(end-first)
	compareFirstRows := func(a, b []store.Row) int { return CompareRows(m.query.Table, a[0], b[0]) }
	slices.SortFunc(runs, compareFirstRows)
	for ; position < end; position++ {
		run := runs[0]
		if position >= first {
			sum.Rows[position-first] = store.Row{Key: reply.CopyBytes(run[0].Key), Value: reply.CopyBytes(run[0].Value)}
		}
		if len(run) == 1 {
			runs = runs[1:]
			continue
		}
		index, _ := slices.BinarySearchFunc(runs[1:], run[1:], compareFirstRows)
		copy(runs, runs[1:index+1])
		runs[index] = run[1:]
	}
	return !m.estimated || m.isComplete(windows, sum.Rows)
}

// countAhead sets Ahead in the windows that have rows. It depends on each window's first row, so it needs a
// separate round trip.
func (s *Shards) countAhead(ctx context.Context, call *Call) error {
	tieCall := NewCall()
	defer tieCall.Release()
	var windows []*store.Window
	for i, q := range call.Queries {
		if w := &call.Windows[i]; q.Ahead && len(w.Rows) > 0 && w.First > 0 {
			tieCall.AddQuery(store.Query{Table: q.Table, Seek: store.SeekSortKey, Order: w.Rows[0].Value[:q.Table.TieLen]})
			windows = append(windows, w)
		}
	}
	counts := make([]store.Window, len(windows))
	if err := s.AddOtherShardCounts(ctx, -1, tieCall.Queries, counts); err != nil {
		return err
	}
	for i, w := range windows {
		w.Ahead = min(counts[i].Position, w.First)
	}
	return nil
}
