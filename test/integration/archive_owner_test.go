package integration

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestSecondArchive_IsRejectedUntilRestoreWithNewSQL(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		board := ensureBoard(env.openDB(), `{"keep":"0s"}`)
		submitAll(t, board, newSubmission("A", 1, "first", "second"))
		require.True(t, testutil.Must(board.Scope("first").Close(ctx)).Archived)

		emptyArchive := testutil.Must(archive.Open(ctx, sqltest.NewDatabaseURL(t, sqltest.SQLite)))
		misconfiguredDB := env.openDB(func(config *laurel.Config) { config.Archive = emptyArchive })
		require.False(t, testutil.Must(getBoard(misconfiguredDB).Scope("second").Close(ctx)).Archived)
		requireAPIError(t, misconfiguredDB.Maintain(ctx), laurel.ErrUnavailable, "--new-sql")
		require.Empty(t, testutil.Must(emptyArchive.Owner(ctx)))
		require.True(t, env.isInStore("all", "second"))

		testutil.Must(misconfiguredDB.Restore(ctx, laurel.RestoreOptions{NewSQL: true}))
		require.NoError(t, misconfiguredDB.Maintain(ctx))
		require.False(t, env.isInStore("all", "second"))
		require.Equal(t, "A=1", readTop(t, getBoard(misconfiguredDB).Scope("second")))
	})
}
