package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

func TestMemberTTL_AppliesToArchivedRankingAfterClosesIsRemoved(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		const spec = `{"member_ttl": "1h", "close_after": "0s", "keep": "0s", "periods": ["all", "hour"]`
		db := env.openDB()
		board := ensureBoard(db, spec+`, "closes": "2026-03-02T10:30:00Z"}`)
		submitAll(t, board, newSubmission("ada", 1, "jp", "match"))
		testutil.Must(board.Scope("match").Close(ctx))
		env.advanceAndMaintain(40*time.Minute, db)
		env.advanceAndMaintain(time.Hour, db)
		require.False(t, env.isInStore("all", ""))

		_, _, err := db.PutBoard(ctx, "b", parseSpec(spec+"}"))
		require.NoError(t, err)
		env.advanceAndMaintain(leaseExpiry, db)
		env.advanceAndMaintain(time.Hour, db)
		require.Empty(t, readTop(t, board.View)+readTop(t, board.Scope("jp")))
		require.Equal(t, "ada=1", readTop(t, board.Scope("match")))
		require.Equal(t, "ada=1", readTop(t, board.Period("2026-03-02T10Z")))
	})
}
