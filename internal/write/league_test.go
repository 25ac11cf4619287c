package write_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/laureltest/archiveenv"
)

func TestLeague_AssignsDivisionFromLastGroup(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{` + laureltest.ThreeDivisionLeague + `,"close_after":"never","guards":{"max":100}}`)
	const week = 7 * 24 * time.Hour
	laureltest.SubmitBatch(t, board, laureltest.NewScore("held", 500), laureltest.NewScore("A", 5), laureltest.NewScore("B", 9),
		laureltest.NewScore("A", 1), laureltest.NewScore("C", 1), laureltest.NewScore("D", 2), laureltest.NewScore("E", 1))
	require.Equal(t, "bronze 1: 1 B promote, 2 A stay, 3 C stay", laureltest.ReadGroup(t, board.View, "A"))
	require.Equal(t, "bronze 2: 1 D promote, 2 E stay", laureltest.ReadGroup(t, board.View, "E"))
	testutil.RequireFieldError(t, testutil.ErrorOf(board.League(t.Context(), "held")), laurel.ErrMemberNotFound, "")
	require.Len(t, testutil.Must(board.Rankings(t.Context(), laurel.RankingsQuery{})).Rankings, 1)

	env.Clock.Advance(week)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("B", 1))
	// The first assignment of the week has finalized the old group's promotions, so this submit cannot change them.
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"C","score":99,"time":"2026-03-03T00:00:00Z"}`))
	require.Equal(t, "bronze 1: 1 C stay, 2 B promote, 3 A stay", laureltest.ReadGroup(t, board.Ago(1), "A"))
	laureltest.SubmitBatch(t, board, laureltest.NewScore("D", 2), laureltest.NewScore("C", 1))
	require.Equal(t, "silver 1: 1 D promote, 2 B demote", laureltest.ReadGroup(t, board.View, "B"))
	require.Equal(t, "bronze 1: 1 C promote", laureltest.ReadGroup(t, board.View, "C"))

	env.Clock.Advance(3 * week)
	laureltest.SubmitBatch(t, board, laureltest.NewScore("D", 1), laureltest.NewScore("B", 1), laureltest.NewScore("A", 2))
	require.Equal(t, "gold 1: 1 D stay", laureltest.ReadGroup(t, board.View, "D"))
	require.Equal(t, "bronze 1: 1 A promote, 2 B stay", laureltest.ReadGroup(t, board.View, "B"))
}

func TestConcurrentGroupAssignment_NeverExceedsGroupSize(t *testing.T) {
	const members = 300
	env := laureltest.NewEnv(t)
	var boards []*laurel.Board
	for range 4 {
		boards = append(boards, env.OpenBoard(`{`+laureltest.ThreeDivisionLeague+`,"shards":3}`))
	}
	var callers sync.WaitGroup
	for i := range 2 * members {
		callers.Go(func() {
			assert.NoError(t, testutil.ErrorOf(boards[i%4].Submit(t.Context(), laureltest.NewScore(fmt.Sprint(i/2), 1))))
		})
	}
	callers.Wait()
	sizes := map[int]int{}
	for i := range members {
		page := testutil.Must(boards[0].League(t.Context(), fmt.Sprint(i)))
		require.Equal(t, 3, page.Total)
		require.Equal(t, laurel.Int(2), page.Me.Score)
		sizes[page.Group]++
	}
	require.Len(t, sizes, members/3)
}

func TestBulkSubmitsAcrossPeriods_PromoteLikeSequentialSubmits(t *testing.T) {
	var submissions []laurel.Submission
	for week := range 3 {
		for i, member := range []string{"A", "B", "C", "D", "E", "F"} {
			submission := laureltest.NewScore(member, int64(10-i))
			submission.Time = laureltest.ParseTime("2026-02-02T10:00:00Z").AddDate(0, 0, 7*week)
			submissions = append(submissions, submission)
		}
	}
	for name, send := range map[string]func(*laurel.DB, *laurel.Board){
		"batch": func(_ *laurel.DB, board *laurel.Board) { laureltest.SubmitBatch(t, board, submissions...) },
		"enqueue": func(_ *laurel.DB, board *laurel.Board) {
			var sent sync.WaitGroup
			for _, submission := range submissions {
				sent.Add(1)
				require.NoError(t, board.Enqueue(t.Context(), submission, func(laurel.Result, error) { sent.Done() }))
			}
			sent.Wait()
		},
		"import": func(db *laurel.DB, _ *laurel.Board) {
			testutil.Must(db.Import(t.Context(), "b",
				laurel.Import{Fingerprint: "run", Rows: func(yield func(*laurel.ImportRow, error) bool) {
					for i := 0; i < len(submissions) && yield(&laurel.ImportRow{Submission: submissions[i]}, nil); i++ {
					}
				}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := laureltest.NewEnv(t)
			db := env.OpenDB()
			board := laureltest.EnsureBoard(t, db, `{`+laureltest.ThreeDivisionLeague+`,"close_after":"never"}`)
			send(db, board)
			require.Equal(t, "bronze 2: 1 D promote, 2 E stay, 3 F stay", laureltest.ReadGroup(t, board.Period("2026-W06"), "D"))
			require.Equal(t, "silver 1: 1 A promote, 2 D demote", laureltest.ReadGroup(t, board.Period("2026-W07"), "D"))
			require.Equal(t, "gold 1: 1 A stay", laureltest.ReadGroup(t, board.Period("2026-W08"), "A"))
		})
	}
}

func TestSubmitsWaitingForArchive_DoNotBlockOtherSubmits(t *testing.T) {
	env := archiveenv.New(t, `"league":{"divisions":["one"],"size":5}`)
	env.AdvanceAndMaintain(env.DB, 24*time.Hour)
	env.AdvanceAndMaintain(env.DB, 24*time.Hour)
	laureltest.Submit(t, env.Board, laureltest.NewScore("assigned", 1))
	release := make(chan struct{})
	board := testutil.Must(env.OpenDBWithReadHook(func() error { <-release; return nil }).Board(t.Context(), "b"))

	// Assigning A to a group requires A's last group, which is in the archive. More than one batch of A's submits
	// waits for that read.
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer close(release)
	submitCount := env.Store.Capabilities().BatchRows + 1
	for i := range submitCount {
		waiting.Add(1)
		require.NoError(t, board.Enqueue(t.Context(), laureltest.NewScore("A", int64(i)), func(result laurel.Result, err error) {
			defer waiting.Done()
			assert.NoError(t, err, "submit %d", i)
			assert.Equal(t, laurel.Applied, result.Status, "submit %d", i)
		}))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	require.NoError(t, testutil.ErrorOf(board.Submit(ctx, laureltest.NewScore("assigned", 2))))
}
