package write_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestMinAndMax_ApplyToSubmittedNumber(t *testing.T) {
	const columns = `"op":"add","columns":[{"name":"a"},{"name":"b"}]`
	newValues := func(text string) laurel.Submission {
		return laureltest.ParseSubmission(`{"member":"A","values":{` + text + `}}`)
	}
	for _, tc := range []struct {
		spec        string
		submissions []laurel.Submission
		expected    string
	}{
		{`"op":"add","guards":{"min":0,"max":100`,
			[]laurel.Submission{laureltest.NewScore("A", 100), laureltest.NewScore("A", 100), laureltest.NewScore("A", 101),
				laureltest.NewScore("A", -1)}, "applied applied guard guard"},
		{columns + `,"guards":{"column":"b","max":5`, []laurel.Submission{newValues(`"a":99`), newValues(`"b":5`), newValues(`"b":6`)},
			"applied applied guard"},
		{columns + `,"formula":"a+b","guards":{"max":5`,
			[]laurel.Submission{newValues(`"a":5`), newValues(`"a":3,"b":3`), newValues(`"b":5`)}, "applied guard applied"},
	} {
		require.Equal(t, tc.expected,
			laureltest.SubmitBatch(t, laureltest.NewEnv(t).OpenBoard("{"+tc.spec+`,"action":"refuse"}}`), tc.submissions...))
	}
}

func TestMaxGain_AppliesToSlidingWindow(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"op":"add","guards":{"max_gain":100,"window":"1h","action":"refuse"}}`)
	require.Equal(t, "applied", laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 10)))
	env.Clock.Advance(59 * time.Minute)
	require.Equal(t, "guard applied applied guard applied",
		laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 91), laureltest.NewScore("A", -50), laureltest.NewScore("A", 90),
			laureltest.NewScore("A", 1), laureltest.NewScore("B", 100)))
	env.Clock.Advance(2 * time.Minute)
	require.Equal(t, "guard applied", laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 11), laureltest.NewScore("A", 10)))
	env.Clock.Advance(time.Hour)
	require.Equal(t, "applied", laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 100)))
}

func TestMaxGainOnBestBoard_MeasuresImprovement(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"order":"asc","guards":{"max_gain":10,"action":"refuse"}}`)
	require.Equal(t, "applied unchanged guard applied guard",
		laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 90), laureltest.NewScore("A", 200), laureltest.NewScore("A", 79),
			laureltest.NewScore("A", 80), laureltest.NewScore("A", 79)))
}

func TestMaxGain_IsNotBypassedByNewRanking(t *testing.T) {
	const guarded = `"order":"asc","guards":{"max_gain":10,"action":"refuse"}`
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"periods":["day","all"],` + guarded + `}`)
	laureltest.Submit(t, board, laureltest.NewScore("A", 90))
	env.Clock.Advance(24 * time.Hour)
	require.Equal(t, "guard applied", laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 1), laureltest.NewScore("A", 80)))

	board = laureltest.NewEnv(t).OpenBoard(`{"overall":false,` + guarded + `}`)
	newScoped := func(n int64, scopes ...string) laurel.Submission {
		return laurel.Submission{Member: "A", Score: laurel.Int(n), Scopes: scopes}
	}
	require.Equal(t, "applied guard applied guard",
		laureltest.SubmitBatch(t, board, newScoped(90, "cup"), newScoped(1, "spare", "cup"), newScoped(1, "spare"),
			newScoped(1, "spare", "cup")))
}

func TestMaxGain_ResetsWhenColumnChanges(t *testing.T) {
	const spec = `{"op":"add","columns":[{"name":"p"},{"name":"q"}],"guards":{"action":"refuse","window":%q,%s}}`
	newGain := func(column string, n int) laurel.Submission {
		return laureltest.ParseSubmission(fmt.Sprintf(`{"member":"A","values":{%q:%d}}`, column, n))
	}
	for _, window := range []string{"period", "1h"} {
		env := laureltest.NewEnv(t)
		db := env.OpenDB()
		board := laureltest.PutBoard(t, db, fmt.Sprintf(spec, window, `"max_gain":10`))
		laureltest.Submit(t, board, newGain("p", 10))
		laureltest.PutBoard(t, db, fmt.Sprintf(spec, window, `"max_gain":10,"column":"p"`)) // p was already the checked column, by default
		require.Equal(t, "guard", laureltest.SubmitBatch(t, board, newGain("p", 1)))
		env.Clock.Advance(10 * time.Minute)
		laureltest.PutBoard(t, db, fmt.Sprintf(spec, window, `"max_gain":5,"column":"q"`))
		require.Equal(t, "applied guard applied guard",
			laureltest.SubmitBatch(t, board, newGain("q", 1), newGain("q", 5), newGain("q", 4), newGain("q", 1)))
		laureltest.PutBoard(t, db, fmt.Sprintf(spec, window, `"max":100`))
		laureltest.PutBoard(t, db, fmt.Sprintf(spec, window, `"max_gain":5,"column":"p","max_submits":4`))
		require.Equal(t, "applied guard", laureltest.SubmitBatch(t, board, newGain("p", 5), newGain("p", 0)))
	}
}

func TestMaxSubmits_IsCountedPerPeriod(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"periods":["day"],"guards":{"max_submits":2,"action":"refuse"}}`)
	withID := laureltest.ParseSubmission(`{"member":"A","score":5,"id":"k"}`)
	require.Equal(t, "applied duplicate unchanged guard",
		laureltest.SubmitBatch(t, board, withID, withID, laureltest.NewScore("A", 1), laureltest.NewScore("A", 9)))
	env.Clock.Set("2026-03-03T00:10:00Z")
	late := laureltest.ParseSubmission(`{"member":"A","score":9,"time":"2026-03-02T23:00:00Z"}`)
	require.Equal(t, "applied guard applied guard",
		laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 1), late, laureltest.NewScore("A", 2), laureltest.NewScore("A", 3)))
}

func TestMaxSubmits_IsEnforcedAcrossProcesses(t *testing.T) {
	env := laureltest.NewEnv(t)
	const spec = `{"op":"add","guards":{"max_submits":25,"action":"refuse"}}`
	boards := []*laurel.Board{env.OpenBoard(spec), env.OpenBoard(spec), env.OpenBoard(spec)}
	var callers sync.WaitGroup
	for i := range 90 {
		callers.Go(func() { _, _ = boards[i%3].Submit(t.Context(), laureltest.NewScore("A", 1)) })
	}
	callers.Wait()
	require.Equal(t, "1 A 25", laureltest.ReadTop(t, boards[0].View))
}

func TestShortestWindow_StillExpires(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"guards":{"max_submits":1,"window":"1ns","action":"refuse"}}`)
	laureltest.Submit(t, board, laureltest.NewScore("A", 1))
	env.Clock.Advance(time.Second)
	require.Equal(t, "applied", laureltest.SubmitBatch(t, board, laureltest.NewScore("A", 2)))
}

func TestConfigCheck_VerdictDeterminesStatus(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := laureltest.EnsureBoard(t, env.OpenDBWith(env.Store,
		laurel.Config{Check: func(_ context.Context, _ string, submission laurel.Submission) (laurel.Verdict, error) {
			if submission.Member == "down" {
				return laurel.Verdict{}, errors.New("service unavailable")
			}
			return laurel.Verdict{Action: laurel.Action(strings.TrimPrefix(submission.Member, "pass")), Reason: "no replay"}, nil
		}}), `{}`)
	require.Equal(t, "applied held applied guard unavailable",
		laureltest.SubmitBatch(t, board, laureltest.NewScore("pass", 1), laureltest.NewScore("hold", 1), laureltest.NewScore("flag", 1),
			laureltest.NewScore("refuse", 1), laureltest.NewScore("down", 1)))
	require.Len(t, laureltest.ListReviews(t, board), 2)
	require.Equal(t, "no replay", laureltest.ListReviews(t, board)[0].Reason)
}
