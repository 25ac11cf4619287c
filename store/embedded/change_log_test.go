package embedded

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

func tailLog(t *testing.T, s *Store, shard string, after store.Position) store.Log {
	t.Helper()
	log, err := s.Tail(t.Context(), shard, after, 0)
	require.NoError(t, err)
	return log
}

func TestChangeLog_IsBounded(t *testing.T) {
	s := openInMemory(t)
	createShard(t, s, "idle")
	require.NoError(t, commitStep(s, "idle", 1, 0))
	require.Zero(t, s.changeLog.byteCount, "a shard without followers must not be logged")
	start := tailLog(t, s, "a", store.Position{}).End
	tailLog(t, s, "idle", store.Position{})
	require.NoError(t, commitStep(s, "idle", 2, 0))
	idle := tailLog(t, s, "idle", store.Position{}).End

	const padding, recentCommits = 60_000, 20
	const commits = maxLogBytes/(2*padding) + 1
	for n := range commits {
		require.NoError(t, commitStep(s, "a", n+1, padding))
	}
	_, err := s.Tail(t.Context(), "a", start, 0)
	require.ErrorIs(t, err, store.ErrLogGap)
	require.Equal(t, idle, tailLog(t, s, "idle", idle).End, "an up-to-date follower must survive trimming")
	require.LessOrEqual(t, s.changeLog.byteCount, maxLogBytes)

	log, changeCount, callCount := store.Log{End: store.Position{Seq: start.Seq + commits - recentCommits, Mark: start.Mark}, More: true}, 0, 0
	for ; log.More; callCount++ {
		log = tailLog(t, s, "a", log.End)
		changeCount += len(log.Changes)
	}
	require.Equal(t, 3*recentCommits, changeCount)
	require.GreaterOrEqual(t, callCount, 2)

	_, err = reopenStore(t, s).Tail(t.Context(), "a", log.End, 0)
	require.ErrorIs(t, err, store.ErrLogGap)
}

// startBlockedTail starts a Tail call on shard "a", and returns once it is blocked.
func startBlockedTail(ctx context.Context, t *testing.T, s *Store) <-chan error {
	position := tailLog(t, s, "a", store.Position{}).End
	f, err := s.ensureShardLog("a")
	require.NoError(t, err)
	done := make(chan error, 1)
	go func() {
		_, err := s.Tail(ctx, "a", position, time.Hour)
		done <- err
	}()
	for waiting := false; !waiting; runtime.Gosched() {
		s.changeLog.mu.Lock()
		waiting = f.changed != nil
		s.changeLog.mu.Unlock()
	}
	return done
}

func TestTail_UnblocksOnCancelCloseAndDestroy(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	done := startBlockedTail(ctx, t, openInMemory(t))
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)

	s := openInMemory(t)
	done = startBlockedTail(t.Context(), t, s)
	require.NoError(t, s.Close())
	require.ErrorIs(t, <-done, store.ErrUnavailable)

	s = openInMemory(t)
	done = startBlockedTail(t.Context(), t, s)
	require.NoError(t, commitBatch(s, "a", store.Batch{Version: 1, Destroy: true}))
	var versionErr *store.VersionError
	require.ErrorAs(t, <-done, &versionErr)
	require.Zero(t, versionErr.Actual)
}
