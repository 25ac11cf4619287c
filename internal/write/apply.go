package write

import (
	"bytes"
	"errors"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// ErrDeferred is the ApplyErr of a submit that has called commit.Tx.Defer. Its caller never sees it.
var ErrDeferred = errors.New("deferred to the next round")

// requireReady converts the result of a step that defers the op if it is not ready.
func requireReady(ready bool, err error) error {
	if !ready && err == nil {
		return ErrDeferred
	}
	return err
}

// Apply implements commit.Op.
func (op *SubmitOp) Apply(tx *commit.Tx) {
	for target := range op.openTargets {
		target.before = tx.Get(target.entryRow)
		target.after, target.changed = target.before, false
		target.closed = !op.backfill && !op.hasOriginalTargets && target.IsClosed(tx)
	}
	op.guards.verdict, op.guards.reviewID, op.Status = laureltype.Verdict{}, "", laureltype.Duplicate
	isDuplicate, err := op.detectDuplicate(tx)
	if err == nil && !isDuplicate {
		if err = op.computeChanges(tx); err == nil {
			err = op.writeChanges(tx)
		}
	}
	if op.ApplyErr = err; err != nil {
		op.Status = laureltype.Refused
	}
}

// computeChanges sets the status and each target's new entry, without writing any row.
func (op *SubmitOp) computeChanges(tx *commit.Tx) error {
	if err := op.checkPreconditions(tx); err != nil {
		return err
	}
	if err := op.applyOperatorToTargets(tx); err != nil {
		return err
	}
	if op.isGuarded {
		if err := op.evaluateGuards(tx); err != nil {
			return err
		}
	}
	switch op.guards.verdict.Action {
	case laureltype.Refuse:
		return laureltype.ErrGuard.Errorf("%s", op.guards.verdict.Reason)
	case laureltype.Hold:
		op.Status = laureltype.Held
		for target := range op.openTargets {
			target.after, target.changed = target.before, false
		}
	}
	if err := op.checkCaps(tx); err != nil || !op.needsAssignment() {
		return err
	}
	return requireReady(op.ensureAssigned(tx))
}

// checkPreconditions checks that the submit is allowed, and that its open targets are writable.
func (op *SubmitOp) checkPreconditions(tx *commit.Tx) error {
	b := op.Board
	if op.approvedReview != nil {
		if err := op.reviewDeletion.CheckPending(tx); err != nil {
			return err
		}
	}
	switch {
	case b.Definition.HasBans && tx.Exists(op.banRow):
		return b.NewBannedError(op.Member)
	case op.firstOpenTarget() == nil:
		return op.newClosedError()
	case op.isGuarded && isSigned(b):
		if err := op.checkSignatureExpiry(b, tx.Now()); err != nil {
			return err
		}
	}
	for target := range op.openTargets {
		if err := requireReady(target.EnsureOpen(tx, b, &op.reopenProgress)); err != nil {
			return err
		}
	}
	return nil
}

func (op *SubmitOp) applyOperatorToTargets(tx *commit.Tx) error {
	b := op.Board
	op.Status = laureltype.Unchanged
	var entry key.Entry
	for target := range op.openTargets {
		stored := target.before
		if op.replacesInPeriod != "" {
			stored = nil
		}
		changed, err := applyOperator(b, &entry, stored, &op.ValidatedSubmission, &op.ColumnValues)
		if err != nil {
			return err
		}
		target.after = b.Layout.Append(tx.Buffer(b.Layout.FixedLen()+len(entry.Data)), &entry)
		if target.changed = changed && !bytes.Equal(target.before, target.after); target.changed {
			op.Status = laureltype.Applied
		}
	}
	return nil
}

// checkCaps enforces Caps.Scopes and Caps.Reviews. That needs row counts, which only the few submits that
// create a scope or a review read, in an extra round.
func (op *SubmitOp) checkCaps(tx *commit.Tx) error {
	newScopeCount, createsReview := 0, op.guards.verdict.Action != ""
	if len(op.Scopes) > 0 && op.Status != laureltype.Held {
		for target := range op.openTargets {
			if target.Period.ID == op.firstOpenTarget().Period.ID && target.CreatesScope(tx) {
				newScopeCount++
			}
		}
	}
	caps := &op.service.deps.Caps
	switch {
	case newScopeCount == 0 && !createsReview:
		return nil
	case !op.needsCounts || createsReview && op.memberReviews == nil:
		op.needsCounts = true
		if createsReview {
			op.memberReviews = new(memberReviews)
		}
		tx.Defer()
		return ErrDeferred
	case newScopeCount > 0 && *tx.Count(op.scopeCount)+newScopeCount > caps.Scopes:
		return laureltype.ErrTooLarge.FieldErrorf("scopes", "board %q has reached its cap of %d open scopes; close some, set close_idle_scopes, or raise the cap", op.Board.Name, caps.Scopes)
	case createsReview:
		if err := op.checkReviewCaps(tx); err != nil {
			return err
		}
	}
	*tx.Count(op.scopeCount) += newScopeCount
	return nil
}

// writeChanges writes the result of computeChanges. Only its first step can fail.
func (op *SubmitOp) writeChanges(tx *commit.Tx) error {
	var counters schema.GuardCounters
	if op.Status != laureltype.Held && op.usesGuardCounters() {
		counters = op.computeGuardCounters(tx)
	}
	if op.guards.verdict.Action != "" {
		if err := op.insertReview(tx, counters); err != nil {
			return err
		}
	}
	for i := range op.dedupChecks {
		op.dedupChecks[i].writeRecord(tx, op)
	}
	if op.Status == laureltype.Held {
		return nil
	}
	for target := range op.openTargets {
		tx.Set(target.entryRow, target.after)
		target.RecordWrite(tx, op.Board, target.changed)
	}
	if counters != nil {
		tx.Set(op.guards.countersRow, counters)
	}
	if op.needsAssignment() {
		op.writeAssignment(tx)
	}
	if op.Board.HasMemberTTL() {
		recordActivity(tx, op.activityRow, op.Scopes)
	}
	if op.approvedReview != nil {
		op.reviewDeletion.Apply(tx)
	}
	return nil
}

// recordActivity records, in the member's row of schema.ActivityTable, a write to scopes at the store's time.
func recordActivity(tx *commit.Tx, row commit.RowRef, scopes []string) {
	old := schema.Activity(tx.Get(row))
	tx.Set(row, old.AppendUpdated(tx.Buffer(max(len(old), 8)), tx.Now().UnixMicro(), scopes))
}
