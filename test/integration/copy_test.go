package integration

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestCopyToAnotherStore_PreservesAllState(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		env, targetEnv := newEmbeddedEnv(t, url), newRedisEnv(t, sqltest.NewDatabaseURL(t, sqltest.KindOf(t)))
		const spec = `{"op": "add", "periods": ["day"], "keep": "1h", "guards": {"max": 100}, "shards": %d}`
		db, targetDB := env.openDB(), targetEnv.openDB()
		board := ensureBoard(db, fmt.Sprintf(spec, 2))
		submitAll(t, board, generateSubmissions(30)...)
		env.advanceAndMaintain(day, db)
		env.advanceAndMaintain(day, db)
		targetEnv.advanceClock(2 * day)
		idempotentSubmission := laurel.Submission{Member: "ada", Score: laurel.Int(7), ID: "match-81"}
		submitAll(t, board, append(generateSubmissions(40, "s5"), idempotentSubmission, newSubmission("eve", 500))...)
		testutil.Must(board.Scope("s5").Close(ctx))
		env.advanceClock(time.Second)
		targetEnv.advanceClock(time.Second)
		require.NoError(t, errors.Join(board.Ban(ctx, "m8"), db.SetProfile(ctx, "bob", []byte(`{"a":1}`))))
		dumpReads := func(board *laurel.Board) string {
			return dumpAllReads(t, board, board.WithProfiles()) + dumpAllReads(t, board, board.Period(monday)) + dumpAllReads(t, board, board.Scope("s5"))
		}

		require.Equal(t, laurel.CopyReport{From: "b", Board: "b", Rankings: 3, Entries: 108}, testutil.Must(board.Copy(ctx, laurel.CopyOptions{To: targetDB, Spec: new(parseSpec(fmt.Sprintf(spec, 5)))})))
		require.False(t, targetEnv.isInStore(monday, ""))
		require.NoError(t, targetDB.SyncBackup(ctx))
		targetEnv.redis.MustRun("FLUSHALL")
		copied := getBoard(targetDB)
		requireEqualLines(t, dumpReads(board), dumpReads(copied))
		targetEnv.advanceAndMaintain(leaseExpiry, targetDB)
		env.advanceClock(leaseExpiry)
		require.Empty(t, targetEnv.sortedEvents())
		require.Equal(t, env.queryArchivedMembers(monday), targetEnv.queryArchivedMembers(monday))

		require.Equal(t, laurel.Duplicate, testutil.Must(copied.Submit(ctx, idempotentSubmission)).Status)
		for _, board := range []*laurel.Board{board, copied} {
			require.Equal(t, []laurel.Skipped{{Period: "2026-03-04", Scope: "s5"}}, testutil.Must(board.Submit(ctx, laurel.Submission{Member: "ada", Score: laurel.Int(1), Scopes: []string{"s5"}, Time: startTime.Add(2 * day)})).Skipped)
			testutil.Must(board.Approve(ctx, testutil.Must(board.Reviews(ctx, laurel.ListQuery{})).Reviews[0].ID))
			require.NoError(t, board.Unban(ctx, "m8"))
		}
		requireEqualLines(t, dumpReads(board), dumpReads(copied))
	})
}

func TestCopyInPlace_AppliesNewSpec(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board, other := ensureBoard(db, `{"op": "add", "periods": ["day", "all"], "keep": "0s"}`), getBoard(env.openDB())
		submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 2))
		env.advanceAndMaintain(day, db)
		submitAll(t, board, newSubmission("eve", 3))
		spec := parseSpec(`{"op": "add", "periods": ["day"], "shards": 3, "columns": [{"name": "time", "order": "asc", "decimals": 2}, {"name": "laps"}]}`)
		report := testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: &spec, Force: true, Progress: func(laurel.RebuildReport) {
			assert.ErrorIs(t, testutil.ErrorOf(other.Submit(ctx, newSubmission("eve", 1))), laurel.ErrBusy, "submit during the copy")
			assert.Equal(t, 1, testutil.Must(other.Top(ctx, 1)).Total, "total during the copy")
		}}))
		require.Equal(t, laurel.CopyReport{From: "b", Board: "b", Rankings: 2, Entries: 3}, report)
		submitAll(t, other, laurel.Submission{Member: "eve", Values: map[string]laurel.Number{"time": laurel.Decimal(25, 2)}})
		env.advanceAndMaintain(leaseExpiry, db)
		require.Equal(t, "eve=3.25 ada=1 bob=2", readTop(t, other.View)+" "+readTop(t, other.Period(monday)))
		require.Equal(t, []string{"ada", "bob"}, env.queryArchivedMembers(monday))
		require.Len(t, testutil.Must(db.Boards(ctx)), 1)
		require.Equal(t, []string{"closed:2026-03-02/=2"}, env.sortedEvents())
	})
}

func TestFailedCopy_LeavesNoPartialBoard(t *testing.T) {
	env := newEmbeddedEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{"decimals": 1, "periods": ["day"]}`)
	submitAll(t, board, laurel.Submission{Member: "ada", Score: laurel.Decimal(15, 1)})
	testutil.Must(db.EnsureBoard(ctx, "taken", laurel.Spec{}))
	requireAPIError(t, testutil.ErrorOf(board.Copy(ctx, laurel.CopyOptions{Name: "taken"})), laurel.ErrSpecConflict, "exists")
	requireAPIError(t, testutil.ErrorOf(board.Copy(ctx, laurel.CopyOptions{Spec: new(parseSpec(`{"periods": ["day"]}`))})), laurel.ErrInvalid, `"ada"`)
	require.Len(t, testutil.Must(db.Boards(ctx)), 2)
	submitAll(t, board, newSubmission("bob", 1))
	require.Equal(t, "ada=1.5 bob=1", readTop(t, board.View))
}

func TestCopy_ReusesNameOfCrashedCopy(t *testing.T) {
	env, crashingProcess := newEmbeddedEnv(t, ""), new(simulatedProcess)
	board := ensureBoard(env.openDB(), `{}`)
	submitAll(t, board, newSubmission("ada", 1))
	crashingProcess.setHook("scan", func() { crashingProcess.crashed.Store(true) })
	requireAPIError(t, testutil.ErrorOf(getBoard(env.openDBInProcess(crashingProcess)).Copy(ctx, laurel.CopyOptions{Name: "c"})), laurel.ErrUnavailable, "crashed")
	env.advanceClock(leaseExpiry)
	require.Equal(t, laurel.CopyReport{From: "b", Board: "c", Rankings: 1, Entries: 1}, testutil.Must(board.Copy(ctx, laurel.CopyOptions{Name: "c"})))
	submitAll(t, board, newSubmission("bob", 1))
}

func TestCopyToAnotherStore_PreservesErasures(t *testing.T) {
	sourceDB, targetDB := newEmbeddedEnv(t, "").openDB(), newEmbeddedEnv(t, "").openDB()
	rows := generateRows(0, 2, 5)
	submitAll(t, ensureBoard(sourceDB, `{}`), newSubmission(rows[0].Member, 5), newSubmission(rows[1].Member, 5))
	require.NoError(t, sourceDB.Erase(ctx, rows[0].Member))
	testutil.Must(getBoard(sourceDB).Copy(ctx, laurel.CopyOptions{To: targetDB}))
	report := testutil.Must(getBoard(targetDB).Rebuild(ctx, laurel.RebuildOptions{Source: newFakeSource(rows...)}))
	require.Equal(t, 0, report.Added)
	require.Equal(t, 1, report.Skipped)
}

func TestReshardingCopy_PreservesImportProgress(t *testing.T) {
	db := newEmbeddedEnv(t, "").openDB()
	board := ensureBoard(db, `{"op":"add"}`)
	rows := laurel.Import{Fingerprint: "crowd", Rows: func(yield func(*laurel.ImportRow, error) bool) {
		for i := 0; i < 50 && yield(&laurel.ImportRow{Submission: newSubmission(string(rune('A'+i)), 1)}, nil); i++ {
		}
	}}
	require.Equal(t, 50, testutil.Must(db.Import(ctx, "b", rows)).Applied)
	testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: new(parseSpec(`{"op":"add","shards":5}`))}))
	require.Equal(t, 50, testutil.Must(db.Import(ctx, "b", rows)).Earlier)
}
