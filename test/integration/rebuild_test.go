package integration

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func newRebuildOptions(s laurel.Source) laurel.RebuildOptions {
	return laurel.RebuildOptions{Source: s, PageSize: 1}
}

func formatReport(r laurel.RebuildReport, err error) string {
	return fmt.Sprintf("+%d ~%d -%d skipped %d failed %d: %v", r.Added, r.Changed, r.Removed, r.Skipped, r.Failed, err)
}

func generateRows(first, n int, score int64) (rows []laurel.SourceRow) {
	for i := range n {
		rows = append(rows, newSourceRow(fmt.Sprint("m", first+i), score))
	}
	return rows
}

func TestVerifyAndRebuild_ReportAndRepairDifferences(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		board := ensureBoard(env.openDB(), `{"shards": 2}`)
		unchangedSubmission := laurel.Submission{Member: "bob", Score: laurel.Int(2), Data: []byte(`{"car":"red"}`), Time: startTime.Add(-time.Hour)}
		submitAll(t, board, newSubmission("ada", 9), unchangedSubmission, newSubmission("gone", 3, "jp"))
		before, options := testutil.Must(board.Member(ctx, "bob")).Entry, newRebuildOptions(newFakeSource(newSourceRow("ada", 1), newSourceRow("bob", 2), newSourceRow("z", 5), newSourceRow("a", 5)))

		require.Equal(t, "+2 ~1 -1 skipped 0 failed 0: <nil>", formatReport(board.Verify(ctx, options)))
		require.Equal(t, "ada=9 gone=3 bob=2", readTop(t, board.View))
		var progress laurel.RebuildReport
		options.Progress = func(r laurel.RebuildReport) { progress = r }
		require.Equal(t, "+2 ~1 -1 skipped 0 failed 0: <nil>", formatReport(board.Rebuild(ctx, options)))
		require.Equal(t, "+2 ~1 -1 skipped 0 failed 0: <nil>", formatReport(progress, nil))
		require.Equal(t, "z=5 a=5 bob=2 ada=1", readTop(t, board.View))
		require.Equal(t, before, testutil.Must(board.Member(ctx, "bob")).Entry)
		require.Equal(t, "gone=3", readTop(t, board.Scope("jp")))
		require.Equal(t, "+0 ~0 -0 skipped 0 failed 0: <nil>", formatReport(board.Rebuild(ctx, options)))
		requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, laurel.RebuildOptions{})), laurel.ErrInvalid, "source")
	})
}

func TestRebuild_SkipsConcurrentlyWrittenMembers(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board, other := ensureBoard(db, `{"op": "add", "shards": 2}`), getBoard(env.openDB())
		fastClockDB := getBoard(env.openDB(env.withClockSkew(day)))
		submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 1), newSubmission("eve", 1), newSubmission("banned", 1), newSubmission("erased", 1))
		require.NoError(t, errors.Join(board.Ban(ctx, "banned"), db.Erase(ctx, "erased")))
		s := newFakeSource(newSourceRow("ada", 7), newSourceRow("bob", 50), newSourceRow("eve", 50), newSourceRow("banned", 50), newSourceRow("erased", 50))
		s.afterFirstPage = func(context.Context) error {
			submitAll(t, other, newSubmission("bob", 2), newSubmission("newcomer", 2))
			requireAPIError(t, testutil.ErrorOf(fastClockDB.Rebuild(ctx, newRebuildOptions(newFakeSource()))), laurel.ErrBusy, "being rebuilt")
			requireAPIError(t, testutil.ErrorOf(other.Copy(ctx, laurel.CopyOptions{Name: "c"})), laurel.ErrBusy, "being rebuilt")
			return other.Remove(ctx, "eve")
		}
		require.Equal(t, "+0 ~1 -0 skipped 5 failed 0: <nil>", formatReport(board.Rebuild(ctx, newRebuildOptions(s))))
		require.Equal(t, "ada=7 bob=3 newcomer=2", readTop(t, board.View))
	})
}

func TestRebuild_RequiresForceToRemoveMoreThanHalf(t *testing.T) {
	board := ensureBoard(newEmbeddedEnv(t, "").openDB(), `{}`)
	testutil.Must(board.Rebuild(ctx, newRebuildOptions(newFakeSource(generateRows(0, 10, 1)...))))
	require.Equal(t, "+0 ~0 -5 skipped 0 failed 0: <nil>", formatReport(board.Rebuild(ctx, newRebuildOptions(newFakeSource(generateRows(0, 5, 1)...)))))
	requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, newRebuildOptions(newFakeSource()))), laurel.ErrInvalid, "force")
	options := newRebuildOptions(newFakeSource(generateRows(3, 20, 1)...))
	requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, options)), laurel.ErrInvalid, "lacks 3 of the 5")
	options.Force = true
	require.Equal(t, "+0 ~0 -3 skipped 0 failed 0: <nil>", formatReport(board.Rebuild(ctx, options)))
}

func TestInterruptedRebuild_RemovesNoMembers(t *testing.T) {
	board := ensureBoard(newEmbeddedEnv(t, "").openDB(), `{}`)
	submitAll(t, board, newSubmission("ada", 3), newSubmission("bob", 2), newSubmission("eve", 1))
	s := newFakeSource(newSourceRow("ada", 3), newSourceRow("bob", 2), newSourceRow("eve", 1))
	options := newRebuildOptions(s)
	options.Force = true

	s.afterFirstPage = func(context.Context) error { return errors.New("injected source failure") }
	requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, options)), laurel.ErrUnavailable, "injected source failure")
	for _, call := range []func(context.Context, laurel.RebuildOptions) (laurel.RebuildReport, error){board.Rebuild, board.Verify} {
		cancelled, cancel := context.WithCancel(ctx)
		s.afterFirstPage = func(context.Context) error { cancel(); return nil }
		require.Equal(t, "+0 ~0 -0 skipped 0 failed 0: context canceled", formatReport(call(cancelled, options)))
	}
	require.Equal(t, "ada=3 bob=2 eve=1", readTop(t, board.View))
}

func TestRebuild_ReportsEveryInvalidRow(t *testing.T) {
	board := ensureBoard(newEmbeddedEnv(t, "").openDB(), `{}`)
	submitAll(t, board, newSubmission("ada", 3), newSubmission("bob", 2), newSubmission("eve", 1), newSubmission("gone", 1))
	invalidRows := []laurel.SourceRow{
		{Member: "ada", Score: laurel.Decimal(15, 1)}, {Member: "bob", Err: errors.New("unreadable")}, {Member: "eve"}, newSourceRow("twice", 0), newSourceRow("twice", 0),
	}
	report, err := board.Rebuild(ctx, newRebuildOptions(newFakeSource(append(invalidRows, newSourceRow("", 1))...)))
	require.Equal(t, "+1 ~0 -0 skipped 0 failed 6: <nil>", formatReport(report, err))
	require.Len(t, report.Errors, 6)
	require.Equal(t, "+0 ~0 -1 skipped 0 failed 4: <nil>", formatReport(board.Rebuild(ctx, newRebuildOptions(newFakeSource(invalidRows...)))))
	require.Equal(t, "ada=3 bob=2 eve=1 twice=0", readTop(t, board.View))
}

func TestRebuild_AddsBeforeRemoving(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		const memberCount = 5000
		board := ensureBoard(env.openDB(), `{}`)
		testutil.Must(board.Rebuild(ctx, laurel.RebuildOptions{Source: newFakeSource(generateRows(0, memberCount, 1)...)}))
		readCtx, stop := context.WithCancel(ctx)
		var reader sync.WaitGroup
		minTotal := memberCount
		reader.Go(func() {
			for readCtx.Err() == nil {
				minTotal = min(minTotal, testutil.Must(board.Top(ctx, 1)).Total)
			}
		})
		report := formatReport(board.Rebuild(ctx, laurel.RebuildOptions{Source: newFakeSource(generateRows(2000, memberCount, 2)...), PageSize: 500}))
		stop()
		reader.Wait()
		require.Equal(t, "+2000 ~3000 -2000 skipped 0 failed 0: <nil>", report)
		require.Equal(t, memberCount, minTotal)
	})
}

func TestRebuild_UpdatesArchivedPeriods(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day"], "keep": "0s", "shards": 2}`)
		submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 2), newSubmission("gone", 3))
		env.advanceAndMaintain(day, db)
		submitAll(t, board, newSubmission("eve", 1))
		requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, newRebuildOptions(newFakeSource(newSourceRow("ada", 1))))), laurel.ErrInvalid, "period")

		require.Equal(t, "+0 ~0 -0 skipped 0 failed 0: <nil>", formatReport(board.Period(monday).Rebuild(ctx, newRebuildOptions(newFakeSource(newSourceRow("ada", 1), newSourceRow("bob", 2), newSourceRow("gone", 3))))))
		require.False(t, env.isInStore(monday, ""))
		periodSource := newFakeSource(newSourceRow("ada", 5), newSourceRow("bob", 2), newSourceRow("ada", 8))
		periodSource.rows[0].Period, periodSource.rows[1].Period, periodSource.rows[2].Period, periodSource.rows[2].Scope = monday, monday, monday, new("jp")
		require.Equal(t, "+1 ~1 -1 skipped 0 failed 0: <nil>", formatReport(board.Rebuild(ctx, newRebuildOptions(periodSource))))
		env.advanceAndMaintain(leaseExpiry, db)
		require.Equal(t, []string{"ada", "bob"}, env.queryArchivedMembers(monday))
		require.Equal(t, "ada=8 eve=1", readTop(t, board.Period(monday).Scope("jp"))+" "+readTop(t, board.View))
		require.Equal(t, []string{"closed:2026-03-02/=3", "revised:2026-03-02/", "revised:2026-03-02/jp"}, env.sortedEvents())
	})
}

func TestRebuildAll_ReadsSQLSource(t *testing.T) {
	url := sqltest.NewDatabaseURL(t, sqltest.Postgres)
	testutil.Must(sqltest.OpenDB(t, url).ExecContext(ctx, `CREATE TABLE orders (shop TEXT, customer TEXT, points INT);
		INSERT INTO orders VALUES ('a', 'eve', 1), ('b', 'bob', 2), ('b', 'Bob', 4), ('b', 'bob', 3)`))
	orders := testutil.Must(archive.OpenSource(url, "SELECT shop AS board, customer AS member, SUM(points) AS score FROM orders GROUP BY 1, 2"))
	defer orders.Close()
	db := newEmbeddedEnv(t, "").openDB(func(config *laurel.Config) { config.Source = orders })
	board := ensureBoard(db, `{}`)
	reports, err := db.RebuildAll(ctx, laurel.RebuildOptions{})
	requireAPIError(t, err, laurel.ErrBoardNotFound, `"a"`)
	require.Len(t, reports, 2)
	require.Equal(t, "bob=5 Bob=4", readTop(t, board.View))
}

func TestVerify_DefaultsToBackupSource(t *testing.T) {
	env := newRedisEnv(t, "")
	board := ensureBoard(env.openDB(), `{"op": "add"}`)
	submitAll(t, board, generateSubmissions(20, "jp")...)
	report := testutil.Must(board.Verify(ctx, laurel.RebuildOptions{}))
	require.Equal(t, 40, report.Rows)
	require.Equal(t, 2, report.Rankings)
	require.False(t, report.Differs())
	env.redis.MustRun("HDEL", testutil.Must(env.redis.MustRun("KEYS", "*rows:e/all/jp").AsStrSlice())[0], "bob")
	require.Equal(t, "+1 ~0 -0 skipped 0 failed 0: <nil>", formatReport(board.Verify(ctx, laurel.RebuildOptions{})))
}

func TestReadThrough_LoadsMissingMemberOnce(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		s := newFakeSource(newSourceRow("ada", 1000), newSourceRow("bob", 7), newSourceRow("erased", 7))
		db := env.openDB(s.configureSource, func(config *laurel.Config) { config.ReadThrough = true })
		board := ensureBoard(db, `{"op": "add"}`)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { testutil.Must(board.Submit(ctx, newSubmission("ada", 5))) })
		}
		callers.Wait()
		require.Equal(t, int32(1), s.fetchCount.Load())
		require.NoError(t, db.Erase(ctx, "erased"))
		submitAll(t, board, newSubmission("unlisted", 2), newSubmission("erased", 1))
		s.onFetch = func(context.Context) error { return errors.New("injected source failure") }
		requireAPIError(t, testutil.ErrorOf(board.Submit(ctx, newSubmission("bob", 1))), laurel.ErrUnavailable, "injected source failure")
		require.Equal(t, "ada=1100 unlisted=2 erased=1", readTop(t, board.View))
	})
}

func TestRebuild_EmptySourceLeavesCalendarPeriodsUnchanged(t *testing.T) {
	board := ensureBoard(newEmbeddedEnv(t, "").openDB(), `{"periods":["month"]}`)
	submitAll(t, board, newSubmission("A", 1))
	require.Equal(t, 0, testutil.Must(board.Rebuild(ctx, laurel.RebuildOptions{Source: newFakeSource()})).Rankings)
	require.Equal(t, "A=1", readTop(t, board.View))
}

func TestVerifyAndPrune_FindRankingsThatLeftSource(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day", "all"], "keep": "0s", "shards": 2}`)
		submitAll(t, board, newSubmission("ada", 1, "jp"), newSubmission("bob", 2))
		env.advanceAndMaintain(day, db)
		submitAll(t, board, newSubmission("eve", 1))
		row := newSourceRow("eve", 1)
		row.Period = testutil.Must(board.Top(ctx, 1)).Period.ID
		listOrphans := func(report laurel.RebuildReport, err error) (orphans []string) {
			require.NoError(t, err)
			require.Len(t, report.Orphans, report.Orphaned)
			require.Equal(t, report.Orphaned > 0, report.Differs())
			for _, orphan := range report.Orphans {
				orphans = append(orphans, fmt.Sprint(orphan.Period.ID, "/", orphan.Scope, "=", orphan.Total))
			}
			return orphans
		}
		options := newRebuildOptions(newFakeSource(row))
		require.Equal(t, []string{monday + "/=2"}, listOrphans(board.Verify(ctx, options)))
		require.Equal(t, []string{monday + "/=2"}, listOrphans(board.Rebuild(ctx, options)))
		require.Empty(t, listOrphans(board.Period(row.Period).Verify(ctx, options)))

		requireAPIError(t, testutil.ErrorOf(board.Rebuild(ctx, laurel.RebuildOptions{Source: newFakeSource(), Prune: true})), laurel.ErrInvalid, "force")
		invalidRow := laurel.SourceRow{Member: "ada", Period: monday, Err: errors.New("unreadable")}
		require.Zero(t, testutil.Must(board.Rebuild(ctx, laurel.RebuildOptions{Source: newFakeSource(row, invalidRow), Prune: true})).Removed)
		require.Equal(t, "bob=2 ada=1", readTop(t, board.Period(monday)))

		row.Scope = new("")
		options = laurel.RebuildOptions{Source: newFakeSource(row), Prune: true}
		require.Equal(t, []string{monday + "/=2", monday + "/jp=1"}, listOrphans(board.Rebuild(ctx, options)))
		require.Empty(t, readTop(t, board.Period(monday)))
		require.Empty(t, listOrphans(board.Verify(ctx, options)))
		require.Equal(t, "bob=2 ada=1 eve=1", readTop(t, board.Period("all")))
	})
}
