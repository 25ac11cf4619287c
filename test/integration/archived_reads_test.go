package integration

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestListReviews_MarksArchivedStandingUnavailableWithoutSQL(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"periods": ["day"], "keep": "0s", "guards": {"max": 100}}`)
		submitAll(t, board, newSubmission("ada", 1), newSubmission("ada", 500), newSubmission("bob", 500))
		env.advanceAndMaintain(day, db)
		submitAll(t, board, newSubmission("eve", 1), newSubmission("eve", 500), newSubmission("kit", 500))
		describeStandings := func(board *laurel.Board) map[string][2]bool {
			described := map[string][2]bool{}
			for _, review := range testutil.Must(board.Reviews(ctx, laurel.ListQuery{})).Reviews {
				described[review.Member] = [2]bool{review.Standing != nil, review.StandingUnavailable}
			}
			return described
		}
		present, absent, unavailable := [2]bool{true, false}, [2]bool{}, [2]bool{false, true}
		require.Equal(t, map[string][2]bool{"ada": present, "bob": absent, "eve": present, "kit": absent}, describeStandings(board))
		require.Equal(t, map[string][2]bool{"ada": unavailable, "bob": unavailable, "eve": present, "kit": absent}, describeStandings(getBoard(env.openDB(withoutSQL))))
	})
}

func TestDryRunImport_ReadsArchivedRankingWithoutReopening(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s", "shards": 2}`)
		submitAll(t, board, newSubmission("ada", math.MaxInt64), newSubmission("bob", 2))
		env.advanceAndMaintain(day, db)
		require.False(t, env.isInStore(monday, ""))
		report := testutil.Must(db.Import(ctx, "b", laurel.Import{Fingerprint: "rows", DryRun: true, SkipBad: true, Rows: func(yield func(*laurel.ImportRow, error) bool) {
			for _, member := range []string{"ada", "bob", "eve"} {
				if !yield(&laurel.ImportRow{Submission: laurel.Submission{Member: member, Score: laurel.Int(1), Time: startTime}}, nil) {
					return
				}
			}
		}}))
		require.Equal(t, 2, report.Applied)
		require.Equal(t, laurel.ErrOverflow.Code, report.BadRows[0].Code)
		require.False(t, env.isInStore(monday, ""))
	})
}
