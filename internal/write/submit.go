package write

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// submitCall is the memory of one submit, in a single allocation.
type submitCall struct {
	op     SubmitOp
	group  commit.WriteGroup
	result laureltype.Result
}

var submitCallPool = sync.Pool{New: func() any { return new(submitCall) }}

// Submit applies submission to all its open rankings, or to none, and returns when that is durable.
func (s *Service) Submit(ctx context.Context, handle *board.Handle, submission *laureltype.Submission) (laureltype.Result, error) {
	call := submitCallPool.Get().(*submitCall)
	call.op.result = &call.result
	if err := s.enqueueSubmission(ctx, handle, call, submission); err != nil {
		return laureltype.Result{}, err
	}
	completed := call.group.Wait(ctx)
	if err := call.op.ResultOrCancel(ctx); err != nil {
		return laureltype.Result{}, err
	}
	if call.op.rankRetry != nil {
		call.op.rankRetry.fillRanks(ctx, &call.result)
	}
	result := call.result
	if completed {
		call.op, call.result = SubmitOp{}, laureltype.Result{}
		submitCallPool.Put(call)
	}
	return result, nil
}

// ApplyHeldSubmit applies the submit of review, unguarded and to its original rankings, and deletes the review
// in the same commit.
func (s *Service) ApplyHeldSubmit(ctx context.Context, handle *board.Handle, review *schema.StoredReview) error {
	call, submission := new(submitCall), review.Submit
	call.op.approvedReview, submission.ID, submission.Backfill = review, "", true
	if err := s.enqueueSubmission(ctx, handle, call, &submission); err != nil {
		return err
	}
	call.group.Wait(ctx)
	return call.op.ResultOrCancel(ctx)
}

// enqueueSubmission validates submission and enqueues call.op as a single-write group.
func (s *Service) enqueueSubmission(ctx context.Context, handle *board.Handle, call *submitCall, submission *laureltype.Submission) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	op, now := &call.op, s.deps.Clock.NowMicros()
	if err := s.prepareSubmit(ctx, handle, op, submission, now, s.deps.Clock.ReserveTimestamps(now, 1), nil); err != nil {
		return err
	}
	if err := call.group.Start(s.deps.Limiter, 1, estimateBytes(submission)); err != nil {
		return err
	}
	op.WriteGroup = &call.group
	op.Board.MemberQueue(op.Member).Add(op)
	return nil
}

// versionChecks caches the result of checking that a board version is current, so that a batch of ten
// thousand invalid items asks the store once. The nil map caches nothing.
type versionChecks map[*board.Compiled]error

// prepareSubmit runs the steps of a submit that come before the commit queue.
func (s *Service) prepareSubmit(
	ctx context.Context, handle *board.Handle, op *SubmitOp, submission *laureltype.Submission, now, timestamp int64, checks versionChecks,
) error {
	if err := op.Init(submission, now, timestamp, s.deps.Caps.Nesting); err != nil {
		return err
	}
	op.service, op.isGuarded = s, op.approvedReview == nil
	for {
		b := handle.Load()
		planErr := op.Plan(b)
		if planErr == nil {
			return op.runUserHooks(ctx, submission)
		}
		// The error may be due to a stale spec, in which case the submit is planned again.
		versionErr, checked := checks[b]
		if !checked {
			if versionErr = handle.ClassifyError(ctx, b, b.CheckVersion(ctx)); errors.Is(versionErr, apierror.ErrSpecChanged) {
				continue
			}
			if checks != nil {
				checks[b] = versionErr
			}
		}
		return cmp.Or(versionErr, planErr)
	}
}

// runUserHooks calls Config.Check, and then the source for read-through.
func (op *SubmitOp) runUserHooks(ctx context.Context, submission *laureltype.Submission) error {
	deps := &op.service.deps
	if deps.Check != nil && op.isGuarded {
		if err := op.runUserCheck(ctx, submission); err != nil {
			return err
		}
	}
	if deps.ReadThrough != nil {
		if first := op.firstOpenTarget(); first != nil {
			return deps.ReadThrough(ctx, op.Board.Handle, first.Ranking, op.Member)
		}
	}
	return nil
}

// estimateBytes estimates the memory of a queued submission.
func estimateBytes(submission *laureltype.Submission) int64 {
	const bytesPerScope = 256
	return int64(commit.OpBytes + min(len(submission.Member), laureltype.MaxMember) + min(len(submission.Data), laureltype.MaxData) +
		bytesPerScope*min(len(submission.Scopes), laureltype.MaxRankings))
}
