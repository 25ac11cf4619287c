package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// putSpec creates or updates board "b" as a two-shard add board with the given additional JSON fields.
func putSpec(t *testing.T, db *laurel.DB, fields string) *laurel.Board {
	t.Helper()
	_, _, err := db.PutBoardWith(ctx, "b", parseSpec(`{"op": "add", "shards": 2, `+fields+`}`), laurel.PutOptions{Force: true})
	require.NoError(t, err)
	return getBoard(db)
}

func newDatedSubmission(member string, sinceStart time.Duration, scopes ...string) laurel.Submission {
	s := newSubmission(member, 1, scopes...)
	s.Time = startTime.Add(sinceStart)
	return s
}

func TestRankingReopenedBySpec_EmitsNewEvent(t *testing.T) {
	formatCloses := func(hour int, closeAfter string) string {
		return fmt.Sprintf(`"closes": "2026-03-02T%d:00:00Z", "close_after": %q`, hour, closeAfter)
	}
	const rolling = `"periods": ["last2d", "day"], `
	for name, tc := range map[string]struct {
		first, reopened, last string
		expected              []string
	}{
		"a longer close_after": {formatCloses(11, "0s"), formatCloses(11, "3h"), formatCloses(11, "3h"), []string{"closed:all/=1", "revised:all/", "revised:all/jp"}},
		"closes reverted":      {formatCloses(11, "0s"), formatCloses(20, "0s"), formatCloses(11, "0s"), []string{"closed:all/=1", "revised:all/", "revised:all/jp"}},
		"a later closes":       {formatCloses(11, "0s"), formatCloses(13, "0s"), formatCloses(13, "0s"), []string{"closed:all/=1", "closed:all/=2"}},
		"a rolling period": {
			rolling + formatCloses(11, "0s"), rolling + formatCloses(13, "0s"), rolling + formatCloses(13, "0s"),
			[]string{"closed:2026-03-02/=1", "closed:2026-03-02/=2", "closed:last2d:2026-03-02/=1", "closed:last2d:2026-03-02/=2", "revised:last2d:2026-03-03/"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			runOnEachStore(t, func(t *testing.T, env *testEnv) {
				db := env.openDB()
				submitAll(t, putSpec(t, db, tc.first), newSubmission("ada", 1))
				env.advanceAndMaintain(2*time.Hour, db)
				submitAll(t, putSpec(t, db, tc.reopened), newDatedSubmission("bob", 0, "jp"))
				env.advanceAndMaintain(time.Minute, db)
				putSpec(t, db, tc.last)
				env.advanceAndMaintain(3*time.Hour, db)
				require.Equal(t, tc.expected, env.sortedEvents())
			})
		})
	}
}

func TestClosedScopeEvent_NamesVisibleRollingWindow(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	board := putSpec(t, db, `"periods": ["last3d"], "close_after": "never", "close_idle_scopes": "4d"`)
	submitAll(t, board, newSubmission("ada", 1, "hand", "idle"))
	env.advanceAndMaintain(day, db)
	submitAll(t, board, newSubmission("bob", 1, "hand"))
	testutil.Must(board.Scope("hand").Close(ctx))
	env.advanceAndMaintain(4*day, db)
	require.Equal(t, []string{"closed:last3d:2026-03-03/hand=2", "closed:last3d:2026-03-04/idle=1"}, env.sortedEvents())
}

func TestManualClose_PersistsAfterDeleteAfter(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := putSpec(t, db, `"periods": ["month"], "keep": "0s", "delete_after": "1h", "close_idle_scopes": "10m", "overall": false`)
		submitAll(t, board, newSubmission("ada", 1, "ranking", "scope", "idle"))
		testutil.Must(board.Period("month").Scope("ranking").Close(ctx))
		testutil.Must(board.Scope("scope").Close(ctx))
		for round := range 4 {
			for range 3 {
				if env.advanceAndMaintain(time.Hour, db); round > 1 {
					testutil.Must(board.Copy(ctx, laurel.CopyOptions{}))
				}
			}
			require.Empty(t, testutil.Must(board.Rankings(ctx, laurel.RankingsQuery{})).Rankings)
			for _, scope := range []string{"ranking", "scope"} {
				require.True(t, testutil.Must(board.Scope(scope).Top(ctx, 1)).Period.Closed)
				requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, newSubmission("bob", 1, scope))), laurel.ErrPeriodClosed, scope)
			}
			backfill := newSubmission("eve", 1, "ranking")
			backfill.Backfill = true
			submitAll(t, board, backfill, newSubmission("bob", 1, "idle"))
		}
	})
}

func TestPeriodPredatingBoard_EmitsEventIfWritten(t *testing.T) {
	t.Run("within close_after", func(t *testing.T) {
		runOnEachStore(t, func(t *testing.T, env *testEnv) {
			db := env.openDB()
			board := putSpec(t, db, `"periods": ["day"], "close_after": "7d"`)
			backfill := newDatedSubmission("eve", -20*day)
			backfill.Backfill = true
			submitAll(t, board, newDatedSubmission("ada", -day, "jp"), newDatedSubmission("bob", -day), newDatedSubmission("ada", -3*day), backfill)
			env.advanceAndMaintain(day, db)
			require.Equal(t, []string{"revised:2026-02-10/"}, env.sortedEvents())
			env.advanceAndMaintain(7*day, db)
			require.Equal(t, []string{"revised:2026-02-10/", "closed:2026-02-27/=1", "closed:2026-03-01/=2", "closed:2026-03-02/=0"}, env.events)
		})
	})
	const pastCloses = `"closes": "2026-03-02T09:30:00Z"`
	for name, tc := range map[string]struct {
		first, last string
		at          time.Duration
		expected    []string
	}{
		"never, shortened":    {`"periods": ["day"], "close_after": "never"`, `"periods": ["day"]`, -30 * day, []string{"closed:2026-01-31/=1"}},
		"created with closes": {pastCloses, pastCloses, -time.Hour, []string{"closed:all/=1"}},
		"closes set later":    {`"periods": ["last3d"]`, `"periods": ["last3d"], ` + pastCloses, 0, []string{"closed:last3d:2026-03-02/=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			env := newEmbeddedEnv(t, "")
			db := env.openDB()
			submitAll(t, putSpec(t, db, tc.first), newDatedSubmission("ada", tc.at))
			putSpec(t, db, tc.last)
			for range 2 {
				env.advanceAndMaintain(time.Hour, db)
				require.Equal(t, tc.expected, env.sortedEvents())
			}
		})
	}
}

func TestBlockedClose_SuppressesRevisedEventsOfLaterPeriods(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	submitAll(t, putSpec(t, db, `"periods": ["day"], "keep": "0s", "closes": "2026-03-02T11:00:00Z"`), newSubmission("ada", 1))
	env.advanceAndMaintain(3*time.Hour, db)
	board := putSpec(t, db, `"periods": ["day"], "keep": "0s"`)
	env.advanceClock(day)
	submitAll(t, board, newSubmission("ada", 1))
	env.advanceClock(day)
	backfill := newDatedSubmission("bob", day)
	backfill.Backfill = true
	submitAll(t, board, backfill)
	env.advanceClock(leaseExpiry)
	// Monday needs a second period.closed event, whose total has to be read from SQL.
	requireAPIError(t, env.openDB(withoutSQL).Maintain(ctx), laurel.ErrUnavailable, "--sql")
	env.advanceAndMaintain(leaseExpiry, db)
	require.Equal(t, []string{"closed:2026-03-02/=1", "closed:2026-03-02/=1", "closed:2026-03-03/=2"}, env.sortedEvents())
}

func TestInterruptedClose_ClosesEveryShard(t *testing.T) {
	crashAtEachWrite(t, 4, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newEmbeddedEnv(t, "")
		db := env.openDB()
		board := putSpec(t, db, `"periods": ["month"], "keep": "0s", "delete_after": "1h", "overall": false`)
		submitAll(t, board, newSubmission(findMemberInShard(0), 1, "m"), newSubmission(findMemberInShard(1), 1, "m"))
		_, _ = getBoard(env.openDBInProcess(crashingProcess)).Period("month").Scope("m").Close(ctx)
		for range 4 {
			env.advanceAndMaintain(time.Hour, db)
		}
		for shard := range 2 {
			require.Equal(t, crashingProcess.crashAtWrite > 1, testutil.ErrorOf(board.Submit(ctx, newSubmission(findMemberInShard(shard), 1, "m"))) != nil)
		}
	})
}

func TestCopy_PreservesEventOfPeriodPredatingBoard(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	board := putSpec(t, db, `"periods": ["day"], "close_after": "7d"`)
	submitAll(t, board, newDatedSubmission("ada", -day))
	testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: new(parseSpec(`{"op": "add", "shards": 2, "periods": ["day"]}`))}))
	env.advanceAndMaintain(time.Hour, db)
	require.Equal(t, []string{"closed:2026-03-01/=1"}, env.sortedEvents())
}
