package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// Each reload is slow enough for the previously reloaded ranking to close and be evicted again.
func TestBackfillOfSeveralArchivedRankings_SurvivesSlowReloads(t *testing.T) {
	env, writer := newEmbeddedEnv(t, ""), new(simulatedProcess)
	db, backfill := env.openDB(), newBackfill("bob", 1)
	backfill.Scopes = []string{"a", "b", "c"}
	submitAll(t, ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s"}`), generateSubmissions(10, backfill.Scopes...)...)
	env.advanceAndMaintain(day, db)

	reloadCount := 0
	var delayReload func()
	delayReload = func() {
		if reloadCount++; reloadCount < 20 {
			writer.setHook("read rows", delayReload)
			env.advanceAndMaintain(10*time.Second, db)
		}
	}
	writer.setHook("read rows", delayReload)
	submitAll(t, getBoard(env.openDBInProcess(writer)), backfill)
	require.GreaterOrEqual(t, reloadCount, 4, "reloads needed to write four rankings")
	require.LessOrEqual(t, reloadCount, 10, "reloads needed to write four rankings")
}

func TestInterruptedUnban_KeepsPartialProgress(t *testing.T) {
	env, unbanProcess := newEmbeddedEnv(t, ""), new(simulatedProcess)
	db, scopes := env.openDB(), []string{"", "a", "b", "c"}
	board := ensureBoard(db, `{"op": "add", "periods": ["day", "all"], "keep": "0s"}`)
	submitAll(t, board, generateSubmissions(10, scopes[1:]...)...)
	require.NoError(t, board.Ban(ctx, "bob"))
	env.advanceAndMaintain(day, db)
	countRankingsWithBob := func(period string) (n int) {
		for _, scope := range scopes {
			if _, err := board.Period(period).Scope(scope).Member(ctx, "bob"); err == nil {
				n++
			}
		}
		return n
	}

	unbanProcess.setHook("read rows", func() {
		unbanProcess.setHook("read rows", func() { unbanProcess.crashed.Store(true) })
	})
	requireAPIError(t, getBoard(env.openDBInProcess(unbanProcess)).Unban(ctx, "bob"), laurel.ErrOutcomeUnknown, "will be finished in the background")
	require.Equal(t, 4, countRankingsWithBob("all"))
	require.Equal(t, 1, countRankingsWithBob(monday))

	env.advanceAndMaintain(leaseExpiry, db)
	require.Equal(t, 4, countRankingsWithBob(monday))
}
