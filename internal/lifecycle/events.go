package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// stepEmitClosedEvent adds the pending period.closed event of a ranking or, if ranking is nil, of a marker,
// in the commit that clears EventPending. The event describes subject.
func stepEmitClosedEvent(ctx context.Context, tx *board.StateTx, keyIndex int, ranking, subject *board.Ranking) error {
	if tx.States[keyIndex][0].EventPending && subject != nil {
		total, err := tx.Board.CountEntries(ctx, subject)
		if err != nil {
			return err
		}
		pendingReviews, err := countPendingReviews(ctx, tx.Board, subject)
		if err != nil {
			return err
		}
		tx.AddEvent(laureltype.PeriodClosed, laureltype.EventData{Period: subject.Period.ID, Scope: subject.Scope, Total: &total, PendingReviews: &pendingReviews})
	}
	tx.Update(keyIndex, ranking, func(state *schema.RankingState) { state.EventPending = false })
	return nil
}

// countPendingReviews counts the reviews that could still change ranking or, for an overall ranking, its period.
func countPendingReviews(ctx context.Context, b *board.Compiled, ranking *board.Ranking) (count int, err error) {
	// No submit arrives more than the clock skew before its period starts.
	maxSkew := board.MaxClockSkew.Microseconds()
	start := schema.ReviewSortKey(max(ranking.Period.Start, maxSkew) - maxSkew)
	mayMatch := schema.NewReviewPrefilter(ranking.Key())
	matches := func(key string) bool {
		return key == ranking.Key() || ranking.Scope == "" && strings.HasPrefix(key, ranking.Key())
	}
	err = rank.Walk(ctx, b.Shards.Read, schema.ReviewsTable, start, func(row store.Row) error {
		if !mayMatch(row.Value) {
			return nil
		}
		review, err := schema.DecodeReview(row.Value)
		if slices.ContainsFunc(review.RankingKeys, matches) {
			count++
		}
		return err
	})
	return count, err
}

func addRevisedEvent(tx *board.StateTx, ranking *board.Ranking) {
	tx.AddEvent(laureltype.PeriodRevised, laureltype.EventData{Period: ranking.Period.ID, Scope: ranking.Scope})
}

// EmitRevisedEvents emits period.revised for the evicted rankings of b among changed, whose copies have been
// changed in the archive. Rankings that are still in the store get their event when they are fenced again.
func EmitRevisedEvents(ctx context.Context, b *board.Compiled, changed []store.RankingID) error {
	var keys []string
	for _, id := range changed {
		if id.BoardID == b.ID && id.Scope != schema.AssignmentsScope {
			keys = append(keys, schema.RankingKey(id.Period, id.Scope))
		}
	}
	for page := range slices.Chunk(keys, board.StatesPerPage) {
		tx, err := b.ReadStates(ctx, page...)
		if err != nil {
			return err
		}
		for i, key := range page {
			if ranking := b.ParseRankingKey(key); ranking != nil && tx.States[i].AnyIn(schema.PhaseEvicted) {
				addRevisedEvent(tx, ranking)
			}
		}
		if _, err := tx.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}
