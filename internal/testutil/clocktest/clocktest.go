// Package clocktest supports tests that run Laurel in a subprocess, where no fake clock can be injected.
package clocktest

import (
	"testing"
	"time"
)

// SkipNearReset skips the test if a UTC week or month ends within testDuration. Sleeping until after the
// period boundary could exceed the timeout of go test.
func SkipNearReset(tb testing.TB, testDuration time.Duration) {
	tb.Helper()
	const day = 24 * time.Hour
	now := time.Now().UTC()
	midnight := now.Truncate(day).Add(day)
	if midnight.Sub(now) < testDuration && (midnight.Weekday() == time.Monday || midnight.Day() == 1) {
		tb.Skipf("a UTC week or month ends in %s", midnight.Sub(now).Round(time.Second))
	}
}
