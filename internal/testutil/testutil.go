// Package testutil has the test helpers that testify lacks. Its subpackages start servers and build fixtures.
package testutil

import (
	"testing"
	"time"
)

// WaitTimeout bounds every wait for a server or for background work.
const WaitTimeout = 45 * time.Second

// Must returns value, and panics if err is not nil. Unlike require, it is usable in expressions and in
// any goroutine.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ErrorOf returns the error of a call that has two results.
func ErrorOf[T any](_ T, err error) error { return err }

// WaitUntil polls condition, and fails the test after WaitTimeout. Unlike require.Eventually, it calls
// condition in the test's goroutine, so condition may use require.
func WaitUntil(tb testing.TB, description string, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(WaitTimeout); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out after %s waiting until %s", WaitTimeout, description)
		}
	}
}
