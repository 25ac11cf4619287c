package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestDeleteBoard_DeletesItsStandings(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		createAndFlush := func(scope string) *laurel.Board {
			board := ensureBoard(db, `{}`)
			testutil.Must(board.Submit(ctx, laurel.Submission{Member: "ada", Score: laurel.Int(1), Scopes: []string{scope}}))
			testutil.Must(board.Scope(scope).Flush(ctx, laurel.FlushOptions{}))
			return board
		}
		queryScopes := func() []string {
			env.advanceAndMaintain(leaseExpiry, db)
			return env.querySQL("SELECT scope FROM laurel_standings")
		}
		testutil.Must(createAndFlush("first").Copy(ctx, laurel.CopyOptions{}))
		require.Equal(t, []string{"first"}, queryScopes(), "after an in-place copy")

		require.NoError(t, db.DeleteBoard(ctx, "b"))
		createAndFlush("second")
		require.Equal(t, []string{"second"}, queryScopes(), "after the board was recreated")

		require.NoError(t, db.DeleteBoard(ctx, "b"))
		require.Empty(t, queryScopes())
	})
}

func TestCopyInPlace_HistoryViewShowsEachRankingOnce(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day"], "keep": "0s"}`)
		submitAll(t, board, newSubmission("ada", 1))
		env.advanceAndMaintain(day, db)
		submitAll(t, board, newSubmission("eve", 1))
		overlapCount := 0
		testutil.Must(board.Copy(ctx, laurel.CopyOptions{Progress: func(laurel.RebuildReport) {
			overlapCount += len(env.querySQL("SELECT id FROM laurel_copies")) - 1
			assert.Equal(t, []string{"ada"}, env.queryArchivedMembers(monday))
		}}))
		require.Positive(t, overlapCount, "Progress was not called while both copies existed")
		require.Equal(t, []string{"ada"}, env.queryArchivedMembers(monday))
	})
}
