package write

import (
	"slices"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// NewReviewNotFoundError returns the error for a review that does not exist.
func NewReviewNotFoundError(id string) error {
	return laureltype.ErrNotFound.Errorf("there is no review %.64q; it may have been decided already", id)
}

// maxMemberReviews is the cap on one member's pending reviews on a board.
const maxMemberReviews = 20

// ReviewDeletion deletes a review in a commit round, and removes it from its member's schema.ReviewIDs.
type ReviewDeletion struct {
	id                string
	reviewRow, idsRow commit.RowRef
}

// DeclareReviewDeletion declares the rows that deleting review writes.
func DeclareReviewDeletion(tx *commit.Tx, review *schema.StoredReview) ReviewDeletion {
	return ReviewDeletion{review.ID, tx.DeclareRow(schema.ReviewsTable, review.ID), declareReviewIDs(tx, review.Member)}
}

// CheckPending returns an error if the review no longer exists.
func (d ReviewDeletion) CheckPending(tx *commit.Tx) error {
	if !tx.Exists(d.reviewRow) {
		return NewReviewNotFoundError(d.id)
	}
	return nil
}

// Apply deletes the review.
func (d ReviewDeletion) Apply(tx *commit.Tx) {
	tx.Set(d.reviewRow, nil)
	tx.Set(d.idsRow, slices.DeleteFunc(schema.DecodeReviewIDs(tx.Get(d.idsRow)), func(id string) bool { return id == d.id }).Encode())
}

func declareReviewIDs(tx *commit.Tx, member string) commit.RowRef {
	return tx.DeclareRow(schema.MemberReviewsTable, schema.MemberReviewsKey(member))
}

// memberReviews is a submit's view of its member's pending reviews.
type memberReviews struct {
	idsRow commit.RowRef
	// idsToVerify is set once the member appears to be at the cap. reviewRows is parallel to it.
	idsToVerify schema.ReviewIDs
	reviewRows  []commit.RowRef
}

func (m *memberReviews) declareReads(tx *commit.Tx, member string) {
	m.idsRow, m.reviewRows = declareReviewIDs(tx, member), m.reviewRows[:0]
	for _, id := range m.idsToVerify {
		m.reviewRows = append(m.reviewRows, tx.DeclareRow(schema.ReviewsTable, id))
	}
}

// listPending returns the ids of the member's reviews, without those that this round found deleted.
func (m *memberReviews) listPending(tx *commit.Tx) schema.ReviewIDs {
	return slices.DeleteFunc(schema.DecodeReviewIDs(tx.Get(m.idsRow)), func(id string) bool {
		i := slices.Index(m.idsToVerify, id)
		return i >= 0 && !tx.Exists(m.reviewRows[i])
	})
}

// checkReviewCaps returns an error if the queue, or the member's share of it, is full. In a small queue the share
// is a tenth of the shard's part. Before it refuses a member, it takes a round to verify that their reviews exist.
func (op *SubmitOp) checkReviewCaps(tx *commit.Tx) error {
	queueCap, shardCount, reviews := op.service.deps.Caps.Reviews, op.Board.ShardCount(), op.memberReviews
	if *tx.Count(op.reviewCount)*shardCount >= queueCap {
		return laureltype.ErrGuard.Errorf("%s; and the review queue is full, at its cap of %d", op.guards.verdict.Reason, queueCap)
	}
	memberCap, pendingIDs := min(max(queueCap/shardCount/10, 1), maxMemberReviews), reviews.listPending(tx)
	switch {
	case len(pendingIDs) < memberCap:
		return nil
	case reviews.idsToVerify == nil:
		reviews.idsToVerify = pendingIDs
		tx.Defer()
		return ErrDeferred
	}
	return laureltype.ErrGuard.Errorf("%s; and this member's share of the review queue is full, at its cap of %d", op.guards.verdict.Reason, memberCap)
}

// insertReview queues a held or flagged submit for review. counters are the member's after a flagged submit.
func (op *SubmitOp) insertReview(tx *commit.Tx, counters schema.GuardCounters) error {
	verdict := op.guards.verdict
	review := schema.StoredReview{Review: laureltype.Review{
		ID: schema.NewReviewID(op.Member), Member: op.Member, Reason: verdict.Reason, Action: verdict.Action,
		Queued: clock.ToTime(op.service.deps.Clock.ReserveTimestamps(op.receivedAt, 1)), Submit: op.toSubmission(),
	}}
	for target := range op.openTargets {
		review.RankingKeys = append(review.RankingKeys, target.Key())
	}
	if op.Status != laureltype.Held {
		review.Undo = op.newUndoRecord(counters)
	}
	row := review.Encode()
	if len(row) > store.MaxValue {
		review.Undo = nil
		if row = review.Encode(); len(row) > store.MaxValue {
			return laureltype.ErrGuard.Errorf("%s; and the submit has too many scopes to be queued for review", review.Reason)
		}
	}
	op.guards.reviewID = review.ID
	*tx.Count(op.reviewCount)++
	tx.Set(op.memberReviews.idsRow, append(op.memberReviews.listPending(tx), review.ID).Encode())
	tx.Insert(store.Swap{Table: schema.ReviewsTable, Key: review.ID, New: row})
	if op.Status == laureltype.Held {
		tx.Insert(op.Board.NewEventSwap(laureltype.SubmitHeld, laureltype.EventData{Review: review.ID, Member: op.Member, Reason: verdict.Reason}))
	}
	return nil
}

func (op *SubmitOp) newUndoRecord(counters schema.GuardCounters) *schema.UndoRecord {
	undo := &schema.UndoRecord{CounterEpoch: op.Board.Definition.CounterEpoch}
	undo.SubmitCount, undo.EditCount = counters.Totals()
	for target := range op.openTargets {
		undo.Before, undo.After = append(undo.Before, target.before), append(undo.After, target.after)
	}
	return undo
}
