// Package wait provides context-aware sleeps and grace periods.
package wait

import (
	"context"
	"time"
)

// SleepContext sleeps for duration and returns true, or returns false as soon as ctx is done.
func SleepContext(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// WithGracePeriod returns a context for cleanup work, which is canceled duration after parent is done.
func WithGracePeriod(parent context.Context, duration time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		SleepContext(ctx, duration)
		cancel()
	})
	return ctx, func() {
		stop()
		cancel()
	}
}
