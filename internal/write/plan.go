package write

import (
	"cmp"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// Plan validates the submission against b, and resolves its targets.
func (op *SubmitOp) Plan(b *board.Compiled) (err error) {
	if err := b.CheckWritable(); err != nil {
		return err
	}
	if op.ColumnValues, err = op.ToColumnValues(b, op.unitsBuffer[:]); err != nil {
		return err
	}
	if op.isGuarded && isSigned(b) {
		if err := op.verifySignature(b); err != nil {
			return err
		}
	}
	op.Board, op.dedupChecks, op.hasOriginalTargets = b, op.newDedupChecks(b), false
	if err := op.resolveTargets(op.Time); err != nil {
		return err
	}
	// With an idempotency key, it may be the duplicate of a submit that arrived in time.
	if op.firstOpenTarget() == nil && len(op.dedupChecks) == 0 {
		return op.newClosedError()
	}
	return nil
}

// PlanImportRow validates row and plans op to apply it to b, unguarded and also in closed periods. If b has
// no Handle, op is only for a dry run, and assigns no league group.
func (s *Service) PlanImportRow(op *SubmitOp, b *board.Compiled, row *laureltype.ImportRow, now, timestamp int64) error {
	if row.Err != nil {
		return row.Err
	}
	if err := op.Init(&row.Submission, now, timestamp, s.deps.Caps.Nesting); err != nil {
		return err
	}
	op.service, op.backfill, op.replacesInPeriod = s, true, row.Period
	if err := op.Plan(b); err != nil {
		return err
	}
	if op.firstOpenTarget() == nil {
		return op.newClosedError()
	}
	if b.Handle == nil {
		op.assignment = nil // an assignment cannot refuse a row
	}
	return nil
}

// TargetRankings yields the rankings that Plan resolved.
func (op *SubmitOp) TargetRankings(yield func(*board.Ranking) bool) {
	for i := range op.targets {
		if !yield(op.targets[i].Ranking) {
			return
		}
	}
}

// resolveTargets sets the targets for a submit at submitTime.
func (op *SubmitOp) resolveTargets(submitTime int64) (err error) {
	op.targets, op.assignment = op.targetBuffer[:0], nil
	switch {
	case op.replacesInPeriod != "":
		err = op.addReplacedTarget()
	case op.approvedReview != nil:
		for _, ranking := range op.Board.ParseRankingKeys(op.approvedReview.RankingKeys) {
			op.addTarget(ranking, false)
		}
	default:
		err = op.addCalendarTargets(submitTime)
	}
	if first := op.firstOpenTarget(); first != nil && first.Scope == "" && op.Board.Spec.League != nil {
		op.assignment = new(groupAssignment)
		op.assignment.Ranking = op.Board.WithScope(first.Ranking, schema.AssignmentsScope)
	}
	return err
}

func (op *SubmitOp) addTarget(ranking *board.Ranking, closed bool) {
	op.targets = append(op.targets, submitTarget{WritePrecondition: board.WritePrecondition{Ranking: ranking}, closedByCalendar: closed, closed: closed})
}

// addCalendarTargets adds a target for each scope in each period that contains submitTime.
func (op *SubmitOp) addCalendarTargets(submitTime int64) error {
	b := op.Board
	periods := b.ActivePeriodsAt(submitTime).All
	targetsPerPeriod, includesOverall := len(op.Scopes), len(op.Scopes) == 0 || *b.Spec.Overall
	if includesOverall {
		targetsPerPeriod++
	}
	if targetCount := len(periods) * targetsPerPeriod; targetCount > laureltype.MaxRankings {
		return laureltype.Invalidf("scopes", "with the board's %d periods they make %d rankings; a submit reaches at most %d", len(periods), targetCount, laureltype.MaxRankings)
	} else if targetCount > 1 {
		op.targets = slices.Grow(op.targets, targetCount)
	}
	boardIsClosed := submitTime < b.Opens || submitTime >= b.Closes
	for _, overall := range periods {
		closed := boardIsClosed || !op.backfill && op.receivedAt >= overall.ClosesAt
		if includesOverall {
			op.addTarget(overall, closed)
		}
		for _, scope := range op.Scopes {
			op.addTarget(b.WithScope(overall, scope), closed)
		}
	}
	return nil
}

func (op *SubmitOp) addReplacedTarget() error {
	p, err := op.Board.ParsePeriod(op.replacesInPeriod)
	if err != nil {
		return err
	}
	if len(op.Scopes) > 1 {
		return laureltype.Invalidf("scopes", "a row that names its period restores one ranking; specify at most one scope")
	}
	op.addTarget(op.Board.NewRanking(p, cmp.Or(op.Scopes...)), false)
	return nil
}

// newClosedError returns the error for a submit whose targets are all closed.
func (op *SubmitOp) newClosedError() error {
	b, submitTime := op.Board, clock.ToTime(op.Time).Format(time.RFC3339)
	switch {
	case op.Time < b.Opens:
		return laureltype.ErrPeriodClosed.FieldErrorf("time", "%s is before board %q opens, at %s", submitTime, b.Name, b.Spec.Opens.Format(time.RFC3339))
	case op.Time >= b.Closes || len(op.targets) == 0:
		return laureltype.ErrPeriodClosed.FieldErrorf("time", "%s is too late: board %q closes at %s", submitTime, b.Name, b.Spec.Closes.Format(time.RFC3339))
	}
	first := &op.targets[0]
	if !first.closedByCalendar && first.HasUserScope() {
		return laureltype.ErrPeriodClosed.FieldErrorf("scopes", "%q is closed in period %s; an admin can write it with backfill", first.Scope, first.Period.ID)
	}
	return laureltype.ErrPeriodClosed.FieldErrorf("time", "%s is in period %s, which is closed; an admin can write it with backfill", submitTime, first.Period.ID)
}
