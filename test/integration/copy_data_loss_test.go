package integration

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestCopyInPlace_RequiresForceToDropRankings(t *testing.T) {
	for _, tc := range []struct {
		name             string
		newSubmission    int64
		archived, banned bool
	}{
		{"live", 1, false, false}, {"archived", 1, true, false}, {"held", 500, false, false},
		{"banned", 1, false, true}, {"archived and banned", 1, true, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			env := newEmbeddedEnv(t, "")
			db := env.openDB()
			board := ensureBoard(db, `{"periods": ["day"], "keep": "0s", "shards": 2, "guards": {"max": 100}}`)
			if submitAll(t, board, newSubmission("ada", tc.newSubmission)); tc.archived {
				env.advanceAndMaintain(2*day, db)
				require.False(t, env.isInStore(monday, ""))
			}
			if tc.banned {
				require.NoError(t, board.Ban(ctx, "ada"))
			}
			weekly := new(parseSpec(`{"periods": ["week"]}`))
			requireAPIError(t, testutil.ErrorOf(board.Copy(ctx, laurel.CopyOptions{Spec: weekly})), laurel.ErrInvalid, `lose the rankings of period "day"`)
			require.Equal(t, []string{"day"}, testutil.Must(db.Boards(ctx))[0].Spec.Periods)
			testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: weekly, Name: "c", Force: true}))
			testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: weekly, Force: true}))
			for _, review := range testutil.Must(board.Reviews(ctx, laurel.ListQuery{})).Reviews {
				requireAPIError(t, testutil.ErrorOf(board.Approve(ctx, review.ID)), laurel.ErrInvalid, "reject it")
			}
		})
	}
}

func TestCopyInPlace_RequiresForceToDropColumns(t *testing.T) {
	for spec, lostColumn := range map[string]string{
		`{"columns": [{"name": "frags"}, {"name": "deaths"}]}`: "kills",
		`{"columns": [{"name": "Kills"}, {"name": "deaths"}]}`: "kills",
		`{}`: "deaths",
	} {
		board := ensureBoard(newEmbeddedEnv(t, "").openDB(), `{"columns": [{"name": "kills"}, {"name": "deaths"}]}`)
		submitAll(t, board, laurel.Submission{Member: "ada", Values: map[string]laurel.Number{"kills": laurel.Int(7), "deaths": laurel.Int(2)}})
		requireAPIError(t, testutil.ErrorOf(board.Copy(ctx, laurel.CopyOptions{Spec: new(parseSpec(spec))})), laurel.ErrInvalid, `permanently lose the numbers of column "`+lostColumn+`"`)
		require.Equal(t, "ada=7", readTop(t, board.View))
		testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: new(parseSpec(spec)), Force: true}))
	}
}

func TestCopyInPlace_DropsEmptyPeriodsAndColumns(t *testing.T) {
	board := ensureBoard(newEmbeddedEnv(t, "").openDB(), `{"periods": ["day"], "columns": [{"name": "kills"}, {"name": "deaths"}]}`)
	testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: new(parseSpec(`{"periods": ["week"]}`))}))
	submitAll(t, board, newSubmission("ada", 1))
	require.NoError(t, board.Remove(ctx, "ada"))
	testutil.Must(board.Copy(ctx, laurel.CopyOptions{Spec: new(laurel.Spec)}))
}
