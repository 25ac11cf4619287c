package write

import (
	"context"
	"fmt"
	"math"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// guardState is what the guards have found out about a submit.
type guardState struct {
	// userVerdict is that of Config.Check.
	userVerdict laureltype.Verdict

	// The state of the last round. verdict is the more severe of userVerdict and that of the spec's guards.
	verdict     laureltype.Verdict
	countersRow commit.RowRef
	gain        int64
	reviewID    string
}

var actionSeverity = map[laureltype.Action]int{laureltype.Flag: 1, laureltype.Hold: 2, laureltype.Refuse: 3}

func (op *SubmitOp) runUserCheck(ctx context.Context, submission *laureltype.Submission) error {
	verdict, err := op.service.deps.Check(ctx, op.Board.Name, *submission)
	if err != nil && !apierror.HasCode(err) {
		return laureltype.ErrUnavailable.Wrap(fmt.Errorf("the check of the submit failed: %w", err))
	}
	if err != nil || verdict.Action == "" {
		return err
	}
	if verdict.Reason == "" || len(verdict.Reason) > laureltype.MaxID {
		verdict.Reason = fmt.Sprintf("caught by the application's own check %.200s", verdict.Reason)
	}
	op.guards.userVerdict = verdict
	return laureltype.NormalizeChoice("Check", &verdict.Action, laureltype.Hold, laureltype.Refuse, laureltype.Flag)
}

func (op *SubmitOp) usesGuardCounters() bool {
	return board.MaintainsCounters(op.Board.Guards) || op.service.deps.Check != nil
}

// evaluateGuards sets the verdict on a submit whose targets have their new entries.
func (op *SubmitOp) evaluateGuards(tx *commit.Tx) error {
	guards := op.Board.Guards
	op.guards.verdict = op.guards.userVerdict
	if guards == nil {
		return nil
	}
	violation, err := op.findBoundsViolation(guards)
	if violation == "" && err == nil && board.HasRateLimits(guards) {
		violation = op.findRateViolation(tx, guards)
	}
	if violation != "" && actionSeverity[guards.Action] > actionSeverity[op.guards.verdict.Action] {
		op.guards.verdict = laureltype.Verdict{Action: guards.Action, Reason: violation}
	}
	return err
}

// findBoundsViolation describes how the submit violates min or max, or returns "".
func (op *SubmitOp) findBoundsViolation(guards *laureltype.CompiledGuards) (string, error) {
	if guards.Min.IsZero() && guards.Max.IsZero() {
		return "", nil
	}
	switch units, present, err := op.getGuardedNumber(guards); {
	case err != nil || !present:
		return "", err
	case !guards.Min.IsZero() && units < guards.MinUnits:
		return fmt.Sprintf("%s: %s is below the guard's min, %s", guards.Field, laureltype.Decimal(units, guards.Decimals), guards.Min), nil
	case !guards.Max.IsZero() && units > guards.MaxUnits:
		return fmt.Sprintf("%s: %s is above the guard's max, %s", guards.Field, laureltype.Decimal(units, guards.Decimals), guards.Max), nil
	}
	return "", nil
}

// findRateViolation describes how the submit violates max_submits or max_gain, or returns "".
func (op *SubmitOp) findRateViolation(tx *commit.Tx, guards *laureltype.CompiledGuards) string {
	op.guards.gain = op.computeGain(guards)
	previousGain, submitCount := schema.GuardCounters(tx.Get(op.guards.countersRow)).SumWindow(op.computeGuardWindow(tx))
	describeWindow := func() string {
		if guards.WindowLength == 0 {
			return "in one period"
		}
		return "within " + string(guards.Window)
	}
	if guards.MaxSubmits > 0 && submitCount >= int64(guards.MaxSubmits) {
		return fmt.Sprintf("member: more than the guard's max_submits, %d, %s", guards.MaxSubmits, describeWindow())
	}
	if gain := op.guards.gain; !guards.MaxGain.IsZero() && gain > 0 && gain > guards.MaxGainUnits-previousGain {
		return fmt.Sprintf("%s: a gain of %s on top of %s exceeds the guard's max_gain, %s, %s",
			guards.Field, laureltype.Decimal(gain, guards.Decimals), laureltype.Decimal(previousGain, guards.Decimals), guards.MaxGain, describeWindow())
	}
	return ""
}

// getGuardedNumber returns the submit's own value of the number that the guards test. A computed score is
// computed from the submit's columns and, on a set board, the entry's other columns.
func (op *SubmitOp) getGuardedNumber(guards *laureltype.CompiledGuards) (units int64, present bool, err error) {
	b, values := op.Board, &op.ColumnValues
	if columnIndex := guards.NumberIndex - b.ColumnOffset; columnIndex >= 0 {
		return values.Units[columnIndex], values.Has(columnIndex), nil
	}
	var entry key.Entry
	if stored := op.firstOpenTarget().before; b.Spec.Op == laureltype.Set && len(stored) > 0 {
		b.Layout.Decode(&entry, stored)
	}
	for i := range b.Columns {
		if values.Has(i) {
			entry.Numbers[b.ColumnOffset+i] = values.Units[i]
		}
	}
	err = b.ComputeScore(&entry.Numbers)
	return entry.Numbers[0], true, err
}

// computeGain returns how much the guarded number improves in the first target. A new period, or a scope that
// the player chose, could hide a jump in the member's other entries, so in those cases the largest gain counts.
func (op *SubmitOp) computeGain(guards *laureltype.CompiledGuards) int64 {
	first := op.firstOpenTarget()
	gain := op.computeTargetGain(first, guards)
	if len(first.before) == 0 || first.Scope != "" {
		for target := range op.openTargets {
			if len(target.before) > 0 || first.Scope != "" {
				gain = max(gain, op.computeTargetGain(target, guards))
			}
		}
	}
	return gain
}

// computeTargetGain returns the improvement in one target, in which a new member starts from 0.
func (op *SubmitOp) computeTargetGain(target *submitTarget, guards *laureltype.CompiledGuards) int64 {
	layout, before := &op.Board.Layout, int64(0)
	if len(target.before) > 0 {
		before = layout.Number(target.before, guards.NumberIndex)
	}
	after := layout.Number(target.after, guards.NumberIndex)
	if !layout.Directions[guards.NumberIndex].SortsBefore(after, before) {
		return 0
	}
	return int64(min(uint64(max(after, before))-uint64(min(after, before)), math.MaxInt64))
}

func (op *SubmitOp) computeGuardWindow(tx *commit.Tx) schema.GuardWindow {
	b := op.Board
	window := schema.GuardWindow{Now: tx.Now().UnixMicro(), GainEpoch: b.Definition.GainEpoch}
	if length := b.Guards.WindowLength; length > 0 {
		window.Length = max(length.Microseconds(), 1)
	} else {
		window.PeriodEnd = b.ActivePeriodsAt(op.Time).ByKind[0].Period.End
	}
	return window
}

// computeGuardCounters returns the member's counters with this submit, or nil if none are to be stored.
//
// A member without counters gets them only for a rate limit or a flagged submit. An approval or an import
// counts toward no limit, but does count toward the totals, which prevent undoing an earlier submit.
func (op *SubmitOp) computeGuardCounters(tx *commit.Tx) schema.GuardCounters {
	counters := schema.GuardCounters(tx.Get(op.guards.countersRow))
	switch {
	case op.isGuarded && board.HasRateLimits(op.Board.Guards):
		return counters.RecordSubmit(tx.Buffer(len(counters)+schema.MaxGuardCountersGrowth), op.computeGuardWindow(tx), op.guards.gain)
	case len(counters) == 0 && op.guards.verdict.Action != laureltype.Flag:
		return nil
	case op.replacesInPeriod != "":
		return counters.AddToTotals(0, 1)
	}
	return counters.AddToTotals(1, 0)
}
