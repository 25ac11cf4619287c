package client

import (
	"context"
	"iter"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/paging"
)

// Rankings lists the periods and scopes that have entries.
func (b *Board) Rankings(ctx context.Context, q laurel.RankingsQuery) (laurel.RankingList, error) {
	query := buildListQuery(q.Limit, q.Cursor)
	setNonZero(query, "period", q.Period)
	return getJSON[laurel.RankingList](ctx, b.client, b.boardPath+"/rankings", query)
}

// AllRankings iterates over every ranking that has entries. The iteration ends after it yields an error.
func (b *Board) AllRankings(ctx context.Context) iter.Seq2[laurel.Ranking, error] {
	return paging.All(func(cursor string) ([]laurel.Ranking, string, error) {
		list, err := b.Rankings(ctx, laurel.RankingsQuery{Cursor: cursor})
		return list.Rankings, list.Next, err
	})
}

// RankOf returns the rank that a new member with score would have now.
func (v View) RankOf(ctx context.Context, score laurel.Number) (laurel.ProjectedRank, error) {
	query := v.buildRankingQuery()
	setNonZero(query, "score", score)
	return getJSON[laurel.ProjectedRank](ctx, v.client, v.boardPath+"/rank", query)
}

// Stats returns the ranking's entry count, percentiles and histogram. buckets is the maximum number of
// histogram buckets: 1-200, or 0 for the default of 20.
func (v View) Stats(ctx context.Context, buckets int) (laurel.Stats, error) {
	query := v.buildRankingQuery()
	setNonZero(query, "buckets", buckets)
	return getJSON[laurel.Stats](ctx, v.client, v.boardPath+"/stats", query)
}

// Close permanently closes the period or scope that the view selects, as [laurel.View.Close] does.
func (v View) Close(ctx context.Context) (laurel.CloseReport, error) {
	query := v.buildRankingQuery()
	if v.emptyPeriod {
		query.Set("period", "")
	}
	if v.emptyScope {
		query.Set("scope", "")
	}
	return executeLongCall[laurel.CloseReport](ctx, v.client, &apiCall{path: v.boardPath + "/close", query: query}, nil)
}

// Flush writes the ranking to the server's SQL table laurel_standings. options.Sink must be nil.
func (v View) Flush(ctx context.Context, options laurel.FlushOptions) (laurel.FlushReport, error) {
	if options.Sink != nil {
		return laurel.FlushReport{}, rejectLocalOption("Sink")
	}
	query := v.buildRankingQuery()
	setNonZero(query, "top", options.Top)
	setNonZero(query, "force", options.Force)
	return executeLongCall[laurel.FlushReport](ctx, v.client, &apiCall{path: v.boardPath + "/flush", query: query}, nil)
}
