package rank

import (
	"bytes"
	"context"

	"github.com/laurel/laurel/store"
)

const (
	// maxOverfetchRows is the number of extra rows per shard that are cheaper to fetch than another probe.
	maxOverfetchRows = 48
	// driftTolerance is the number of positions by which concurrent writes may shift an anchor between the
	// probe and the read.
	driftTolerance = 16
	// maxProbes is reached only if concurrent writes keep moving the target.
	maxProbes = 200
)

// planExact sets m.shardQuery so that the shards' results are certain to include the requested rows. If those
// are far from the origin, it first searches for an anchor near them.
func (s *Shards) planExact(ctx context.Context, m *mergeState) error {
	q := m.query
	from, to := q.From, q.From+q.Count
	if isDistant(q) {
		origin, err := s.probeShards(ctx, store.Query{Table: q.Table, Seek: q.Seek, Order: q.Order, Key: q.Key})
		if err != nil {
			return err
		}
		first, end := m.rebaseOnOrigin(origin)
		if first == end {
			return nil
		}
		anchor, err := s.searchAnchor(ctx, q.Table, origin.totals, first, end)
		if err != nil {
			return err
		}
		m.shardQuery = anchor.query
		from, to = m.startPosition-anchor.position-driftTolerance, m.startPosition+q.Count-anchor.position+driftTolerance
	}
	m.shardQuery.From = min(from, 0)
	m.shardQuery.Count = max(to, 0) - m.shardQuery.From
	return nil
}

// isDistant reports whether the rows that q requests are far enough from its origin to need an anchor.
func isDistant(q *store.Query) bool {
	return q.Seek != store.SeekKey && (q.From > maxOverfetchRows || q.From+q.Count < -maxOverfetchRows)
}

// rebaseOnOrigin records the origin's position, and returns the range [first, end) of the requested rows.
// Until an anchor is chosen, m.shardQuery requests only each shard's total.
func (m *mergeState) rebaseOnOrigin(origin probeResult) (first, end int) {
	m.rebased, m.originPosition, m.startPosition = true, origin.position, origin.position+m.query.From
	m.shardQuery = store.Query{Table: m.query.Table, Seek: store.SeekStart}
	return m.query.Span(origin.position, origin.total)
}

// probeResult is the position of a seek, and the row count, in each shard and summed over all shards.
type probeResult struct {
	query             store.Query
	positions, totals []int
	position, total   int
}

func (s *Shards) probeShards(ctx context.Context, query store.Query) (probeResult, error) {
	calls := s.NewShardCalls()
	defer calls.Release()
	return s.probeWithCalls(ctx, calls, query)
}

// probeWithCalls is probeShards that leaves each shard's window in calls.
func (s *Shards) probeWithCalls(ctx context.Context, calls ShardCalls, query store.Query) (probeResult, error) {
	for _, call := range calls {
		call.AddQuery(query)
	}
	p := probeResult{query: query, positions: make([]int, len(calls)), totals: make([]int, len(calls))}
	if err := s.ReadShards(ctx, calls); err != nil {
		return p, err
	}
	for i, call := range calls {
		w := &call.Windows[0]
		p.positions[i], p.totals[i] = w.Position, w.Total
		p.position, p.total = p.position+w.Position, p.total+w.Total
	}
	return p, nil
}

// searchAnchor finds an anchor near the positions [first, end) by narrowing a lower and an upper bound. Keys
// are evenly distributed, so interpolation takes two or three probes; bisection bounds the worst case.
func (s *Shards) searchAnchor(ctx context.Context, table *store.Table, totals []int, first, end int) (probeResult, error) {
	low := probeResult{query: store.Query{Table: table, Seek: store.SeekStart}, positions: make([]int, len(totals))}
	high := probeResult{query: store.Query{Table: table, Seek: store.SeekEnd}, positions: totals}
	for _, size := range totals {
		high.position += size
	}
	target := (first + end) / 2
	for probes := 0; probes < maxProbes && first-low.position > maxOverfetchRows && high.position-end > maxOverfetchRows; probes++ {
		widest, width := 0, 0
		for shard := range totals {
			if w := high.positions[shard] - low.positions[shard]; w > width {
				widest, width = shard, w
			}
		}
		if width < 2 {
			break
		}
		step := width / 2
		if probes < 4 || probes%2 == 1 {
			step = int(float64(width) * float64(target-low.position) / float64(high.position-low.position))
		}
		pivot, err := s.queryForRowAt(ctx, table, widest, low.positions[widest]+min(max(step, 1), width-1))
		if err != nil {
			return low, err
		}
		p, err := s.probeShards(ctx, pivot)
		if err != nil {
			return low, err
		}
		if p.position <= target {
			low = p
		} else {
			high = p
		}
	}
	if first-low.position <= high.position-end {
		return low, nil
	}
	return high, nil
}

// queryForRowAt returns a query that seeks to the sort key of the row at position in shard.
func (s *Shards) queryForRowAt(ctx context.Context, table *store.Table, shard, position int) (store.Query, error) {
	call := NewCall()
	defer call.Release()
	call.AddQuery(store.Query{Table: table, Seek: store.SeekStart, From: position, Count: 1})
	if err := s.ReadShard(ctx, shard, call); err != nil || len(call.Windows[0].Rows) == 0 {
		return store.Query{Table: table, Seek: store.SeekEnd}, err
	}
	return queryForRow(table, call.Windows[0].Rows[0]), nil
}

func queryForRow(table *store.Table, row store.Row) store.Query {
	return store.Query{Table: table, Seek: store.SeekSortKey, Order: bytes.Clone(row.Value[:table.OrderLen]), Key: string(row.Key)}
}
