package delivery_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestRetries_BackOffAcrossRestartsUntilExhausted(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	var attemptedIDs []string
	recorder.Intercept = func(_ context.Context, _ string, event laurel.Event) error {
		if attemptedIDs = append(attemptedIDs, event.ID); len(attemptedIDs) > 3 {
			panic("injected failure")
		}
		return errors.New("rejected")
	}
	config := recorder.NewConfig()
	config.RetryDelays = []time.Duration{time.Minute, time.Hour}
	db := env.OpenDBWith(env.Store, config)
	laureltest.CloseScopes(t, laureltest.EnsureBoard(t, db, `{}`), 3)
	for _, step := range []struct {
		delay        time.Duration
		attemptCount int
	}{{0, 3}, {59 * time.Second, 3}, {time.Second, 6}, {59 * time.Minute, 6}, {time.Minute, 9}, {100 * time.Hour, 9}} {
		env.Clock.Advance(step.delay)
		require.NoError(t, db.Close())
		db = env.OpenDBWith(env.Store, config)
		require.NoError(t, db.Maintain(t.Context()))
		require.Len(t, attemptedIDs, step.attemptCount)
	}
	require.Equal(t, attemptedIDs[:3], attemptedIDs[6:])

	list := testutil.Must(db.FailedDeliveries(t.Context(), laurel.HookID, 2, ""))
	rest := testutil.Must(db.FailedDeliveries(t.Context(), laurel.HookID, 2, list.Next))
	require.Equal(t, 3, list.Total)
	require.Len(t, list.Deliveries, 2)
	require.Len(t, rest.Deliveries, 1)
	require.Empty(t, rest.Next)
	last := rest.Deliveries[0]
	require.Equal(t, 3, last.Attempts)
	require.Equal(t, "panic: injected failure", last.Error)

	recorder.Intercept = nil
	require.Equal(t, 1, testutil.Must(db.RetryFailed(t.Context(), laurel.HookID, last.Event.ID)))
	testutil.RequireFieldError(t, testutil.ErrorOf(db.RetryFailed(t.Context(), laurel.HookID, last.Event.ID)), laurel.ErrNotFound, "")
	require.Equal(t, 2, testutil.Must(db.RetryFailed(t.Context(), laurel.HookID, "")))
	require.NoError(t, db.Maintain(t.Context()))
	require.Equal(t, "period.closed b all 0, period.closed b all 1, period.closed b all 2", recorder.FormatEvents(laurel.HookID))
	require.Equal(t, 0, testutil.Must(db.FailedDeliveries(t.Context(), laurel.HookID, 0, "")).Total)
}

func TestBlockedDelivery_DoesNotDelayOtherReceiversOrBoards(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	blocked := make(chan struct{}, 10)
	recorder.Intercept = func(ctx context.Context, receiver string, event laurel.Event) error {
		if receiver == "hangs" || event.Data.Board == "b" && receiver == laurel.HookID {
			blocked <- struct{}{}
			<-ctx.Done()
		}
		return ctx.Err()
	}
	db := env.OpenBackgroundDB(recorder)
	laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "hangs"})
	laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "works"})
	laureltest.CloseScopes(t, laureltest.EnsureBoard(t, db, `{}`), 2)
	<-blocked
	<-blocked
	laureltest.CloseScopes(t, testutil.Must(db.EnsureBoard(t.Context(), "other", laurel.Spec{})), 1)
	testutil.WaitUntil(t, "the other receiver and board have their events", func() bool {
		return len(recorder.Events("works")) == 3 && len(recorder.Events(laurel.HookID)) == 1
	})

	// An attempt that is interrupted by a shutdown is retried immediately.
	require.NoError(t, db.Close())
	recorder.Intercept = nil
	require.NoError(t, env.OpenDBWith(env.Store, recorder.NewConfig()).Maintain(t.Context()))
	require.Len(t, recorder.Events("hangs"), 3)
	require.Len(t, recorder.Events("works"), 3)
	require.Len(t, recorder.Events(laurel.HookID), 3)
}
