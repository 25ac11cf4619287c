package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
)

func TestPeriodsClosedDuringDowntime_AreDeliveredOnceInOrder(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	db := env.OpenBackgroundDB(recorder)
	laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "web"})
	laureltest.Submit(t, laureltest.EnsureBoard(t, db, `{"periods":["day"],"shards":3}`), laureltest.NewScore("A", 5))
	require.NoError(t, db.Close())

	env.Clock.Advance(3 * 24 * time.Hour)
	first, second := env.OpenBackgroundDB(recorder), env.OpenBackgroundDB(recorder)
	testutil.WaitUntil(t, "all events are delivered", func() bool {
		return len(recorder.Events("web")) >= 3 && len(recorder.Events(laurel.HookID)) >= 3
	})
	require.NoError(t, errors.Join(first.Close(), second.Close()))
	require.NoError(t, env.OpenDBWith(env.Store, recorder.NewConfig()).Maintain(t.Context()))
	for _, receiver := range []string{"web", laurel.HookID} {
		require.Equal(t, "period.closed b 2026-03-02, period.closed b 2026-03-03, period.closed b 2026-03-04",
			recorder.FormatEvents(receiver))
		require.Equal(t, 1, *recorder.Events(receiver)[0].Data.Total)
	}
	require.Equal(t, recorder.Events(laurel.HookID)[0].ID, recorder.Events("web")[0].ID)
}

func TestProcessWithoutHook_LeavesEventsQueued(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	dbWithoutHook := env.OpenDBWith(env.Store, laurel.Config{})
	laureltest.CloseScopes(t, laureltest.EnsureBoard(t, dbWithoutHook, `{}`), 300)
	require.NoError(t, dbWithoutHook.Maintain(t.Context()))
	require.NoError(t, env.OpenDBWith(env.Store, recorder.NewConfig()).Maintain(t.Context()))
	events := recorder.Events(laurel.HookID)
	require.Len(t, events, 300)
	for i, event := range events {
		require.Equal(t, strconv.Itoa(i), event.Data.Scope)
	}
}

func TestEventsWithoutReceiver_AreBounded(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	dbWithoutHook := env.OpenDBWith(env.Store, laurel.Config{Caps: laurel.Caps{Reviews: 20_000}})
	board := laureltest.EnsureBoard(t, dbWithoutHook, `{"guards":{"max":1}}`)
	for _, size := range []int{50, 10_000} {
		batch := make([]laurel.Submission, size)
		for i := range batch {
			batch[i] = laureltest.NewScore(fmt.Sprint(size, "-", i), 2)
		}
		testutil.Must(board.SubmitBatch(t.Context(), batch))
	}
	require.NoError(t, dbWithoutHook.Maintain(t.Context()))
	require.NoError(t, env.OpenDBWith(env.Store, recorder.NewConfig()).Maintain(t.Context()))
	events := recorder.Events(laurel.HookID)
	require.Len(t, events, 10_000)
	for _, event := range events {
		require.False(t, strings.HasPrefix(event.Data.Member, "50-"), "an event of the first batch was retained: %s", event.Data.Member)
	}
}

func TestEvents_SurviveRemovalOfTheirShards(t *testing.T) {
	for name, removeShards := range map[string]func(context.Context, *laurel.DB, *laurel.Board) error{
		"deleted": func(ctx context.Context, db *laurel.DB, _ *laurel.Board) error { return db.DeleteBoard(ctx, "b") },
		"resharded": func(ctx context.Context, db *laurel.DB, _ *laurel.Board) error {
			_, _, err := db.PutBoard(ctx, "b", laurel.Spec{Shards: 2})
			return err
		},
		"copied in place": func(ctx context.Context, _ *laurel.DB, board *laurel.Board) error {
			return testutil.ErrorOf(board.Copy(ctx, laurel.CopyOptions{Spec: &laurel.Spec{Shards: 2}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
			db := env.OpenDBWith(env.Store, recorder.NewConfig())
			laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "web"})
			board := laureltest.EnsureBoard(t, db, `{"shards":3}`)
			laureltest.CloseScopes(t, board, 2)
			require.NoError(t, removeShards(t.Context(), db, board))
			require.NoError(t, db.Maintain(t.Context()))
			for _, receiver := range []string{"web", laurel.HookID} {
				require.Equal(t, "period.closed b all 0, period.closed b all 1", recorder.FormatEvents(receiver))
			}
		})
	}
}

func TestTwoProcessesOnRedis_DeliverEachEventOnceInOrder(t *testing.T) {
	server, recorder := redistest.StartSingle(t), new(laureltest.EventRecorder)
	first, board := laureltest.OpenRedisBoard(t, server.URL(), recorder.NewConfig())
	second, _ := laureltest.OpenRedisBoard(t, server.URL(), recorder.NewConfig())
	laureltest.AddWebhook(t, second, laurel.WebhookSpec{URL: "web"})
	const eventCount = 300
	laureltest.CloseScopes(t, board, eventCount)
	// Concurrent calls to Maintain cause far more contention than the background timers do.
	maintainErrors := make(chan error)
	for _, db := range []*laurel.DB{first, second} {
		go func() { maintainErrors <- db.Maintain(t.Context()) }()
	}
	require.NoError(t, errors.Join(<-maintainErrors, <-maintainErrors))
	testutil.WaitUntil(t, "all events are delivered", func() bool {
		return len(recorder.Events("web")) >= eventCount && len(recorder.Events(laurel.HookID)) >= eventCount
	})
	require.NoError(t, errors.Join(first.Close(), second.Close()))
	for _, receiver := range []string{"web", laurel.HookID} {
		require.Len(t, recorder.Events(receiver), eventCount)
		for i, event := range recorder.Events(receiver) {
			require.Equal(t, strconv.Itoa(i), event.Data.Scope)
		}
	}
}
