package redistest

import (
	"os"
	"testing"

	"github.com/laurel/laurel/internal/testutil"
)

// Closing watchdogInput simulates the exit of the test binary.
func TestWatchdog_RemovesServerAndDirectoryWhenParentExits(t *testing.T) {
	restarted, killed := StartSingle(t), StartSingle(t)
	restarted.Restart()
	killed.Kill()
	for _, server := range []*Server{restarted, killed} {
		server.watchdogInput.Close()
		<-server.exited
		testutil.WaitUntil(t, "the data directory is removed", func() bool {
			_, err := os.Stat(server.dir)
			return os.IsNotExist(err)
		})
	}
}
