package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/wait"
)

const (
	// The server retains an idempotency key for ten minutes. The first attempt, maxRetryWindow and the last
	// attempt must together stay well below that.
	attemptTimeout     = time.Minute
	maxRetryWindow     = 5 * time.Minute
	defaultRetryWindow = 15 * time.Second

	initialBackoff = 25 * time.Millisecond
	maxBackoff     = 2 * time.Second
)

// executeCall sends call, and retries it as the package comment describes.
func (c *Client) executeCall(ctx context.Context, call *apiCall) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if call.body != nil {
		if call.encodedBody, err = encodeJSON(call.body); err != nil {
			return err
		}
	}
	// Round(0) selects the wall clock, which unlike the monotonic clock advances while the machine is suspended.
	idempotencyDeadline := time.Now().Round(0).Add(attemptTimeout + maxRetryWindow)
	var retryDeadline time.Time
	for backoff := initialBackoff; ; backoff = min(2*backoff, maxBackoff) {
		if err = c.attemptCall(ctx, call); err == nil {
			return nil
		}
		if retryDeadline.IsZero() {
			retryDeadline = time.Now().Add(c.retryWindow)
		}
		delay := computeRetryDelay(backoff, call.retryAfter)
		if !call.canRetry(err) || delay > time.Until(retryDeadline) || !wait.SleepContext(ctx, delay) || time.Now().After(idempotencyDeadline) {
			return call.toFinalError(ctx, err)
		}
	}
}

// computeRetryDelay returns a random delay between backoff/2 and backoff, or retryAfter if that is longer.
func computeRetryDelay(backoff, retryAfter time.Duration) time.Duration {
	return max(backoff/2+rand.N(backoff/2), retryAfter)
}

// parseRetryAfter returns the response's Retry-After header, or 0 unless that is a number of seconds.
func parseRetryAfter(response *http.Response) time.Duration {
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return time.Duration(seconds) * time.Second
}

// canRetry reports whether another attempt after err is safe and may succeed.
func (call *apiCall) canRetry(err error) bool {
	if _, ok := errors.AsType[*retryableItemError](err); ok {
		return true
	}
	return isTransient(err) && (call.kind != writeCall || !call.maybeApplied)
}

// toFinalError converts err, the error of the last attempt, to the error that the caller receives.
func (call *apiCall) toFinalError(ctx context.Context, err error) error {
	switch {
	case call.maybeApplied && call.kind != readCall:
		return appendContextError(ctx, toOutcomeUnknown(err))
	case ctx.Err() != nil && isTransient(err):
		return ctx.Err()
	}
	return err
}

func isTransient(err error) bool {
	return errors.Is(err, laurel.ErrUnavailable) || errors.Is(err, laurel.ErrOutcomeUnknown) || errors.Is(err, laurel.ErrRateLimited)
}
