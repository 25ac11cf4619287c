package live_test

import (
	"context"
	"iter"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

var fastLiveConfig = laurel.Config{LiveInterval: time.Millisecond}

// pageSubscriber pulls the updates of a live page one at a time.
type pageSubscriber struct {
	t    *testing.T
	pull func() (laurel.Page, error, bool)
}

// requirePage asserts the entries of the next update, in the format of laureltest.FormatEntries.
func (s pageSubscriber) requirePage(expected string) laurel.Page {
	s.t.Helper()
	page, err, _ := s.pull()
	require.NoError(s.t, err)
	require.Equal(s.t, expected, laureltest.FormatEntries(page.Entries))
	return page
}

// requireFinalError asserts that the next update is the error expected, and that the sequence then ends.
func (s pageSubscriber) requireFinalError(expected error) {
	s.t.Helper()
	_, err, _ := s.pull()
	require.ErrorIs(s.t, err, expected)
	_, _, more := s.pull()
	require.False(s.t, more, "the sequence continued after an error")
}

func subscribeToPage(t *testing.T, view laurel.View, q laurel.PageQuery) pageSubscriber {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	pull, stop := iter.Pull2(view.Live(ctx, q))
	t.Cleanup(func() {
		cancel()
		stop()
	})
	return pageSubscriber{t, pull}
}

// observedStore reports page reads, counts blocking Tail calls, and fails every read while it is unavailable.
type observedStore struct {
	store.Store
	unavailable              atomic.Bool
	failedReads, activeTails atomic.Int64
	// onPageRead, if set, is called with the table of each read of entries.
	onPageRead func(table string)
}

func (s *observedStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	if s.unavailable.Load() {
		s.failedReads.Add(1)
		return store.ErrUnavailable
	}
	if q := request.Queries; s.onPageRead != nil && len(q) > 0 && q[0].Count > 0 {
		s.onPageRead(q[0].Table.Name)
	}
	return s.Store.Read(ctx, shard, request, reply)
}

func (s *observedStore) Tail(ctx context.Context, shard string, after store.Position, wait time.Duration) (store.Log, error) {
	if wait > 0 {
		s.activeTails.Add(1)
		defer s.activeTails.Add(-1)
	}
	return s.Store.Tail(ctx, shard, after, wait)
}
