package background

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// logInterval is the minimum time between two log records with the same name.
const logInterval = time.Minute

// Logger adds throttling to a slog.Logger, for failures that repeat on every retry.
type Logger struct {
	*slog.Logger
	lastLogged sync.Map // name to time.Time
}

// NewLogger returns a Logger that writes to logger.
func NewLogger(logger *slog.Logger) *Logger { return &Logger{Logger: logger} }

// Report logs err, the result of the background work called name, unless ctx has ended. A nil err resets
// the throttle for that name.
func (l *Logger) Report(ctx context.Context, name string, err error) {
	if err == nil {
		l.lastLogged.Delete(name)
	} else if ctx.Err() == nil && l.Allow(name) {
		l.Warn("background work failed and will be retried", "work", name, "error", err)
	}
}

// Allow returns true at most once per logInterval for each name.
func (l *Logger) Allow(name string) bool {
	if last, ok := l.lastLogged.Load(name); ok && time.Since(last.(time.Time)) < logInterval {
		return false
	}
	l.lastLogged.Store(name, time.Now())
	return true
}
