package write_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

// rankFailingStore fails the next failureCount reads that start with a rank query.
type rankFailingStore struct {
	store.Store
	failureCount atomic.Int32
}

func (s *rankFailingStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	if len(request.Queries) > 0 && request.Queries[0].Seek == store.SeekSortKey && s.failureCount.Add(-1) >= 0 {
		return store.ErrUnavailable
	}
	// A timeout of the retry would make the test depend on the machine's load.
	return s.Store.Read(context.WithoutCancel(ctx), shard, request, reply)
}

func TestSubmit_RetriesRankOrMarksItUnavailableAfterShardFailure(t *testing.T) {
	env := laureltest.NewEnv(t)
	st := &rankFailingStore{Store: env.Store}
	board := laureltest.EnsureBoard(t, env.OpenDBWith(st, laurel.Config{}), `{"op":"add","shards":2,"tiers":[{"name":"gold","top":2}]}`)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 1), laureltest.NewScore("B", 5), laureltest.NewScore("C", 6), laureltest.NewScore("D", 50))
	submission := laurel.Submission{Member: "A", Score: laurel.Int(10), PreviousRank: true}

	st.failureCount.Store(1)
	result := laureltest.Submit(t, board, submission)
	require.Negative(t, st.failureCount.Load())
	require.False(t, result.RankUnavailable)
	require.Equal(t, []any{2, "gold", 4}, []any{result.Entry.Rank, result.Entry.Tier, result.Previous.Rank})

	st.failureCount.Store(100)
	result = laureltest.Submit(t, board, submission)
	require.True(t, result.RankUnavailable)
	require.Equal(t, []any{laurel.Applied, laurel.Int(21), 0, ""}, []any{result.Status, result.Entry.Score, result.Entry.Rank, result.Entry.Tier})
}
