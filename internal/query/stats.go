package query

import (
	"cmp"
	"context"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	defaultBucketCount = 20
	maxBucketCount     = 200
	// maxStatsAttempts bounds the reads under constant writes. The last one is used, with its percentiles a few
	// positions off.
	maxStatsAttempts = 4
)

var reportedPercents = []int{1, 5, 10, 25, 50, 75, 90, 95, 99}

// ReadStats returns the count, the percentiles and a histogram with at most bucketCount buckets of view.
func (s *Service) ReadStats(ctx context.Context, view *board.View, bucketCount int) (stats laureltype.Stats, err error) {
	if bucketCount < 0 || bucketCount > maxBucketCount {
		return stats, laureltype.Invalidf("buckets", "is %d; use 1-%d", bucketCount, maxBucketCount)
	}
	err = view.Read(ctx, func(reader *board.Reader) (err error) {
		query := statsQuery{reader: reader, board: reader.Board, bucketCount: cmp.Or(bucketCount, defaultBucketCount)}
		stats, err = query.run(ctx)
		stats.Period, stats.Scope = reader.DescribePeriod(), reader.Ranking.Scope
		return err
	})
	return stats, err
}

// statsQuery computes statistics from a few seeks. The positions to seek depend on the ranking's bounds, so
// each read also rereads the bounds, and its result is used if they have not changed.
type statsQuery struct {
	reader      *board.Reader
	board       *board.Compiled
	bucketCount int
}

// scoreBounds is the size of a ranking and the range of its scores, in units.
type scoreBounds struct {
	total              int
	minScore, maxScore int64
}

func (q *statsQuery) run(ctx context.Context) (laureltype.Stats, error) {
	call := &q.reader.Call
	var assumed scoreBounds
	for attempt := 1; ; attempt++ {
		call.Queries = append(call.Queries[:0], q.newEntryQuery(q.board.IsAscending(), 0), q.newEntryQuery(!q.board.IsAscending(), 0))
		bucketStarts := q.addDistributionQueries(assumed)
		if err := q.reader.Read(ctx, call); err != nil {
			return laureltype.Stats{}, err
		}
		lowest, highest := &call.Windows[0], &call.Windows[1]
		if len(lowest.Rows) == 0 {
			return laureltype.Stats{Percentiles: []laureltype.Percentile{}, Histogram: []laureltype.Bucket{}}, nil
		}
		actual := scoreBounds{lowest.Total, q.getScore(lowest), q.getScore(highest)}
		if actual == assumed || attempt == maxStatsAttempts {
			return q.buildStats(actual, call.Windows[2:], bucketStarts), nil
		}
		assumed = actual
	}
}

// newEntryQuery returns the query for the entry at offset from the first or the last rank.
func (q *statsQuery) newEntryQuery(fromFirstRank bool, offset int) store.Query {
	if fromFirstRank {
		return store.Query{Table: &q.reader.Ranking.Table, Seek: store.SeekStart, From: offset, Count: 1}
	}
	return store.Query{Table: &q.reader.Ranking.Table, Seek: store.SeekEnd, From: -offset - 1, Count: 1}
}

func (q *statsQuery) getScore(window *store.Window) int64 {
	return q.board.Layout.Number(window.Rows[0].Value, 0)
}

// addDistributionQueries adds a query for each percentile and for each boundary between buckets. It returns
// the lowest score of each bucket but the first.
func (q *statsQuery) addDistributionQueries(bounds scoreBounds) (bucketStarts []int64) {
	if bounds.total == 0 {
		return nil
	}
	call := &q.reader.Call
	for _, percent := range reportedPercents {
		call.AddQuery(q.newEntryQuery(q.board.IsAscending(), (bounds.total*percent+99)/100-1))
	}
	span := uint64(bounds.maxScore) - uint64(bounds.minScore)
	width := span/uint64(q.bucketCount) + 1
	for i := uint64(1); i < uint64(q.bucketCount) && i <= span/width; i++ {
		start := bounds.minScore + int64(i*width)
		firstScoreAfterBoundary := start
		if !q.board.IsAscending() {
			firstScoreAfterBoundary = start - 1
		}
		call.AddQuery(store.Query{Table: &q.reader.Ranking.Table, Seek: store.SeekSortKey, Order: q.board.Layout.FirstSortKey(firstScoreAfterBoundary)})
		bucketStarts = append(bucketStarts, start)
	}
	return bucketStarts
}

// buildStats takes windows, the results of addDistributionQueries.
func (q *statsQuery) buildStats(bounds scoreBounds, windows []store.Window, bucketStarts []int64) laureltype.Stats {
	toNumber := func(units int64) laureltype.Number { return laureltype.Decimal(units, q.board.ScoreDecimals) }
	stats := laureltype.Stats{Count: bounds.total, Min: toNumber(bounds.minScore), Max: toNumber(bounds.maxScore)}
	for i, percent := range reportedPercents {
		score := bounds.maxScore
		if len(windows[i].Rows) > 0 {
			score = q.getScore(&windows[i])
		}
		stats.Percentiles = append(stats.Percentiles, laureltype.Percentile{Percent: percent, Score: toNumber(score)})
	}
	bucketMin, countedEntries := bounds.minScore, 0
	for i, nextStart := range bucketStarts {
		entriesBelow := windows[len(reportedPercents)+i].Position
		if !q.board.IsAscending() {
			entriesBelow = bounds.total - entriesBelow
		}
		if nextStart > bucketMin && nextStart <= bounds.maxScore {
			stats.Histogram = append(stats.Histogram, laureltype.Bucket{Min: toNumber(bucketMin), Max: toNumber(nextStart - 1), Count: entriesBelow - countedEntries})
			bucketMin, countedEntries = nextStart, entriesBelow
		}
	}
	stats.Histogram = append(stats.Histogram, laureltype.Bucket{Min: toNumber(bucketMin), Max: stats.Max, Count: bounds.total - countedEntries})
	return stats
}
