package embedded

import (
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func withRecoveryInterval(interval time.Duration) Option {
	return func(s *Store) { s.recoveryInterval = interval }
}

func TestDiskFailure_FailsPingAndRecoversAutomatically(t *testing.T) {
	for _, cause := range []error{syscall.EMFILE, syscall.ENOSPC} {
		t.Run(cause.Error(), func(t *testing.T) {
			var failing atomic.Bool
			s := openStore(t, "data", withRecoveryInterval(time.Millisecond), withWriteHook(vfs.NewMem(), func(errorfs.Op) error {
				if failing.Load() {
					return cause
				}
				return nil
			}))
			db, err := laurel.Open(t.Context(), s, laurel.Config{Manual: true})
			require.NoError(t, err)
			defer db.Close()
			createShard(t, s, "a")
			for step := 1; step <= 2; step++ {
				require.NoError(t, commitStep(s, "a", step, 0))
				failing.Store(true)
				require.Error(t, commitStep(s, "a", step+1, 0))
				require.ErrorIs(t, db.Ping(t.Context()), laurel.ErrUnavailable)
				failing.Store(false)
				require.Eventually(t, func() bool { return db.Ping(t.Context()) == nil }, 30*time.Second, time.Millisecond)
				require.Equal(t, step, verifySteps(t, s, "a"))
			}
		})
	}
}
