// Package clock provides a DB's time source, and arithmetic on Unix microseconds, which is how the
// components represent time.
package clock

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/laureltype"
)

// Never is the time of an event that does not happen.
const Never = math.MaxInt64

// Clock is a time source that also issues unique, increasing timestamps.
type Clock struct {
	now           func() time.Time
	lastTimestamp atomic.Int64
}

// New returns a Clock that reads the time from now.
func New(now func() time.Time) *Clock { return &Clock{now: now} }

// Now returns the current time.
func (c *Clock) Now() time.Time { return c.now() }

// NowMicros returns the current time in Unix microseconds.
func (c *Clock) NowMicros() int64 { return c.now().UnixMicro() }

// ReserveTimestamps reserves count consecutive timestamps and returns the first, which is at least now and
// later than every timestamp reserved before.
func (c *Clock) ReserveTimestamps(now int64, count int) int64 {
	for {
		last := c.lastTimestamp.Load()
		first := max(now, last+1)
		if c.lastTimestamp.CompareAndSwap(last, first+int64(count)-1) {
			return first
		}
	}
}

// NextTimestamp reserves one timestamp at the current time.
func (c *Clock) NextTimestamp() int64 { return c.ReserveTimestamps(c.NowMicros(), 1) }

// LastTimestamp returns the latest timestamp that has been reserved.
func (c *Clock) LastTimestamp() int64 { return c.lastTimestamp.Load() }

// Add returns micros plus duration. The result is Never if micros is Never or duration is laureltype.Forever.
func Add(micros int64, duration time.Duration) int64 {
	if micros == Never || duration == laureltype.Forever {
		return Never
	}
	return micros + duration.Microseconds()
}

// ToTime converts Unix microseconds to a time in UTC.
func ToTime(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// ToMicrosOr converts t to Unix microseconds, or returns fallback for the zero time.
func ToMicrosOr(t time.Time, fallback int64) int64 {
	if t.IsZero() {
		return fallback
	}
	return t.UnixMicro()
}
