package integration

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func tryPutSpec(t *testing.T, db *laurel.DB, specJSON string, options laurel.PutOptions) error {
	_, _, err := db.PutBoardWith(t.Context(), "b", laureltest.ParseSpec(specJSON), options)
	return err
}

func TestPutBoard_RequiresForceToDeleteOrMisstateEntries(t *testing.T) {
	for _, change := range []struct{ field, before, after string }{
		{"delete_after", `{"periods":["day"]}`, `{"periods":["day"],"delete_after":"30d"}`},
		{"delete_after", `{"periods":["day"],"delete_after":"30d"}`, `{"periods":["day"],"delete_after":"29d"}`},
		{"member_ttl", `{}`, `{"member_ttl":"1h"}`},
		{"closes", `{}`, `{"closes":"2026-03-01T00:00:00Z"}`},
		{"periods", `{"periods":["all"]}`, `{"periods":["all","day"]}`},
		{"periods", `{"periods":["week"]}`, `{"periods":["week","month"]}`},
		{"periods", `{"periods":["day"],"delete_after":"2d"}`, `{"periods":["day","month"],"delete_after":"2d"}`},
	} {
		t.Run(change.after, func(t *testing.T) {
			db := laureltest.NewEnv(t).OpenDB()
			laureltest.PutBoard(t, db, change.before)
			laureltest.PutBoard(t, db, change.after) // an empty board has nothing at stake
			board := laureltest.PutBoard(t, db, change.before)
			laureltest.FillDescending(t, board, 3)

			err := tryPutSpec(t, db, change.after, laurel.PutOptions{})
			testutil.RequireFieldError(t, err, laurel.ErrSpecConflict, change.field)
			require.ErrorContains(t, err, "entries: 3")
			spec := laureltest.ParseSpec(change.after)
			testutil.RequireFieldError(t, testutil.ErrorOf(board.Copy(t.Context(), laurel.CopyOptions{Spec: &spec})), laurel.ErrSpecConflict, change.field)

			require.NoError(t, tryPutSpec(t, db, change.after, laurel.PutOptions{Force: true}))
		})
	}
}

func TestPutBoard_MarksAnIncompletePeriodWithSince(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.PutBoard(t, db, `{}`)
	laureltest.FillDescending(t, board, 1)
	require.NoError(t, tryPutSpec(t, db, `{"periods":["all","day"]}`, laurel.PutOptions{Force: true}))

	require.Equal(t, env.Clock.Now().UTC(), testutil.Must(board.Period("day").Top(t.Context(), 1)).Period.Since)
	require.Zero(t, testutil.Must(board.Top(t.Context(), 1)).Period.Since)
	env.Clock.Advance(24 * time.Hour)
	require.Zero(t, testutil.Must(board.Period("day").Top(t.Context(), 1)).Period.Since)
}

// The expected rankings are those of a board that had every period kind from the start.
func TestAddedPeriodKind_EqualsOneThatTheBoardAlwaysHad(t *testing.T) {
	const addedKinds = `"periods":["day","month","last3d","all"]`
	for _, fields := range []string{`"op":"add"`, `"op":"best","order":"asc"`, `"op":"set"`, `"op":"add","shards":3,"keep":"0s"`} {
		for _, byCopy := range []bool{false, true} {
			t.Run(fmt.Sprint(fields, byCopy), func(t *testing.T) {
				ctx, env, random := t.Context(), laureltest.NewEnv(t), rand.New(rand.NewPCG(1, 2))
				db := env.OpenDBWith(env.Store, laurel.Config{Archive: testutil.Must(archive.Open(ctx, "sqlite:"+filepath.Join(t.TempDir(), "archive.db")))})
				fullSpec := laureltest.ParseSpec(`{` + fields + `,` + addedKinds + `}`)
				expected, actual := testutil.Must(db.EnsureBoard(ctx, "expected", fullSpec)), laureltest.PutBoard(t, db, `{`+fields+`,"periods":["day"]}`)
				submitRandom := func() {
					for range 30 {
						submission := laureltest.NewScore(fmt.Sprint("m", random.IntN(12)), 1+random.Int64N(1e6))
						submission.Scopes, submission.Data = []string{fmt.Sprint("s", random.IntN(2))}, fmt.Appendf(nil, `{"n":%d}`, random.IntN(100))
						env.Clock.Advance(time.Second)
						submission.Time = env.Clock.Now()
						laureltest.Submit(t, expected, submission)
						laureltest.Submit(t, actual, submission)
					}
				}
				for range 4 {
					env.AdvanceAndMaintain(db, 24*time.Hour)
					submitRandom()
				}
				if byCopy {
					testutil.Must(actual.Copy(ctx, laurel.CopyOptions{Spec: &fullSpec}))
				} else {
					laureltest.PutBoard(t, db, `{`+fields+`,`+addedKinds+`}`)
				}
				env.AdvanceAndMaintain(db, 24*time.Hour)
				submitRandom()

				for _, kind := range fullSpec.Periods {
					for _, scope := range []string{"", "s0", "s1"} {
						expectedPage, actualPage := testutil.Must(expected.Period(kind).Scope(scope).Top(ctx, 100)), testutil.Must(actual.Period(kind).Scope(scope).Top(ctx, 100))
						require.NotEmpty(t, expectedPage.Entries)
						require.Equal(t, expectedPage.Entries, actualPage.Entries, "%s/%s", kind, scope)
						require.Equal(t, expectedPage.Period, actualPage.Period)
					}
				}
			})
		}
	}
}

func TestAddedPeriodKind_CountsConcurrentSubmitsOnce(t *testing.T) {
	const memberCount = 2000
	ctx, env := t.Context(), laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.PutBoard(t, db, `{"op":"add","periods":["day"]}`)
	laureltest.FillBoard(t, board, memberCount, func(int) int64 { return 1 })
	env.AdvanceAndMaintain(db, 26*time.Hour)
	members := testutil.Must(board.Ago(1).Top(ctx, 8)).Entries

	var writers sync.WaitGroup
	var isChanged atomic.Bool
	submitCounts := make([]int64, len(members))
	for i, entry := range members {
		writer := testutil.Must(env.OpenDB().Board(ctx, "b"))
		writers.Go(func() {
			for ; !isChanged.Load(); submitCounts[i]++ {
				assert.NoError(t, testutil.ErrorOf(writer.Submit(ctx, laureltest.NewScore(entry.Member, 1))))
			}
		})
	}
	err := tryPutSpec(t, db, `{"op":"add","periods":["day","month"]}`, laurel.PutOptions{})
	isChanged.Store(true)
	writers.Wait()
	require.NoError(t, err)

	require.Equal(t, memberCount, testutil.Must(board.Period("month").Top(ctx, 1)).Total)
	for i, entry := range members {
		require.Equal(t, laurel.Int(1+submitCounts[i]), testutil.Must(board.Period("month").Member(ctx, entry.Member)).Score)
	}
}

func TestPutBoard_RejectsAStaleETag(t *testing.T) {
	db := laureltest.NewEnv(t).OpenDB()
	board := laureltest.PutBoard(t, db, `{}`)
	stale := laurel.PutOptions{IfMatch: testutil.Must(board.Info(t.Context())).ETag}
	require.NoError(t, tryPutSpec(t, db, `{"public":true}`, stale))
	require.ErrorIs(t, tryPutSpec(t, db, `{"ranks":"shared"}`, stale), laurel.ErrPreconditionFailed)

	current := laurel.PutOptions{IfMatch: testutil.Must(board.Info(t.Context())).ETag}
	require.NoError(t, db.DeleteBoard(t.Context(), "b"))
	require.ErrorIs(t, tryPutSpec(t, db, `{}`, current), laurel.ErrPreconditionFailed)
}

func TestCopy_WithMoveLeavesTheSourceReadOnly(t *testing.T) {
	ctx, sourceDB, destinationDB := t.Context(), laureltest.NewEnv(t).OpenDB(), laureltest.NewEnv(t).OpenDB()
	source := laureltest.PutBoard(t, sourceDB, `{}`)
	laureltest.Submit(t, source, laureltest.NewScore("ada", 1))
	testutil.Must(source.Copy(ctx, laurel.CopyOptions{To: destinationDB, Move: true}))
	require.NoError(t, sourceDB.Maintain(ctx))

	require.ErrorContains(t, testutil.ErrorOf(source.Submit(ctx, laureltest.NewScore("bo", 2))), "has moved")
	laureltest.Submit(t, testutil.Must(destinationDB.Board(ctx, "b")), laureltest.NewScore("bo", 2))
	require.NoError(t, sourceDB.Erase(ctx, "ada"))
	require.Empty(t, laureltest.ReadTop(t, source.View))
}
