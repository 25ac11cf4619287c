package redisstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	minBackoff, maxBackoff = 2 * time.Millisecond, 100 * time.Millisecond
	// standaloneOutageTimeout is how long calls retry while a standalone server refuses connections.
	standaloneOutageTimeout = 200 * time.Millisecond
)

// retryState tracks the attempts of one call.
type retryState struct {
	startedAt time.Time
	// mayHaveWritten is set if an earlier attempt may have been applied.
	mayHaveWritten bool
	lastError      error
}

func newRetryState() *retryState { return &retryState{startedAt: time.Now()} }

// wrapError classifies cause as store.ErrOutcomeUnknown or store.ErrUnavailable.
func (retry *retryState) wrapError(cause error) error {
	if retry.mayHaveWritten {
		return wrapOutcomeUnknown(cause)
	}
	return wrapUnavailable(cause)
}

// retryRead is runWithRetries for calls that write nothing.
func (s *remoteStore) retryRead(ctx context.Context, retry *retryState, operation func(context.Context) error) error {
	if err := s.runWithRetries(ctx, retry, operation); err != nil {
		return wrapUnavailable(err)
	}
	return nil
}

// runWithRetries calls operation until it succeeds, fails permanently, or the timeout expires. Each attempt is
// limited to about half of the timeout, so that a lost reply leaves time for another attempt.
func (s *remoteStore) runWithRetries(ctx context.Context, retry *retryState, operation func(context.Context) error) error {
	deadline, extended := retry.startedAt.Add(s.timeout), false
	retry.lastError = nil
	for backoff := time.Duration(0); ; backoff = min(max(2*backoff, minBackoff), maxBackoff) {
		remaining := time.Until(deadline)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case s.ctx.Err() != nil:
			return errStoreClosed
		case remaining <= 0 && retry.lastError != nil:
			return fmt.Errorf("retries timed out after %v: %w", time.Since(retry.startedAt).Round(time.Millisecond), retry.lastError)
		case remaining <= 0:
			return fmt.Errorf("no response from Redis within %v", s.timeout)
		}
		attemptCtx, cancel := context.WithTimeout(ctx, min(remaining, s.timeout/2+waitCommandTimeout))
		err := operation(attemptCtx)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			// The caller's deadline has not expired, so the error must not match context.DeadlineExceeded.
			err = errNoResponse
		}
		if !errors.Is(err, errNoResponse) || retry.lastError == nil {
			retry.lastError = err
		}
		if parseErrorCode(err) == "OOM" {
			return fmt.Errorf("out of memory in Redis; raise its maxmemory, or delete a board: %w", err)
		}
		if !isTransient(err) || isOutageError(err) && s.outage.recordFailure() && !retry.mayHaveWritten {
			return err
		}
		if errors.Is(err, errUnconfirmed) && !extended {
			deadline, extended = time.Now().Add(s.gracePeriod+s.timeout), true
		}
		if backoff > 0 {
			s.sleepUnlessClosed(ctx, backoff/2+rand.N(backoff/2))
		}
	}
}

func (s *remoteStore) sleepUnlessClosed(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	case <-s.ctx.Done():
	}
}

// outageTracker measures the duration of consecutive connection failures. Calls retry during the first timeout
// of an outage, when a failover may end it. After that they fail immediately instead of accumulating. An
// interval of resetAfter without failures ends the outage.
type outageTracker struct {
	timeout, resetAfter time.Duration

	mu                            sync.Mutex
	firstFailureAt, lastFailureAt time.Time
}

// recordFailure records a connection failure, and reports whether the outage has exceeded o.timeout.
func (o *outageTracker) recordFailure() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if now.Sub(o.lastFailureAt) > o.resetAfter {
		o.firstFailureAt = now
	}
	o.lastFailureAt = now
	return now.Sub(o.firstFailureAt) >= o.timeout
}
