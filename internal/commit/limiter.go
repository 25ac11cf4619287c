package commit

import (
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/laureltype"
)

const (
	// MaxQueuedBytes bounds the memory of the writes that are waiting for the store.
	MaxQueuedBytes = 512 << 20
	// OpBytes estimates the memory of one queued op, without its strings.
	OpBytes = 640

	// closedFlag is added to Limiter.bytes by Close, so that one atomic add checks both the limit and the state.
	closedFlag = 1 << 62
)

// Limiter is admission control for writes. It counts the bytes in flight, to bound them and to let Close
// wait for them.
type Limiter struct {
	bytes       atomic.Int64
	used        atomic.Bool
	drained     chan struct{}
	drainedOnce sync.Once
}

// NewLimiter returns an open Limiter.
func NewLimiter() *Limiter { return &Limiter{drained: make(chan struct{})} }

// Acquire admits a write of size bytes. It fails, without waiting, past MaxQueuedBytes and after Close.
func (l *Limiter) Acquire(size int64) error {
	total := l.bytes.Add(size)
	if total <= MaxQueuedBytes {
		if !l.used.Load() {
			l.used.Store(true)
		}
		return nil
	}
	l.Release(size)
	if total >= closedFlag {
		return apierror.ErrClosed
	}
	return laureltype.ErrUnavailable.Errorf("too many writes are waiting for the store; retry shortly")
}

// Release ends a write that Acquire admitted.
func (l *Limiter) Release(size int64) {
	if l.bytes.Add(-size) == closedFlag {
		l.drainedOnce.Do(func() { close(l.drained) })
	}
}

// Close refuses new writes and waits for those in flight.
func (l *Limiter) Close() {
	l.Release(-closedFlag)
	<-l.drained
}

// QueuedBytes returns the size of the writes in flight.
func (l *Limiter) QueuedBytes() int64 { return l.bytes.Load() &^ closedFlag }

// WasUsed reports whether any write has been admitted.
func (l *Limiter) WasUsed() bool { return l.used.Load() }
