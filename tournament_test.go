package laurel_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestTournament_EnforcesTimeWindowAndAttemptLimit(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	db := env.OpenDBWith(env.Store, recorder.NewConfig())
	board := laureltest.EnsureBoard(t, db, `{"opens":"2026-03-07T18:00:00Z","closes":"2026-03-08T18:00:00Z","close_after":"0s",
		"guards":{"max_submits":3,"window":"period","action":"refuse"},"tiers":[{"name":"winner","top":1}]}`)
	requireSubmitError := func(member string, expected error) {
		t.Helper()
		require.ErrorIs(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.NewScore(member, 99))), expected)
	}
	requireSubmitError("A", laurel.ErrPeriodClosed)
	env.Clock.Set("2026-03-07T18:00:00Z")
	for _, submission := range []laurel.Submission{laureltest.NewScore("A", 5), laureltest.NewScore("A", 9), laureltest.NewScore("A", 7),
		laureltest.NewScore("B", 8)} {
		laureltest.Submit(t, board, submission)
	}
	requireSubmitError("A", laurel.ErrGuard)
	env.Clock.Set("2026-03-08T18:00:00Z")
	requireSubmitError("B", laurel.ErrPeriodClosed)
	require.NoError(t, db.Maintain(t.Context()))
	require.Equal(t, "period.closed b all", recorder.FormatEvents(laurel.HookID))
	page := testutil.Must(board.Top(t.Context(), 10))
	require.Equal(t, "1 A 9, 2 B 8", laureltest.FormatEntries(page.Entries))
	require.Equal(t, "winner", page.Entries[0].Tier)
	require.True(t, page.Period.Closed)
}
