package write

import (
	"context"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/laureltype"
)

// SubmitBatch applies submissions to one board, in order. Each has its outcome at the same index.
func (s *Service) SubmitBatch(ctx context.Context, handle *board.Handle, submissions []laureltype.Submission) ([]laureltype.Outcome, error) {
	// Unlike an invalid item, a missing board fails the whole call.
	if err := handle.ReloadSpec(ctx); err != nil {
		return nil, err
	}
	return s.submitItems(ctx, len(submissions), func(i int) (*board.Handle, *laureltype.Submission, error) { return handle, &submissions[i], nil })
}

// SubmitMultiBoardBatch is SubmitBatch for submissions that each name their board.
func (s *Service) SubmitMultiBoardBatch(ctx context.Context, submissions []laureltype.BoardSubmission) ([]laureltype.Outcome, error) {
	errsByBoard := map[string]error{}
	return s.submitItems(ctx, len(submissions), func(i int) (handle *board.Handle, _ *laureltype.Submission, err error) {
		item := &submissions[i]
		if err = errsByBoard[item.Board]; err == nil {
			if handle, err = s.deps.Catalog.GetHandle(ctx, item.Board); err != nil {
				errsByBoard[item.Board] = err
			}
		}
		return handle, &item.Submission, err
	})
}

// submitItems applies itemCount submissions. getItem returns the submission even if it returns an error.
func (s *Service) submitItems(ctx context.Context, itemCount int, getItem func(i int) (*board.Handle, *laureltype.Submission, error)) ([]laureltype.Outcome, error) {
	if itemCount > laureltype.MaxBatch {
		return nil, laureltype.ErrTooLarge.FieldErrorf("scores", "has %d; send at most %d in a batch", itemCount, laureltype.MaxBatch)
	}
	if itemCount == 0 {
		return []laureltype.Outcome{}, nil
	}
	var size int64
	for i := range itemCount {
		_, submission, _ := getItem(i)
		size += estimateBytes(submission)
	}
	size = min(size, batchBudgetBytes)
	if err := s.batchBudget.Acquire(ctx, size); err != nil {
		return nil, err
	}
	defer s.batchBudget.Release(size)
	group := new(commit.WriteGroup)
	if err := group.Start(s.deps.Limiter, itemCount, size); err != nil {
		return nil, err
	}

	ops, now := make([]SubmitOp, itemCount), s.deps.Clock.NowMicros()
	firstTimestamp := s.deps.Clock.ReserveTimestamps(now, itemCount)
	checks, barriers := versionChecks{}, map[*board.Handle]PeriodBarrier{}
	for i := range ops {
		op := &ops[i]
		op.WriteGroup = group
		handle, submission, err := getItem(i)
		if err == nil {
			err = s.prepareSubmit(ctx, handle, op, submission, now, firstTimestamp+int64(i), checks)
		}
		if err == nil && op.assignment != nil {
			barrier := barriers[handle]
			if barrier.Advance(op.assignment.Period.Start) {
				err = group.WaitUntilRemaining(ctx, itemCount-i)
			}
			barriers[handle] = barrier
		}
		if err != nil {
			op.Complete(err)
		} else {
			op.Board.MemberQueue(op.Member).Add(op)
		}
	}
	group.Wait(ctx)

	// Canceling in reverse order ensures that a member's submits that ran are a prefix.
	outcomes := make([]laureltype.Outcome, itemCount)
	for i := itemCount - 1; i >= 0; i-- {
		if err := ops[i].ResultOrCancel(ctx); err != nil {
			outcomes[i] = laureltype.Outcome{Status: laureltype.Refused, Err: err}
		} else {
			outcomes[i].Status = ops[i].Status
		}
	}
	return outcomes, nil
}
