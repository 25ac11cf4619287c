package live_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

// rewindingStore adds seqOffset to the sequence numbers of the log, so that resetting it to 0 rewinds the log.
type rewindingStore struct {
	store.Store
	mu        sync.Mutex
	seqOffset uint64
}

func (s *rewindingStore) Tail(ctx context.Context, shard string, after store.Position, _ time.Duration) (store.Log, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if after != (store.Position{}) {
		if s.seqOffset == 0 && after.Seq >= 1000 {
			return store.Log{}, store.ErrLogRewound
		}
		after.Seq -= s.seqOffset
	}
	log, err := s.Store.Tail(ctx, shard, after, 0)
	log.End.Seq += s.seqOffset
	return log, err
}

func TestWatch_RereadsEveryPageAfterTheLogIsRewound(t *testing.T) {
	env := laureltest.NewEnv(t)
	st := &rewindingStore{Store: env.Store, seqOffset: 1000}
	board := laureltest.EnsureBoard(t, env.OpenDBWith(st, laurel.Config{}), `{"shards":2}`)
	// With this many rankings, the follower reads the log to find out which have changed.
	var watcher *laurel.Watcher
	for i := range 12 {
		watcher = testutil.Must(board.Scope(fmt.Sprint(i)).Watch(laurel.PageQuery{}))
		defer watcher.Close()
		testutil.Must(watcher.Next(t.Context()))
	}
	time.Sleep(600 * time.Millisecond) // lets the follower record its position

	st.mu.Lock()
	laureltest.Submit(t, board, laurel.Submission{Member: "ada", Score: laurel.Int(1), Scopes: []string{"11"}})
	st.seqOffset = 0
	st.mu.Unlock()

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	require.NoError(t, testutil.ErrorOf(watcher.Next(ctx)))
}
