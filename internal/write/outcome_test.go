package write_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

// blockingStore signals entered at the start of each commit, and blocks until it receives from results. A nil
// result, or a closed channel, lets the commit proceed.
type blockingStore struct {
	store.Store
	entered chan struct{}
	results chan error
}

func (s blockingStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	s.entered <- struct{}{}
	if err := <-s.results; err != nil {
		return err
	}
	return s.Store.Commit(ctx, shard, batch, reply)
}

func openBlockingBoard(t *testing.T) (*laurel.Board, blockingStore) {
	env := laureltest.NewEnv(t)
	env.OpenBoard(`{"op":"add"}`)
	blocking := blockingStore{env.Store, make(chan struct{}, 10), make(chan error, 10)}
	return testutil.Must(env.OpenDBWith(blocking, laurel.Config{}).Board(t.Context(), "b")), blocking
}

func TestCanceledSubmit_ReportsWhetherItMayHaveApplied(t *testing.T) {
	board, blocking := openBlockingBoard(t)
	ctx, cancel := context.WithCancel(t.Context())
	inFlightErr := make(chan error)
	go func() { inFlightErr <- testutil.ErrorOf(board.Submit(ctx, laureltest.NewScore("A", 1))) }()
	<-blocking.entered
	cancel()
	testutil.RequireFieldError(t, <-inFlightErr, laurel.ErrOutcomeUnknown, "")

	ctx, cancel = context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.Equal(t, context.DeadlineExceeded, testutil.ErrorOf(board.Submit(ctx, laureltest.NewScore("A", 10))))
	close(blocking.results)
	require.Equal(t, laurel.Int(101), laureltest.Submit(t, board, laureltest.NewScore("A", 100)).Entry.Score)
}

func TestFailedCommit_OnlyInFlightBatchHasUnknownOutcome(t *testing.T) {
	board, blocking := openBlockingBoard(t)
	errs := make(chan error, 2)
	report := func(_ laurel.Result, err error) { errs <- err }
	require.NoError(t, board.Enqueue(t.Context(), laureltest.NewScore("A", 1), report))
	<-blocking.entered
	require.NoError(t, board.Enqueue(t.Context(), laureltest.NewScore("B", 1), report))
	blocking.results <- store.ErrOutcomeUnknown
	testutil.RequireFieldError(t, <-errs, laurel.ErrOutcomeUnknown, "")
	testutil.RequireFieldError(t, <-errs, laurel.ErrUnavailable, "")
	close(blocking.results)
	require.Equal(t, 1, laureltest.Submit(t, board, laureltest.NewScore("C", 1)).Entry.Rank)
}
