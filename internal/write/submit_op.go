package write

import (
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// SubmitOp is a submit as a commit.Op.
type SubmitOp struct {
	commit.Future
	ValidatedSubmission
	service *Service
	// result receives the result. It is nil if the caller needs only Status.
	result *laureltype.Result
	// replacesInPeriod, if set, is the id of the one period in which the submission replaces the member's entry.
	replacesInPeriod string
	// approvedReview, if set, is the held submit that this op applies, and whose review it deletes.
	approvedReview *schema.StoredReview
	// isGuarded is false for approvals and imports.
	isGuarded bool

	// The results of Plan, for one version of the board.
	Board        *board.Compiled
	ColumnValues ColumnValues
	targets      []submitTarget
	dedupChecks  []dedupCheck
	// assignment is set on a board with a league.
	assignment *groupAssignment
	// hasOriginalTargets means that targets are those of an earlier submit with the same id.
	hasOriginalTargets bool

	// The state that is kept across rounds.
	reopenProgress board.ReopenProgress
	needsCounts    bool
	// memberReviews is set once the submit is known to create a review.
	memberReviews *memberReviews

	// The state of the last round.
	banRow, activityRow     commit.RowRef
	reviewDeletion          ReviewDeletion
	scopeCount, reviewCount commit.RowRef
	guards                  guardState
	rankQueries             rankQueries
	Status                  laureltype.Status
	// original is the record of the first application. It is valid only if Status is Duplicate.
	original *schema.DedupRecord
	// rankRetry is set if the result has RankUnavailable.
	rankRetry *rankRetry
	// ApplyErr is why the last round refused the submit.
	ApplyErr error

	// Buffers for the most common case, which save allocations.
	unitsBuffer  [1]int64
	targetBuffer [1]submitTarget
}

// submitTarget is a ranking that a submit goes to.
type submitTarget struct {
	board.WritePrecondition
	// closedByCalendar is decided by Plan. closed also includes what the round read from the store.
	closedByCalendar, closed bool
	entryRow                 commit.RowRef
	// before and after are the member's encoded entry.
	before, after []byte
	changed       bool
}

// openTargets yields the targets that are not closed.
func (op *SubmitOp) openTargets(yield func(*submitTarget) bool) {
	for i := range op.targets {
		if !op.targets[i].closed && !yield(&op.targets[i]) {
			return
		}
	}
}

// firstOpenTarget returns the target that the result describes, or nil if all are closed.
func (op *SubmitOp) firstOpenTarget() *submitTarget {
	for target := range op.openTargets {
		return target
	}
	return nil
}

// GroupKey implements commit.Op.
func (op *SubmitOp) GroupKey() string { return op.Member }

// Bind implements commit.Op. If the spec has changed since Plan, it plans the submit again.
func (op *SubmitOp) Bind() (version uint64, rowCount int, ok bool) {
	if !op.TryStart() {
		return 0, 0, false
	}
	if planned, current := op.Board, op.Board.Handle.Load(); current != planned {
		if err := op.Plan(current); err != nil {
			op.Complete(err)
			return 0, 0, false
		}
		if current.Queues != planned.Queues {
			current.MemberQueue(op.Member).Add(op)
			return 0, 0, false
		}
	}
	return op.Board.Version, op.EstimateRowCount(), true
}

// EstimateRowCount estimates the number of rows that the op writes.
func (op *SubmitOp) EstimateRowCount() int { return len(op.targets) + len(op.dedupChecks) }

// DeclareReads implements commit.Op.
func (op *SubmitOp) DeclareReads(tx *commit.Tx) {
	b := op.Board
	for i := range op.targets {
		target := &op.targets[i]
		target.closed = target.closedByCalendar
		if !target.closed {
			target.entryRow = tx.DeclareRow(&target.Table, op.Member)
			target.Declare(tx)
		}
	}
	for i := range op.dedupChecks {
		op.dedupChecks[i].declareReads(tx)
	}
	if op.assignment != nil {
		op.assignment.entryRow = tx.DeclareRow(&op.assignment.Table, op.Member)
		op.assignment.Declare(tx)
	}
	if b.Definition.HasBans {
		op.banRow = tx.DeclareRow(schema.BansTable, op.Member)
	}
	if b.HasMemberTTL() {
		op.activityRow = tx.DeclareRow(schema.ActivityTable, op.Member)
	}
	if op.usesGuardCounters() {
		op.guards.countersRow = tx.DeclareRow(schema.GuardCountersTable, op.Member)
	}
	if op.approvedReview != nil {
		op.reviewDeletion = DeclareReviewDeletion(tx, op.approvedReview)
	}
	if op.memberReviews != nil {
		op.memberReviews.declareReads(tx, op.Member)
	}
	if op.needsCounts {
		op.scopeCount, op.reviewCount = tx.DeclareCount(schema.OpenScopesTable), tx.DeclareCount(schema.ReviewsTable)
	}
}

// Finish implements commit.Op.
func (op *SubmitOp) Finish(tx *commit.Tx) {
	op.RotateDedupTables(tx)
	if op.ApplyErr == nil && op.result != nil {
		op.buildResult(tx)
	}
	op.Complete(op.ApplyErr)
}
