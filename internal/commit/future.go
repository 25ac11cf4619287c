package commit

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/laureltype"
)

// WriteGroup tracks the writes of one call, as a sync.WaitGroup would, and holds their share of a Limiter.
// It may be reused once Wait has returned true.
type WriteGroup struct {
	// OnDone, if set, is called when all the writes have completed, in place of waking Wait. It must
	// release the group's bytes from the Limiter.
	OnDone func()

	limiter   *Limiter
	bytes     int64
	remaining atomic.Int32
	done      chan struct{}
}

// Start admits writeCount writes, of size bytes in total.
func (g *WriteGroup) Start(limiter *Limiter, writeCount int, size int64) error {
	if g.done == nil && g.OnDone == nil {
		g.done = make(chan struct{}, 1)
	}
	g.limiter, g.bytes = limiter, size
	g.remaining.Store(int32(writeCount))
	return limiter.Acquire(size)
}

func (g *WriteGroup) completeOne() {
	switch {
	case g.remaining.Add(-1) > 0:
	case g.OnDone != nil:
		g.OnDone()
	default:
		g.limiter.Release(g.bytes)
		g.done <- struct{}{}
	}
}

// Wait reports whether all the writes completed before ctx ended.
func (g *WriteGroup) Wait(ctx context.Context) bool {
	canceled := ctx.Done()
	if canceled == nil {
		<-g.done
		return true
	}
	select {
	case <-g.done:
		return true
	case <-canceled:
		return false
	}
}

// WaitUntilRemaining waits until at most writeCount writes are incomplete. It polls, as it is rarely used.
func (g *WriteGroup) WaitUntilRemaining(ctx context.Context, writeCount int) error {
	for int(g.remaining.Load()) > writeCount {
		if !wait.SleepContext(ctx, time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}

// Future is the state that an op shares with its caller: whether it has started, and its result. Ops embed it.
type Future struct {
	// WriteGroup must be set before the op is queued.
	WriteGroup *WriteGroup

	state atomic.Int32
	err   error
}

// The states of a Future.
const (
	futureQueued = iota
	futureStarted
	futureCompleted
	futureCanceled
)

// TryStart marks the op as started. If its caller has already canceled it, it completes the op and returns false.
func (f *Future) TryStart() bool {
	if f.state.Load() == futureStarted || f.state.CompareAndSwap(futureQueued, futureStarted) {
		return true
	}
	f.WriteGroup.completeOne()
	return false
}

// Complete records the result and returns the op to its caller. The op must not be accessed afterwards.
func (f *Future) Complete(err error) {
	f.err = err
	f.state.Store(futureCompleted)
	f.WriteGroup.completeOne()
}

// Fail implements Op.
func (f *Future) Fail(err error) { f.Complete(apierror.Convert(err)) }

// Err returns the result of a completed op.
func (f *Future) Err() error { return f.err }

// ResultOrCancel returns the op's result after WriteGroup.Wait. If ctx ended first, it cancels an op that
// has not started and returns the error of ctx; for one that has started it returns ErrOutcomeUnknown.
func (f *Future) ResultOrCancel(ctx context.Context) error {
	switch {
	case f.state.CompareAndSwap(futureQueued, futureCanceled):
		return ctx.Err()
	case f.state.Load() == futureCompleted:
		return f.err
	}
	return laureltype.ErrOutcomeUnknown.Wrap(fmt.Errorf("%w while the write was in flight; send it again with the same id", ctx.Err()))
}
