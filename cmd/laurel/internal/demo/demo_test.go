package demo

import (
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
)

// The history depends on the day and the hour, so the test uses synctest's fake clock.
func TestSimulation_PopulatesEveryConsolePage(t *testing.T) { synctest.Test(t, checkSimulationData) }

func checkSimulationData(t *testing.T) {
	ctx := t.Context()
	db := testutil.Must(laurel.Open(ctx, testutil.Must(embedded.Open("data", embedded.WithFS(vfs.NewMem()))), laurel.Config{}))
	defer db.Close()
	sim := testutil.Must(NewSimulation(ctx, db))

	arcade := testutil.Must(db.Board(ctx, guardedBoard))
	leader := testutil.Must(arcade.Top(ctx, 1)).Entries[0]
	require.Equal(t, "gold", leader.Tier)
	require.True(t, serverapi.GetAccess(arcade).Public)
	require.GreaterOrEqual(t, len(testutil.Must(arcade.History(ctx, topPlayers[0].member, 0))), 10, "weeks in a top player's history")

	quests, divisions := testutil.Must(db.Board(ctx, "quests")).Ago(1), map[string]bool{}
	for _, entry := range testutil.Must(quests.Top(ctx, 100)).Entries {
		divisions[testutil.Must(quests.League(ctx, entry.Member)).Division] = true
	}
	require.GreaterOrEqual(t, len(divisions), 3, "divisions with players: %v", divisions)

	countPendingReviews := func() int { return testutil.Must(arcade.Reviews(ctx, laurel.ListQuery{})).Total }
	require.NotZero(t, countPendingReviews())
	for range 2 * maxPendingReviews {
		require.NoError(t, sim.runTick(ctx))
		require.NoError(t, sim.submitCheat(ctx))
	}
	require.Equal(t, maxPendingReviews, countPendingReviews())
}
