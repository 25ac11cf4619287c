package write

import (
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// groupAssignment is a submit's access to its member's entry in the period's schema.AssignmentsScope.
type groupAssignment struct {
	board.WritePrecondition
	entryRow commit.RowRef
	// request is set once the submit has found that the member has no group.
	request *assignmentRequest
}

func (op *SubmitOp) needsAssignment() bool {
	return op.assignment != nil && op.Status != laureltype.Held && !op.targets[0].closed
}

// ensureAssigned reports whether the member has a group, or has been given one that writeAssignment can
// record. If it returns false and no error, it has requested one and deferred the op.
func (op *SubmitOp) ensureAssigned(tx *commit.Tx) (bool, error) {
	assignment := op.assignment
	if ready, err := assignment.EnsureOpen(tx, op.Board, &op.reopenProgress); !ready || tx.Exists(assignment.entryRow) {
		return ready, err
	}
	if request := assignment.request; request != nil && request.IsDone() {
		if err := request.Err(); !apierror.IsVersionMismatch(err) {
			return err == nil, apierror.Convert(apierror.BeforeWrite(err))
		}
		assignment.request = nil
	}
	if assignment.request == nil {
		assignment.request = op.service.assigner.requestAssignment(op.Board, assignment.Period, op.Member)
	}
	tx.Defer()
	return false, nil
}

func (op *SubmitOp) writeAssignment(tx *commit.Tx) {
	if assignment := op.assignment; !tx.Exists(assignment.entryRow) {
		tx.Set(assignment.entryRow, schema.EncodeAssignment(assignment.request.group, op.Time))
		assignment.RecordWrite(tx, op.Board, true)
	}
}

// PeriodBarrier detects when a sequence of submits to a board with a league moves on to a later period. A
// member's group there depends on the standings of the period before, so the earlier submits must complete first.
type PeriodBarrier struct {
	started     bool
	latestStart int64
}

// Advance takes the start of the next submit's period, and reports whether the caller must wait for the earlier submits.
func (p *PeriodBarrier) Advance(periodStart int64) bool {
	isLater := p.started && periodStart > p.latestStart
	if isLater || !p.started {
		p.started, p.latestStart = true, periodStart
	}
	return isLater
}

// FindLeaguePeriodStart returns the start of the period with periodID or, if that is "", of the period of
// submitTime. It returns false on a board without a league, and for a period or a time that is invalid.
func FindLeaguePeriodStart(b *board.Compiled, submitTime time.Time, periodID string) (start int64, ok bool) {
	switch {
	case b.Spec.League == nil || laureltype.ValidateTime("time", submitTime) != nil:
		return 0, false
	case periodID != "":
		p, err := b.ParsePeriod(periodID)
		return p.Start, err == nil
	}
	return b.ActivePeriodsAt(clock.ToMicrosOr(submitTime, b.Now())).ByKind[0].Period.Start, true
}
