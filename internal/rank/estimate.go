package rank

import (
	"context"
	"math"
	"slices"

	"github.com/laurel/laurel/store"
)

const (
	// minRowsForEstimate is the total row count, over all shards, up to which overfetching is too cheap to
	// avoid.
	minRowsForEstimate = 256
	// maxEstimateDistance is the offset beyond which finding a closer anchor costs less than fetching the
	// margins.
	maxEstimateDistance = 500
)

// planEstimated is an alternative to planExact that assumes evenly distributed keys, which hashing almost
// always gives. It requests from each shard only its proportional part of the rows, plus a margin. isComplete
// later checks whether that was sufficient.
func (s *Shards) planEstimated(ctx context.Context, m *mergeState) error {
	q, shardCount := m.query, len(s.Names)
	if !isDistant(q) && q.Count*shardCount <= minRowsForEstimate {
		return s.planExact(ctx, m)
	}
	from := q.From
	if q.Seek != store.SeekKey && max(from, -from-q.Count) > maxEstimateDistance {
		anchor, found, err := s.findNearbyAnchor(ctx, m)
		if !found {
			return err
		}
		m.shardQuery, from = anchor.query, m.startPosition-anchor.position
	}
	to := from + q.Count
	m.estimated, m.shardQuery.From = true, from/shardCount-estimateMargin(from, shardCount)
	m.shardQuery.Count = to/shardCount + estimateMargin(to, shardCount) - m.shardQuery.From
	return nil
}

// estimateMargin returns more than four standard deviations of one shard's part of rowCount rows.
func estimateMargin(rowCount, shardCount int) int {
	return 4*int(math.Sqrt(math.Abs(float64(rowCount))/float64(shardCount))) + 8
}

// findNearbyAnchor finds, in two round trips, an anchor whose distance from the requested rows is about the
// square root of the origin's distance. The anchor is the median of the rows that the shards have at their
// proportional part of the offset. found is false if the requested rows are outside the table.
func (s *Shards) findNearbyAnchor(ctx context.Context, m *mergeState) (anchor probeResult, found bool, err error) {
	calls, q := s.NewShardCalls(), m.query
	defer calls.Release()
	query := m.shardQuery
	query.From, query.Count = (q.From+q.Count/2)/len(calls), 1
	origin, err := s.probeWithCalls(ctx, calls, query)
	if err != nil {
		return anchor, false, err
	}
	if first, end := m.rebaseOnOrigin(origin); first == end {
		return anchor, false, nil
	}
	var rows []store.Row
	for _, call := range calls {
		rows = append(rows, call.Windows[0].Rows...)
	}
	switch {
	case len(rows) > len(calls)/2:
		slices.SortFunc(rows, func(a, b store.Row) int { return CompareRows(q.Table, a, b) })
		query = queryForRow(q.Table, rows[len(rows)/2])
	case q.From > 0:
		query = store.Query{Table: q.Table, Seek: store.SeekEnd}
	default:
		query = store.Query{Table: q.Table, Seek: store.SeekStart}
	}
	anchor, err = s.probeShards(ctx, query)
	return anchor, err == nil, err
}

// isComplete reports whether the shards' windows are certain to include every row between the first and last
// of the merged rows.
func (m *mergeState) isComplete(windows []*store.Window, rows []store.Row) bool {
	table := m.query.Table
	for _, w := range windows {
		first, end := m.shardQuery.Span(w.Position, w.Total)
		if first > 0 && (first == end || CompareRows(table, w.Rows[0], rows[0]) > 0) ||
			end < w.Total && (first == end || CompareRows(table, w.Rows[len(w.Rows)-1], rows[len(rows)-1]) < 0) {
			return false
		}
	}
	return true
}
