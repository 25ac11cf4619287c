package write

import (
	"context"
	"fmt"
	"sync"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/laureltype"
)

// Enqueue submits without waiting for the store. If it returns nil, onDone is called once with the result;
// if onDone is nil, a failure is logged.
func (s *Service) Enqueue(ctx context.Context, handle *board.Handle, submission *laureltype.Submission, onDone func(laureltype.Result, error)) error {
	if start, ok := FindLeaguePeriodStart(handle.Load(), submission.Time, ""); ok && handle.LastEnqueuedPeriodStart.Swap(start) < start {
		// See PeriodBarrier. Acquiring the whole budget waits for all earlier submits.
		if err := s.enqueueBudget.Acquire(ctx, enqueueBudgetBytes); err != nil {
			return err
		}
		s.enqueueBudget.Release(enqueueBudgetBytes)
	}
	size := estimateBytes(submission)
	if err := s.enqueueBudget.Acquire(ctx, size); err != nil {
		return err
	}
	call := new(submitCall)
	if onDone != nil {
		call.op.result = &call.result
	}
	reportResult := func() {
		defer s.deps.Limiter.Release(size)
		defer s.enqueueBudget.Release(size)
		if err := call.op.Err(); onDone != nil {
			onDone(call.result, err)
		} else if err != nil {
			s.deps.Logger.Error(fmt.Sprintf("an enqueued submit to board %q failed", handle.Name), "error", err)
		}
	}
	call.group.OnDone = func() { s.callbacks.add(reportResult) }
	err := s.enqueueSubmission(ctx, handle, call, submission)
	if err != nil {
		s.enqueueBudget.Release(size)
	}
	return err
}

// callbackQueue runs users' callbacks in order on its own goroutine, so that they cannot block a commit queue.
// It cannot use a background.Group, because it must keep running while the DB closes.
type callbackQueue struct {
	mu      sync.Mutex
	pending []func()
	running bool
}

func (q *callbackQueue) add(callback func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, callback)
	if !q.running {
		q.running = true
		go q.run()
	}
}

func (q *callbackQueue) run() {
	for {
		q.mu.Lock()
		callbacks := q.pending
		q.pending, q.running = nil, len(callbacks) > 0
		q.mu.Unlock()
		if len(callbacks) == 0 {
			return
		}
		for _, callback := range callbacks {
			callback()
		}
	}
}
