package integration

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
)

// With dayAndAllSpec, a day is evicted from the store as soon as it closes, and "all" is never evicted.
const dayAndAllSpec = `{"op": "add", "periods": ["day", "all"], "keep": "0s"}`

var errSQLDown = fmt.Errorf("%w: SQL is down", store.ErrUnavailable)

// unreliableSQL is an archive whose calls fail with errSQLDown while down is set.
type unreliableSQL struct {
	store.Archive
	down *atomic.Bool
}

func callUnlessDown[T any](s unreliableSQL, call func() (T, error)) (zero T, err error) {
	if s.down.Load() {
		return zero, errSQLDown
	}
	return call()
}

func (s unreliableSQL) Put(ctx context.Context, ranking store.ArchivedRanking, pages iter.Seq2[[]store.ArchivedRow, error]) error {
	return testutil.ErrorOf(callUnlessDown(s, func() (any, error) { return nil, s.Archive.Put(ctx, ranking, pages) }))
}

func (s unreliableSQL) Read(ctx context.Context, id store.RankingID, queries []store.Query, reply *store.Reply) error {
	return testutil.ErrorOf(callUnlessDown(s, func() (any, error) { return nil, s.Archive.Read(ctx, id, queries, reply) }))
}

func (s unreliableSQL) Revision(ctx context.Context, id store.RankingID) (uint64, error) {
	return callUnlessDown(s, func() (uint64, error) { return s.Archive.Revision(ctx, id) })
}

func (s unreliableSQL) Hide(ctx context.Context, board, member string, hidden bool) ([]store.RankingID, error) {
	return callUnlessDown(s, func() ([]store.RankingID, error) { return s.Archive.Hide(ctx, board, member, hidden) })
}

func (s unreliableSQL) Erase(ctx context.Context, member string) ([]store.RankingID, error) {
	return callUnlessDown(s, func() ([]store.RankingID, error) { return s.Archive.Erase(ctx, member) })
}

func (s unreliableSQL) Rows(ctx context.Context, id store.RankingID) iter.Seq2[[]store.StoredRow, error] {
	if s.down.Load() {
		return func(yield func([]store.StoredRow, error) bool) { yield(nil, errSQLDown) }
	}
	return s.Archive.Rows(ctx, id)
}

// outageEnv is a testEnv with one board, whose SQL is unavailable while down is set.
type outageEnv struct {
	*testEnv
	db    *laurel.DB
	board *laurel.Board
	down  atomic.Bool
}

func newOutageEnv(t *testing.T, spec string) *outageEnv {
	env := &outageEnv{testEnv: newEmbeddedEnv(t, "")}
	env.db = env.openDB(env.withUnreliableSQL)
	env.board = ensureBoard(env.db, spec)
	return env
}

func (env *outageEnv) withUnreliableSQL(config *laurel.Config) {
	config.Archive = unreliableSQL{config.Archive, &env.down}
}

func (env *outageEnv) maintainDuringOutage(d time.Duration) {
	env.t.Helper()
	env.advanceClock(d)
	requireAPIError(env.t, env.db.Maintain(ctx), laurel.ErrUnavailable, "SQL is down")
}

func (env *outageEnv) requireDeferred(err error) {
	env.t.Helper()
	requireAPIError(env.t, err, laurel.ErrOutcomeUnknown, "will be finished in the background")
}

// readScores returns period's entries as comma-separated "member score" pairs.
func (env *outageEnv) readScores(period string) string {
	var list []string
	for _, e := range testutil.Must(env.board.Period(period).Top(ctx, 100)).Entries {
		list = append(list, e.Member+" "+e.Score.String())
	}
	return strings.Join(list, ", ")
}

// newImportForBob returns an import with one row for bob at each of times, with scores 10, 20, 40 and so on.
func newImportForBob(times ...time.Time) laurel.Import {
	return laurel.Import{Fingerprint: "f", Rows: func(yield func(*laurel.ImportRow, error) bool) {
		for i, at := range times {
			if !yield(&laurel.ImportRow{Line: i + 1, Submission: laurel.Submission{Member: "bob", Score: laurel.Int(10 << i), Time: at}}, nil) {
				return
			}
		}
	}}
}

func TestImport_ResumesAfterSQLOutage(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("ann", 1))
	env.advanceAndMaintain(day, env.db)
	file := newImportForBob(env.now(), startTime, env.now())
	env.down.Store(true)
	requireAPIError(t, testutil.ErrorOf(env.db.Import(ctx, "b", file)), laurel.ErrUnavailable, "SQL is down")
	file.SkipBad = true // so that validation reads no ranking
	requireAPIError(t, testutil.ErrorOf(env.db.Import(ctx, "b", file)), laurel.ErrOutcomeUnknown, "SQL is down")
	env.down.Store(false)
	testutil.Must(env.db.Import(ctx, "b", file))
	require.Equal(t, "bob 70, ann 1", env.readScores("all"))
	require.Equal(t, "bob 20, ann 1", env.readScores(monday))
}

func TestSQLOutage_FailsEveryBackfillOfOneMember(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	var backfills []laurel.Submission
	for i := range 5 {
		submitAll(t, env.board, newSubmission("ann", 1))
		backfills = append(backfills, newBackfill("ann", int64(i)))
		backfills[i].Time = env.now()
		env.advanceAndMaintain(day, env.db)
	}
	env.down.Store(true)
	outcomes := testutil.Must(env.board.SubmitBatch(ctx, append(backfills, newSubmission("ann", 1))))
	for _, outcome := range outcomes[:5] {
		requireAPIError(t, outcome.Err, laurel.ErrUnavailable, "SQL is down")
	}
	require.Equal(t, "ann 6", env.readScores("all"))
}

func TestPartlyReloadedRanking_DoesNotBlockBansOnLiveRankings(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("ann", 1), newSubmission("bob", 2), newSubmission("cy", 3), newSubmission("dee", 4))
	require.NoError(t, env.board.Ban(ctx, "dee"))
	env.advanceAndMaintain(day, env.db)
	env.down.Store(true)
	requireAPIError(t, testutil.ErrorOf(env.board.Submit(ctx, newBackfill("ann", 1))), laurel.ErrUnavailable, "SQL is down")
	env.requireDeferred(env.board.Ban(ctx, "bob"))
	env.requireDeferred(env.db.Erase(ctx, "cy"))
	env.requireDeferred(env.board.Unban(ctx, "dee"))
	require.Equal(t, "dee 4, ann 1", env.readScores("all"))

	env.down.Store(false)
	env.advanceAndMaintain(leaseExpiry, env.db)
	require.Equal(t, "dee 4, ann 1", env.readScores(monday))
	require.NoError(t, env.board.Unban(ctx, "bob"))
	require.Equal(t, "dee 4, bob 2, ann 1", env.readScores(monday))
}

func TestUnban_UpdatesUnevictedRankingsDuringSQLOutage(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("bob", 2))
	env.advanceClock(day)
	submitAll(t, env.board, newSubmission("bob", 3))
	require.NoError(t, env.board.Ban(ctx, "bob"))
	env.advanceAndMaintain(0, env.db)
	env.down.Store(true)
	env.maintainDuringOutage(day)
	env.requireDeferred(env.board.Unban(ctx, "bob"))
	require.Equal(t, "bob 3", env.readScores("2026-03-03"))
}

func TestPendingBan_DoesNotBlockOtherBans(t *testing.T) {
	env, banProcess := newOutageEnv(t, dayAndAllSpec), new(simulatedProcess)
	submitAll(t, env.board, newSubmission("ann", 1), newSubmission("bob", 2), newSubmission("zed", 3))
	env.advanceAndMaintain(day, env.db)
	env.down.Store(true)
	env.requireDeferred(env.board.Ban(ctx, "bob"))
	other := getBoard(env.openDBInProcess(banProcess, env.withUnreliableSQL))
	banProcess.crashAtWrite = banProcess.writeCount.Load() + 3 // after writing the lease and the ban record
	env.requireDeferred(other.Ban(ctx, "zed"))
	require.Equal(t, "zed 3, ann 1", env.readScores("all"))
	env.maintainDuringOutage(leaseExpiry)
	require.Equal(t, "ann 1", env.readScores("all"))
}

func TestPendingErasure_PreservesLaterWrites(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("ann", 1), newSubmission("bob", 2))
	env.advanceAndMaintain(day, env.db)
	env.down.Store(true)
	env.requireDeferred(env.db.Erase(ctx, "bob"))
	submitAll(t, env.board, newSubmission("bob", 7))
	require.NoError(t, env.db.SetProfile(ctx, "bob", []byte(`{"name":"Bo"}`)))
	env.maintainDuringOutage(time.Minute)
	env.requireDeferred(env.board.Ban(ctx, "bob"))

	// A backfill runs before maintenance, and reloads Monday with bob's old entry.
	env.down.Store(false)
	submitAll(t, env.board, newBackfill("ann", 1))
	env.advanceAndMaintain(0, env.db)
	require.NoError(t, env.board.Unban(ctx, "bob"))
	require.Equal(t, "ann 2", env.readScores(monday))
	require.Equal(t, "bob 7, ann 2", env.readScores("all"))
	require.Equal(t, `{"name":"Bo"}`, string(testutil.Must(env.db.Profile(ctx, "bob"))))

	require.NoError(t, env.db.Erase(ctx, "bob"))
	require.Equal(t, "ann 2", env.readScores("all"))
	requireAPIError(t, testutil.ErrorOf(env.db.Profile(ctx, "bob")), laurel.ErrMemberNotFound, "no profile")
}

func TestCrashDuringErase_StillEmitsRevisedEvent(t *testing.T) {
	crashAtEachWrite(t, 6, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newOutageEnv(t, dayAndAllSpec)
		submitAll(t, env.board, newSubmission("ann", 1), newSubmission("bob", 2))
		env.advanceAndMaintain(day, env.db)
		if db, err := env.tryOpenDB(crashingProcess); err != nil || db.Erase(ctx, "bob") != nil {
			env.advanceAndMaintain(leaseExpiry, env.db)
			require.NoError(t, env.db.Erase(ctx, "bob"))
		}
		require.Equal(t, "ann 1", env.readScores(monday))
		require.Contains(t, env.sortedEvents(), "revised:"+monday+"/")
	})
}

func TestCrashDuringPendingErasure_CompletesErasure(t *testing.T) {
	crashAtEachWrite(t, 6, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newOutageEnv(t, `{"op": "add", "periods": ["day", "all"], "keep": "0s", "shards": 2}`)
		submitAll(t, env.board, newSubmission("ann", 1), newSubmission("bob", 2))
		env.advanceAndMaintain(day, env.db)
		env.down.Store(true)
		env.requireDeferred(env.db.Erase(ctx, "bob"))
		env.down.Store(false)
		submitAll(t, env.board, newSubmission("bob", 7), newBackfill("ann", 1))
		if db, err := env.tryOpenDB(crashingProcess); err == nil {
			_ = db.Maintain(ctx)
		}
		env.advanceAndMaintain(leaseExpiry, env.db)
		env.advanceAndMaintain(leaseExpiry, env.db)
		require.Equal(t, "ann 2", env.readScores(monday))
		require.Equal(t, "bob 7, ann 2", env.readScores("all"))
	})
}

func TestLeague_AssignsNewMembersDuringSQLOutage(t *testing.T) {
	env := newOutageEnv(t, `{"op": "add", "periods": ["day"], "keep": "0s", "league": {"divisions": ["a", "b"], "size": 30, "promote": 1}}`)
	submitAll(t, env.board, newSubmission("ann", 1))
	env.advanceAndMaintain(day, env.db)
	env.down.Store(true)
	outcomes := testutil.Must(env.board.SubmitBatch(ctx, append(generateSubmissions(20), newSubmission("ann", 1))))
	requireAPIError(t, outcomes[20].Err, laurel.ErrUnavailable, "SQL is down")
	require.Equal(t, 20, testutil.Must(env.board.League(ctx, "bob")).Total)

	env.down.Store(false)
	submitAll(t, env.board, newSubmission("ann", 1))
	require.Equal(t, "b", testutil.Must(env.board.League(ctx, "ann")).Division)
}

func TestIdleScopeBlockedOnSQL_DoesNotBlockOtherScopes(t *testing.T) {
	env := newOutageEnv(t, `{"op": "add", "periods": ["day"], "keep": "0s", "close_idle_scopes": "2d", "overall": false}`)
	submitAll(t, env.board, newSubmission("ann", 1, "archived"))
	env.advanceAndMaintain(day, env.db)
	submitAll(t, env.board, newSubmission("ann", 1, "live"))
	env.down.Store(true)
	env.maintainDuringOutage(3 * day)
	requireAPIError(t, testutil.ErrorOf(env.board.Submit(ctx, newSubmission("ann", 1, "live"))), laurel.ErrPeriodClosed, "closed")
}
