package laurel_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

// unreplicatedStore simulates shards that have lost their replica, as can happen to one node of a cluster.
// Their commits are visible to reads but are never confirmed, and a failover would roll them back.
type unreplicatedStore struct {
	store.Store
	shards atomic.Pointer[func(shard string) bool]
}

func (s *unreplicatedStore) loseReplicas(shards func(shard string) bool) { s.shards.Store(&shards) }

func (s *unreplicatedStore) Capabilities() store.Capabilities {
	capabilities := s.Store.Capabilities()
	capabilities.Volatile = true
	return capabilities
}

func (s *unreplicatedStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	err := s.Store.Commit(ctx, shard, batch, reply)
	if lost := s.shards.Load(); err == nil && lost != nil && (*lost)(shard) {
		return store.ErrOutcomeUnknown
	}
	return err
}

func isBoardShard(shard string) bool { return strings.Index(shard, ".") == 16 }

func isEventShard(shard string) bool { return shard == "events" }

// emptySource is a Source without rows.
type emptySource struct{ laurel.Source }

func (emptySource) Rows(context.Context, laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	return func(func([]laurel.SourceRow, error) bool) {}
}

func (emptySource) Member(context.Context, laurel.SourceQuery, string) ([]laurel.SourceRow, error) {
	return nil, nil
}

func TestRetryOfAppliedWrite_StillWaitsForReplica(t *testing.T) {
	erase := func(ctx context.Context, db *laurel.DB, _ *laurel.Board) error { return db.Erase(ctx, "A") }
	for name, tc := range map[string]struct {
		shards func(string) bool
		call   func(context.Context, *laurel.DB, *laurel.Board) error
	}{
		"erase":              {isBoardShard, erase},
		"erase from a queue": {isEventShard, erase},
		"close": {isBoardShard, func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error {
			return testutil.ErrorOf(board.Close(ctx))
		}},
		"remove":  {isBoardShard, func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error { return board.Remove(ctx, "A") }},
		"ban":     {isBoardShard, func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error { return board.Ban(ctx, "A") }},
		"unban":   {isBoardShard, func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error { return board.Unban(ctx, "B") }},
		"refresh": {isBoardShard, func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error { return board.Refresh(ctx, "A") }},
		"rebuild": {isBoardShard, func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error {
			return testutil.ErrorOf(board.Rebuild(ctx, laurel.RebuildOptions{Force: true}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			env := laureltest.NewEnv(t)
			st := &unreplicatedStore{Store: env.Store}
			db := env.OpenDBWith(st, laurel.Config{Source: emptySource{}})
			board := laureltest.EnsureBoard(t, db, `{"shards":2,"guards":{"max":10}}`)
			laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 1), laureltest.NewScore("A", 11), laureltest.NewScore("B", 2))
			require.NoError(t, errors.Join(board.Ban(t.Context(), "B"), db.Maintain(t.Context())))
			st.loseReplicas(tc.shards)
			// Each attempt progresses by one more commit.
			for range 20 {
				require.ErrorIs(t, tc.call(t.Context(), db, board), laurel.ErrOutcomeUnknown)
			}
			st.shards.Store(nil)
			require.NoError(t, tc.call(t.Context(), db, board))
		})
	}
}

func TestEvent_LeavesOutboxOnlyIfOutboxAndQueueAreDurable(t *testing.T) {
	for name, shards := range map[string]func(string) bool{"outbox": isBoardShard, "queue": isEventShard} {
		t.Run(name, func(t *testing.T) {
			env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
			st := &unreplicatedStore{Store: env.Store}
			db := env.OpenDBWith(st, laurel.Config{})
			board := laureltest.EnsureBoard(t, db, `{"guards":{"max":10}}`)
			laureltest.Submit(t, board, laureltest.NewScore("first", 11))
			require.NoError(t, env.OpenDBWith(st, recorder.NewConfig()).Maintain(t.Context()))
			laureltest.Submit(t, board, laureltest.NewScore("second", 11))

			st.loseReplicas(shards)
			for range 3 {
				require.ErrorIs(t, db.Maintain(t.Context()), laurel.ErrOutcomeUnknown)
			}
			require.Equal(t, 1, db.Figures(t.Context()).Survey.Events)
			st.shards.Store(nil)
			require.NoError(t, env.OpenDBWith(st, recorder.NewConfig()).Maintain(t.Context()))
			require.Equal(t, "submit.held b first, submit.held b second", recorder.FormatEvents(laurel.HookID))
		})
	}
}
