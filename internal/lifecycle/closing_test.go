package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestPeriod_ClosesAtEndOfGracePeriod(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"op":"add","periods":["day","all"],"closes":"2026-03-04T12:00:00Z"}`)
	late := laureltest.ParseSubmission(`{"member":"A","score":1,"time":"2026-03-02T23:00:00Z"}`)
	env.Clock.Set("2026-03-03T00:59:59.999999Z")
	require.Empty(t, laureltest.Submit(t, board, late).Skipped)
	require.Empty(t, laureltest.ReadTop(t, board.View))
	require.Equal(t, "1 A 1", laureltest.ReadTop(t, board.Ago(1)))

	env.Clock.Set("2026-03-03T01:00:00Z")
	require.Equal(t, []laurel.Skipped{{Period: "2026-03-02"}}, laureltest.Submit(t, board, late).Skipped)
	require.NoError(t, board.Remove(t.Context(), "A"))
	require.Empty(t, laureltest.ReadTop(t, board.Period("all")))
	require.Equal(t, "1 A 1", laureltest.ReadTop(t, board.Ago(1)))

	env.Clock.Set("2026-03-04T13:00:00Z")
	require.Equal(t, laurel.Period{ID: "all", End: laureltest.ParseTime("2026-03-04T12:00:00Z"), Closed: true},
		testutil.Must(board.Period("all").Top(t.Context(), 1)).Period)
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), late)), laurel.ErrPeriodClosed, "time")
}

func TestPeriodClosedEvent_CountsOnlyReviewsOfItsPeriodAndScope(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	db := env.OpenDBWith(env.Store, recorder.NewConfig())
	board := laureltest.EnsureBoard(t, db, `{"periods":["day"],"shards":2,"guards":{"max":1}}`)
	submitHeld := func(member, fields string) {
		laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"`+member+`","score":2`+fields+`}`))
	}
	submitHeld("A", `,"scopes":["<\"&>"]`)
	submitHeld("B", `,"scopes":["<\"&>2"],"data":{"rankings":["2026-03-03/"]}`)
	testutil.Must(board.Scope(`<"&>`).Close(t.Context()))
	env.Clock.Set("2026-03-02T23:55:00Z")
	submitHeld("early", `,"time":"2026-03-03T00:00:00Z"`)
	env.Clock.Set("2026-03-04T00:30:00Z")
	submitHeld("late", `,"time":"2026-03-03T23:00:00Z"`)
	submitHeld("next", ``)
	env.AdvanceAndMaintain(db, time.Hour)
	var pending []string
	for _, event := range recorder.Events(laurel.HookID) {
		if event.Type == laurel.PeriodClosed {
			pending = append(pending, fmt.Sprint(event.Data.Period, event.Data.Scope, "=", *event.Data.PendingReviews))
		}
	}
	require.Equal(t, []string{`2026-03-02<"&>=1`, "2026-03-02=2", "2026-03-03=2"}, pending)
}
