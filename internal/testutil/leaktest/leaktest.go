// Package leaktest fails tests that leak goroutines.
package leaktest

import (
	"fmt"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// exitTimeout exceeds the time that dependencies take to stop their goroutines. For example, rueidis closes
// its connection to a node five seconds after the node leaves a cluster, even if the client is already closed.
const exitTimeout = 20 * time.Second

// Find returns an error that lists the goroutines still running after exitTimeout, or nil if all have exited.
func Find(ignored ...goleak.Option) error {
	deadline := time.Now().Add(exitTimeout)
	for {
		// goleak.Find retries for about half a second, so this loop needs no sleep.
		if err := goleak.Find(ignored...); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Main runs a package's tests, and exits with status 1 if they pass but leak a goroutine.
func Main(m *testing.M) {
	if code := m.Run(); code != 0 {
		os.Exit(code)
	}
	if err := Find(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
