package lifecycle_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

func TestDeleteAfter_RemovesLeagueGroupsOfPeriod(t *testing.T) {
	const week = 7 * 24 * time.Hour
	env := laureltest.NewEnv(t)
	st := &groupTableRecorder{Store: env.Store}
	db := env.OpenDBWith(st, laurel.Config{})
	board := laureltest.EnsureBoard(t, db, `{`+laureltest.ThreeDivisionLeague+`,"delete_after":"7d"}`)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 4), laureltest.NewScore("B", 3), laureltest.NewScore("C", 2),
		laureltest.NewScore("D", 1))
	env.Clock.Advance(week)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 1), laureltest.NewScore("D", 1))
	require.Equal(t, []string{"filling 2026-W10 0", "filling 2026-W11 1", "verdict 2026-W10 0", "verdict 2026-W10 1"}, st.listKeys(t))

	env.AdvanceAndMaintain(db, week)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 1), laureltest.NewScore("B", 1))
	require.Equal(t, "gold 1: 1 A stay", laureltest.ReadGroup(t, board.View, "A"))
	require.Equal(t, "bronze 1: 1 B promote", laureltest.ReadGroup(t, board.View, "B"))
	require.Equal(t, []string{"filling 2026-W11 1", "filling 2026-W12 0", "filling 2026-W12 2", "verdict 2026-W11 1000000000000"},
		st.listKeys(t))
}

// groupTableRecorder records the shard and the table that hold a league's groups, by inspecting commits.
type groupTableRecorder struct {
	store.Store
	mu    sync.Mutex
	shard string
	table *store.Table
}

func (s *groupTableRecorder) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	s.mu.Lock()
	for _, group := range batch.Groups {
		for _, swap := range group.Swaps {
			if swap.Table.Name == "league.groups" {
				s.shard, s.table = shard, swap.Table
			}
		}
	}
	s.mu.Unlock()
	return s.Store.Commit(ctx, shard, batch, reply)
}

func (s *groupTableRecorder) listKeys(t *testing.T) (keys []string) {
	rows, _, err := s.Scan(t.Context(), s.shard, s.table, "", 100)
	require.NoError(t, err)
	for _, row := range rows {
		keys = append(keys, string(row.Key))
	}
	slices.Sort(keys)
	return keys
}
