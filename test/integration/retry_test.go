package integration

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store/redisstore"
)

func TestNoOpRetry_WaitsForReplica(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	replica := redistest.StartReplica(t, server.Addr)
	unreplicatedBoard := ensureBoard(newTestEnv(t, openRedis(server.URL()+"?replicas=0"), "").openDB(withoutSQL), `{}`)
	retries := map[laurel.Status]laurel.Submission{
		laurel.Duplicate: {Member: "ada", Score: laurel.Int(7), ID: "match-81"},
		laurel.Unchanged: newSubmission("bob", 7),
	}
	stores, boards := map[laurel.Status]*redisstore.Store{}, map[laurel.Status]*laurel.Board{}
	for status := range retries {
		stores[status] = openRedis(server.URL() + "?replicas=1")
		env := newTestEnv(t, stores[status], "")
		env.advanceClock(time.Second)
		boards[status] = getBoard(env.openDB(withoutSQL))
	}

	replica.Pause()
	defer replica.Resume()
	responses := map[laurel.Status]chan laurel.Outcome{}
	for status, retry := range retries {
		submitAll(t, unreplicatedBoard, retry)
		response := make(chan laurel.Outcome, 1)
		responses[status] = response
		go func() {
			result, err := boards[status].Submit(ctx, retry)
			response <- laurel.Outcome{Status: result.Status, Err: err}
		}()
	}
	for status, response := range responses {
		testutil.WaitUntil(t, "a WAIT has timed out without an acknowledgement", func() bool { return stores[status].Stats().Resent > 0 || len(response) > 0 })
		require.Empty(t, response)
	}
	replica.Resume()
	for status, response := range responses {
		require.Equal(t, laurel.Outcome{Status: status}, <-response)
	}
}

// submitHeldScore submits 500 for ada, requires a guard to hold it, and returns the review ID.
func submitHeldScore(t *testing.T, board *laurel.Board) string {
	result := testutil.Must(board.Submit(ctx, newSubmission("ada", 500)))
	require.Equal(t, laurel.Held, result.Status)
	return result.Review
}

const guardedSpec = `{"op": "add", "periods": ["day", "all"], "keep": "0s", "shards": 2, "guards": {"max": 100}}`

func TestCrashDuringApprove_AppliesScoreOnce(t *testing.T) {
	t.Parallel()
	crashAtEachWrite(t, 5, func(t *testing.T, crashingProcess *simulatedProcess) {
		env := newEmbeddedEnv(t, "")
		db := env.openDB()
		board := ensureBoard(db, guardedSpec)
		submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 2))
		review := submitHeldScore(t, board)
		env.advanceAndMaintain(day, db)
		_, first := getBoard(env.openDBInProcess(crashingProcess)).Approve(ctx, review)
		if _, retryErr := board.Approve(ctx, review); first == nil || errors.Is(retryErr, laurel.ErrNotFound) {
			requireAPIError(t, retryErr, laurel.ErrNotFound, "")
		} else {
			require.NoError(t, retryErr)
		}
		env.advanceAndMaintain(leaseExpiry, db)
		require.Equal(t, "ada=501 bob=2 ada=501 bob=2", readTop(t, board.Period(monday))+" "+readTop(t, board.Period("all")))
	})
}

func TestApprove_AppliesOnceAcrossRestores(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, guardedSpec)
	review := submitHeldScore(t, board)
	flushAndRestore := func() {
		require.NoError(t, db.SyncBackup(ctx))
		env.redis.MustRun("FLUSHALL")
		testutil.Must(db.Restore(ctx, laurel.RestoreOptions{}))
	}
	flushAndRestore()
	testutil.Must(board.Approve(ctx, review))
	flushAndRestore()
	requireAPIError(t, testutil.ErrorOf(board.Approve(ctx, review)), laurel.ErrNotFound, "")
	require.Equal(t, "ada=500", readTop(t, board.View))
}
