package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

const dailySpec = `{"op": "add", "periods": ["day"], "keep": "1h", "shards": 2}`

func TestArchivedReads_MatchLiveReads(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		env := newEmbeddedEnv(t, url)
		db := env.openDB()
		var boards []*laurel.Board
		for i, spec := range []string{`"ranks": "unique", "shards": 3`, `"ranks": "shared", "ties": "latest", "shards": 2`, `"ranks": "dense", "order": "asc", "op": "set"`} {
			boards = append(boards, testutil.Must(db.EnsureBoard(ctx, fmt.Sprint("b", i), parseSpec(`{"periods": ["day"], "tiers": [{"name": "gold", "top_percent": 20}], `+spec+`}`))))
		}
		for _, size := range []int{8, 40} {
			for _, board := range boards {
				submitAll(t, board, generateSubmissions(size, "jp")...)
			}
			env.advanceClock(day)
		}
		dumpReads := func() (all string) {
			for _, board := range boards {
				all += dumpAllReads(t, board, board.Period("2026-03-03")) + dumpAllReads(t, board, board.Period(monday).Scope("jp"))
			}
			return all
		}
		live := dumpReads()
		env.advanceAndMaintain(0, db)
		env.advanceAndMaintain(day, db)
		requireAPIError(t, testutil.ErrorOf(testutil.Must(env.openDB(withoutSQL).Board(ctx, "b0")).Period("2026-03-03").Top(ctx, 1)), laurel.ErrUnavailable, "--sql")
		requireEqualLines(t, live, dumpReads())
	})
}

func TestEviction_DeletesRedisKeysAfterKeep(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{"periods": ["day", "all"], "ranks": "dense"}`)
	require.NoError(t, db.SetProfile(ctx, "bob", []byte(`{"name":"Bob"}`)))
	submitAll(t, board, generateSubmissions(2500, "jp")...)
	countKeys := func() int { return len(testutil.Must(env.redis.MustRun("KEYS", "*"+monday+"*").AsStrSlice())) }
	env.advanceAndMaintain(day, db)
	live := dumpAllReads(t, board, board.Period(monday).WithProfiles())
	env.advanceAndMaintain(day-time.Second, db)
	require.Equal(t, 6, countKeys())
	require.Len(t, env.queryArchivedMembers(monday), 2500)
	env.advanceAndMaintain(time.Second, db)
	require.Equal(t, 0, countKeys())
	requireEqualLines(t, live, dumpAllReads(t, board, board.Period(monday).WithProfiles()))
	require.Equal(t, `{"name":"Bob"}`, string(testutil.Must(db.Profile(ctx, "bob"))))
	require.Equal(t, 2500, testutil.Must(board.Period("all").Top(ctx, 1)).Total)

	submitAll(t, board, newBackfill("bob", 50))
	require.Equal(t, 3, countKeys())
	require.Equal(t, 2500, testutil.Must(board.Period(monday).Top(ctx, 1)).Total)
}

func TestMaintain_ArchivesEachOverduePeriodOnce(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day", "week", "last2d"], "shards": 2}`)
		submitAll(t, board, newSubmission("ada", 1, "jp"), newSubmission("bob", 2))
		env.advanceClock(2 * day)
		submitAll(t, board, newSubmission("ada", 3))
		env.advanceClock(5 * day)
		for range 3 {
			env.advanceAndMaintain(0, env.openDB())
		}
		require.Equal(t, map[string]int{
			"2026-03-02/": 1, "2026-03-02/jp": 1, "2026-03-04/": 1, "2026-W10/": 1, "2026-W10/jp": 1,
			"last2d:2026-03-02/": 1, "last2d:2026-03-02/jp": 1, "last2d:2026-03-03/": 1, "last2d:2026-03-03/jp": 1,
			"last2d:2026-03-04/": 1, "last2d:2026-03-05/": 1,
		}, env.putCounts)
		require.Len(t, env.sortedEvents(), 7+1+7)
		require.Equal(t, []string{"closed:2026-03-02/=2", "closed:2026-03-03/=0", "closed:2026-03-04/=1"}, env.sortedEvents()[:3])
		require.Len(t, testutil.Must(board.History(ctx, "ada", 0)), 2)
	})
}

func TestBackgroundMaintenance_ClosesPeriods(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	board := ensureBoard(env.openDB(withBackgroundWork), `{"closes": "2026-03-02T11:00:00Z", "close_after": "0s", "keep": "0s"}`)
	submitAll(t, board, newSubmission("ada", 1))
	env.advanceClock(time.Hour)
	testutil.WaitUntil(t, "the ranking has left the store", func() bool { return !env.isInStore("all", "") })
	require.Equal(t, "ada=1", readTop(t, board.View))
	require.Equal(t, []string{"closed:all/=1"}, env.sortedEvents())
}

func TestPostponedCloses_ReopensBoard(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{"op": "add", "closes": "2026-03-03T00:00:00Z", "keep": "0s"}`)
	submitAll(t, board, newSubmission("ada", 1))
	env.advanceAndMaintain(day, db)
	_, _, err := db.PutBoard(ctx, "b", parseSpec(`{"op": "add", "closes": "2026-03-05T00:00:00Z", "keep": "0s"}`))
	require.NoError(t, err)
	submitAll(t, board, newSubmission("ada", 2), newSubmission("bob", 1))
	env.advanceAndMaintain(time.Hour, db)
	require.True(t, env.isInStore("all", ""))
	env.advanceAndMaintain(2*day, db)
	require.False(t, env.isInStore("all", ""))
	require.Equal(t, "ada=3 bob=1", readTop(t, board.View))
	require.Equal(t, []string{"closed:all/=1", "closed:all/=2"}, env.sortedEvents())
}

func TestManualClose_ClosesScopeRankingOrPeriod(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"op": "add", "periods": ["day", "all"], "keep": "0s", "shards": 2}`)
		submitAll(t, board, newSubmission("ada", 1, "s5", "jp"), newSubmission("bob", 2, "s5"))

		require.Equal(t, laurel.CloseReport{Board: "b", Scope: "s5", Rankings: 2, Archived: true}, testutil.Must(board.Scope("s5").Close(ctx)))
		require.Equal(t, []laurel.Skipped{{Period: "2026-03-02", Scope: "s5"}, {Period: "all", Scope: "s5"}}, testutil.Must(board.Submit(ctx, newSubmission("ada", 5, "s5"))).Skipped)
		require.Equal(t, "bob=2 ada=1", readTop(t, board.Scope("s5")))
		require.False(t, env.isInStore("all", "s5"))

		require.Equal(t, laurel.CloseReport{Board: "b", Period: "all", Scope: "jp", Rankings: 1, Archived: true}, testutil.Must(board.Period("all").Scope("jp").Close(ctx)))
		require.Equal(t, []laurel.Skipped{{Period: "all", Scope: "jp"}}, testutil.Must(board.Submit(ctx, newSubmission("ada", 5, "jp"))).Skipped)

		for range 2 {
			require.Equal(t, laurel.CloseReport{Board: "b", Period: "2026-03-02", Rankings: 3, Archived: true}, testutil.Must(board.Close(ctx)))
		}
		require.Equal(t, []laurel.Skipped{{Period: "2026-03-02"}, {Period: "2026-03-02", Scope: "de"}}, testutil.Must(board.Submit(ctx, newSubmission("eve", 5, "de"))).Skipped)
		require.True(t, testutil.Must(board.Scope("de").Top(ctx, 1)).Period.Closed)
		require.Equal(t, []string{"ada", "bob"}, env.queryArchivedMembers(monday))

		env.advanceAndMaintain(day, db)
		require.Equal(t, []laurel.Skipped{{Period: "2026-03-03", Scope: "s5"}, {Period: "all", Scope: "s5"}}, testutil.Must(board.Submit(ctx, newSubmission("ada", 5, "s5"))).Skipped)
		require.Equal(t, []string{"closed:2026-03-02/=2", "closed:2026-03-02/s5=2", "closed:all/jp=1"}, env.sortedEvents())
	})
}

func TestCloseIdleScopes_ClosesOnlyIdleScopes(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB(func(config *laurel.Config) { config.Caps.Scopes = 2 })
	board := ensureBoard(db, `{"op": "add", "close_idle_scopes": "10m", "overall": false, "keep": "0s"}`)
	submitAll(t, board, newSubmission("ada", 1, "m1"), newSubmission("bob", 1, "m2"))
	requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, newSubmission("eve", 1, "m3"))), laurel.ErrTooLarge, "cap")
	env.advanceAndMaintain(9*time.Minute, db)
	submitAll(t, board, newSubmission("eve", 2, "m2"))
	env.advanceAndMaintain(2*time.Minute, db)
	require.Equal(t, []string{"closed:all/m1=1"}, env.sortedEvents())
	requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, newSubmission("ada", 1, "m1"))), laurel.ErrPeriodClosed, "m1")
	submitAll(t, board, newSubmission("eve", 1, "m3"))
	env.advanceAndMaintain(9*time.Minute, db)
	require.Equal(t, []string{"closed:all/m1=1", "closed:all/m2=2"}, env.sortedEvents())
	require.False(t, env.isInStore("all", "m2"))
	require.Equal(t, "eve=2 bob=1", readTop(t, board.Scope("m2")))
}

func TestDeleteAfter_DeletesExpiredRankings(t *testing.T) {
	for name, options := range map[string][]configOption{"with SQL": nil, "without SQL": {withoutSQL}} {
		t.Run(name, func(t *testing.T) {
			env := newEmbeddedEnv(t, "")
			db := env.openDB(options...)
			board := ensureBoard(db, `{"periods": ["day"], "delete_after": "3d", "shards": 2}`)
			submitAll(t, board, generateSubmissions(10, "jp")...)
			require.NoError(t, board.Ban(ctx, "bob"))
			for range 3 {
				env.advanceAndMaintain(day, db)
			}
			require.Equal(t, 9, testutil.Must(board.Period(monday).Top(ctx, 1)).Total)
			env.advanceAndMaintain(day, db)
			require.NoError(t, board.Unban(ctx, "bob"))
			require.Empty(t, readTop(t, board.Period(monday)))
			require.Empty(t, testutil.Must(board.Rankings(ctx, laurel.RankingsQuery{})).Rankings)
			require.Equal(t, []string{"0"}, env.querySQL("SELECT COUNT(*) FROM laurel_rows"))
		})
	}
}

func TestDeleteBoard_DeletesArchiveAndBackup(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	submitAll(t, ensureBoard(db, dailySpec), generateSubmissions(10)...)
	env.advanceAndMaintain(day, db)
	require.NoError(t, db.DeleteBoard(ctx, "b"))
	env.advanceAndMaintain(0, db)
	require.Equal(t, []string{"0"}, env.querySQL("SELECT COUNT(*) FROM laurel_rows"))
	require.Empty(t, env.querySQL("SELECT shard FROM laurel_chains WHERE shard LIKE '%.0' AND shard <> 'profiles.0'"))
	require.Empty(t, readTop(t, ensureBoard(db, dailySpec).Period(monday)))
}

func TestLateWrite_SurvivesEveryArchivingStage(t *testing.T) {
	for _, step := range []string{"put", "publish", "read revision", "evicted"} {
		t.Run("backfill/"+step, func(t *testing.T) {
			runOnEachStore(t, func(t *testing.T, env *testEnv) { testLateWrite(t, env, step, false) })
		})
		t.Run("approval/"+step, func(t *testing.T) { testLateWrite(t, newEmbeddedEnv(t, ""), step, true) })
	}
}

func testLateWrite(t *testing.T, env *testEnv, step string, byApproval bool) {
	closeProcess := new(simulatedProcess)
	db, board := env.openDBInProcess(closeProcess), ensureBoard(env.openDB(), dailySpec)
	write := func() { submitAll(t, board, newBackfill("ada", 500)) }
	if byApproval {
		_, _, err := db.PutBoard(ctx, "b", parseSpec(strings.Replace(dailySpec, "{", `{"guards": {"max": 100}, `, 1)))
		require.NoError(t, err)
		review := submitHeldScore(t, board)
		write = func() { testutil.Must(board.Approve(ctx, review)) }
	}
	submitAll(t, board, newSubmission("ada", 10), newSubmission("bob", 12), newSubmission("eve", 1))
	if step == "put" || step == "publish" {
		closeProcess.setHook(step, write)
	}
	if env.advanceAndMaintain(day, db); step == "read revision" {
		closeProcess.setHook(step, write)
	}
	if env.advanceAndMaintain(time.Hour, db); step == "evicted" {
		require.False(t, env.isInStore(monday, ""))
		write()
	}
	for _, delay := range []time.Duration{0, leaseExpiry, time.Hour} {
		env.advanceAndMaintain(delay, db)
		require.Equal(t, "ada=510 bob=12 eve=1", readTop(t, board.Period(monday)))
	}
	require.False(t, env.isInStore(monday, ""))
	require.True(t, closeProcess.hookFired())
	require.Equal(t, []string{"ada", "bob", "eve"}, env.queryArchivedMembers(monday))
	require.Equal(t, []string{"closed:2026-03-02/=3", "revised:2026-03-02/"}, slices.DeleteFunc(env.sortedEvents(), func(event string) bool { return strings.HasPrefix(event, "review") }))
}

func TestMissingArchiveCopy_IsRewrittenBeforeEviction(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	submitAll(t, ensureBoard(db, dailySpec), newSubmission("ada", 1))
	env.advanceAndMaintain(day, db)
	env.querySQL("UPDATE laurel_copies SET state = 'dead'")
	env.advanceAndMaintain(time.Hour, db)
	require.True(t, env.isInStore(monday, ""))
	require.Equal(t, []string{"ada"}, env.queryArchivedMembers(monday))
}

func TestClockSkew_DoesNotCloseOrReopenRankings(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db, fastClockDB, slowClockDB := env.openDB(), env.openDB(env.withClockSkew(day)), env.openDB(env.withClockSkew(-day))
		board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "2h", "delete_after": "20h", "close_idle_scopes": "6h"}`)
		submitAll(t, board, newSubmission("ada", 1, "jp"))
		env.advanceAndMaintain(time.Hour, fastClockDB)
		require.Empty(t, testutil.Must(board.Submit(ctx, newSubmission("ada", 1, "jp"))).Skipped)
		require.Empty(t, env.sortedEvents())

		env.advanceAndMaintain(day, db)
		env.advanceAndMaintain(time.Hour, fastClockDB)
		require.True(t, env.isInStore(monday, ""))
		requireAPIError(t, testutil.ErrorOf(getBoard(slowClockDB).Submit(ctx, newSubmission("ada", 1))), laurel.ErrPeriodClosed, monday)
		require.Equal(t, "ada=2", readTop(t, board.Period(monday)))
	})
}

func TestProcessWithoutSQL_ServesOnlyUnevictedRankings(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB(withoutSQL)
	board := ensureBoard(db, dailySpec)
	submitAll(t, board, newSubmission("ada", 1))
	env.advanceAndMaintain(3*day, db)
	submitAll(t, board, newBackfill("bob", 2))
	env.advanceAndMaintain(3*day, db)
	require.Equal(t, "bob=2 ada=1", readTop(t, board.Period(monday)))

	env.advanceAndMaintain(0, env.openDB())
	env.advanceAndMaintain(time.Hour, env.openDB())
	for _, err := range []error{
		testutil.ErrorOf(board.Period(monday).Top(ctx, 1)), testutil.ErrorOf(board.Period(monday).Member(ctx, "ada")), testutil.ErrorOf(board.Period(monday).Stats(ctx, 1)),
		testutil.ErrorOf(board.History(ctx, "ada", 0)), testutil.ErrorOf(board.Submit(ctx, newBackfill("eve", 1))),
	} {
		requireAPIError(t, err, laurel.ErrUnavailable, "--sql")
	}
	submitAll(t, board, newSubmission("eve", 1))
}

func TestMaintain_RejectsArchiveOfAnotherStore(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	submitAll(t, ensureBoard(db, dailySpec), newSubmission("ada", 1))
	env.advanceAndMaintain(day, db)

	other := newEmbeddedEnv(t, env.sqlURL)
	db = other.openDB()
	submitAll(t, ensureBoard(db, dailySpec), newSubmission("eve", 1))
	other.advanceClock(day)
	requireAPIError(t, db.Maintain(ctx), laurel.ErrUnavailable, "another store")
	require.Equal(t, "ada", strings.Join(env.queryArchivedMembers(monday), ""))
}
