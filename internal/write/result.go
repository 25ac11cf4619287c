package write

import (
	"bytes"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
)

// rankQueries has the indexes of a submit's queries in its round.
type rankQueries struct {
	rankAfter, rankBefore, tiedRows int
}

// AddQueries implements commit.Op. It requests the ranks of the submit's own values. Later submits in the same
// commit may move the member's entry ahead of these, and computeRank then discounts it.
func (op *SubmitOp) AddQueries(tx *commit.Tx) {
	if op.result == nil || op.ApplyErr != nil {
		return
	}
	target, style := op.firstOpenTarget(), op.Board.RankStyle
	isOutranked := false
	if len(target.after) > 0 {
		op.rankQueries.rankAfter = tx.AddQuery(style.ValueQuery(&target.Table, op.Member, target.after))
		isOutranked = op.isOutrankedByFinalEntry(tx, target, target.after)
	}
	if sortKey := op.getPreviousSortKey(target); len(sortKey) > 0 {
		op.rankQueries.rankBefore = tx.AddQuery(style.ValueQuery(&target.Table, op.Member, sortKey))
		isOutranked = isOutranked || op.isOutrankedByFinalEntry(tx, target, sortKey)
	}
	if isOutranked && style == rank.Dense {
		op.rankQueries.tiedRows = tx.AddQuery(rank.TiedRowsQuery(&target.Table, tx.Get(target.entryRow)))
	}
}

// getPreviousSortKey returns the prefix of the member's previous entry that determines its rank, or nil if the
// result has no previous rank.
func (op *SubmitOp) getPreviousSortKey(target *submitTarget) []byte {
	switch {
	case !op.includePreviousRank:
		return nil
	case op.Status != laureltype.Duplicate:
		return target.before
	case len(op.original.PreviousSortKey) != target.Table.OrderLen:
		return nil
	}
	return op.original.PreviousSortKey
}

// isOutrankedByFinalEntry reports whether the member's entry, as the commit leaves it, ranks ahead of value.
func (op *SubmitOp) isOutrankedByFinalEntry(tx *commit.Tx, target *submitTarget, value []byte) bool {
	final := tx.Get(target.entryRow)
	return len(final) > 0 && op.Board.RankStyle.Outranks(&target.Table, final, value)
}

// computeRank returns the rank of value from the query with queryIndex, or 0 if another shard failed to answer.
func (op *SubmitOp) computeRank(tx *commit.Tx, target *submitTarget, value []byte, queryIndex int) int {
	window, style := tx.QueryResult(queryIndex), op.Board.RankStyle
	if window == nil {
		return 0
	}
	// With dense ranks, the member's final entry adds a rank only if no one else has its score.
	if op.isOutrankedByFinalEntry(tx, target, value) && (style != rank.Dense || rank.HasNoTies(&target.Table, tx.QueryResult(op.rankQueries.tiedRows))) {
		return max(style.Rank(window)-1, 1)
	}
	return style.Rank(window)
}

func (op *SubmitOp) buildResult(tx *commit.Tx) {
	b, result, first := op.Board, op.result, op.firstOpenTarget()
	// One allocation serves the most common result.
	buffer := new(struct {
		previous laureltype.Previous
		rankings [1]laureltype.RankingResult
	})
	result.Status, result.Rankings, result.Review = op.Status, buffer.rankings[:0], op.guards.reviewID
	if len(op.targets) > 1 {
		result.Rankings = make([]laureltype.RankingResult, 0, len(op.targets))
	}
	for i := range op.targets {
		if target := &op.targets[i]; target.closed {
			result.Skipped = append(result.Skipped, laureltype.Skipped{Period: target.Period.ID, Scope: target.Scope})
		} else if len(target.after) > 0 && op.Status != laureltype.Held {
			result.Rankings = append(result.Rankings,
				laureltype.RankingResult{Period: target.Period.ID, Scope: target.Scope, Score: b.DecodeScore(target.after), Changed: target.changed})
		}
	}
	if sortKey := op.getPreviousSortKey(first); len(first.after)+len(sortKey) > 0 && !tx.HasQueryResults() {
		result.RankUnavailable = true
		op.rankRetry = &rankRetry{b, first.Ranking, op.Member, bytes.Clone(first.after), bytes.Clone(sortKey)}
	}
	if len(first.after) > 0 {
		total := 0
		if window := tx.QueryResult(op.rankQueries.rankAfter); window != nil {
			total = window.Total
		}
		result.Entry = b.DecodeEntry(op.Member, first.after, op.computeRank(tx, first, first.after, op.rankQueries.rankAfter), total)
	}
	switch isDuplicate := op.Status == laureltype.Duplicate; {
	case isDuplicate && op.original.HasPrevious:
		buffer.previous.Score = laureltype.Decimal(op.original.PreviousUnits, op.original.PreviousDecimals)
	case !isDuplicate && len(first.before) > 0:
		buffer.previous.Score = b.DecodeScore(first.before)
	default:
		return
	}
	result.Previous = &buffer.previous
	if sortKey := op.getPreviousSortKey(first); len(sortKey) > 0 {
		result.Previous.Rank = op.computeRank(tx, first, sortKey, op.rankQueries.rankBefore)
	}
}
