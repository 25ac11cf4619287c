package delivery_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/laureltype"
)

// webhookFixture is a DB with one webhook, "receiver", whose attempts return sendErr.
type webhookFixture struct {
	*laureltest.Env
	laureltest.EventRecorder
	db           *laurel.DB
	id           string
	sendErr      error
	attemptCount int
}

func newWebhookFixture(t *testing.T, eventCount int, sendErr error) *webhookFixture {
	f := &webhookFixture{Env: laureltest.NewEnv(t), sendErr: sendErr}
	f.Intercept = func(context.Context, string, laurel.Event) error {
		f.attemptCount++
		return f.sendErr
	}
	config := f.NewConfig()
	config.OnEvent, config.RetryDelays = nil, []time.Duration{100 * time.Second, time.Hour}
	f.db = f.OpenDBWith(f.Store, config)
	f.id = laureltest.AddWebhook(t, f.db, laurel.WebhookSpec{URL: "receiver"})
	laureltest.CloseScopes(t, laureltest.EnsureBoard(t, f.db, `{}`), eventCount)
	f.AdvanceAndMaintain(f.db, 0)
	return f
}

func (f *webhookFixture) getWebhook(t *testing.T) laurel.Webhook {
	return testutil.Must(f.db.Webhooks(t.Context()))[0]
}

func TestGone_DisablesWebhookAndKeepsEventsUntilRetry(t *testing.T) {
	f := newWebhookFixture(t, 2, &laureltype.ResponseError{StatusCode: http.StatusGone})
	f.sendErr = nil
	laureltest.Submit(t, laureltest.PutBoard(t, f.db, `{"guards":{"max":10}}`), laureltest.NewScore("A", 11))
	f.AdvanceAndMaintain(f.db, 100*time.Hour)
	require.Equal(t, 1, f.attemptCount)
	require.True(t, f.getWebhook(t).Disabled)
	require.Equal(t, 3, f.getWebhook(t).Pending)

	testutil.Must(f.db.RetryFailed(t.Context(), f.id, ""))
	require.False(t, f.getWebhook(t).Disabled)
	f.AdvanceAndMaintain(f.db, 0)
	require.Equal(t, "period.closed b all 0, period.closed b all 1, submit.held b A", f.FormatEvents("receiver"))
}

func TestRetryAfter_PausesEveryDeliveryUpToLimit(t *testing.T) {
	for retryAfter, expectedPause := range map[time.Duration]time.Duration{time.Hour: time.Hour, 1000 * time.Hour: 24 * time.Hour} {
		f := newWebhookFixture(t, 3, &laureltype.ResponseError{StatusCode: http.StatusTooManyRequests, RetryAfter: retryAfter})
		f.sendErr = nil
		require.WithinDuration(t, f.Clock.Now().Add(expectedPause), f.getWebhook(t).PausedUntil, 0)
		f.AdvanceAndMaintain(f.db, expectedPause-time.Second)
		require.Equal(t, 1, f.attemptCount)
		f.AdvanceAndMaintain(f.db, time.Second)
		require.Equal(t, "period.closed b all 0, period.closed b all 1, period.closed b all 2", f.FormatEvents("receiver"))
		require.Zero(t, f.getWebhook(t).PausedUntil)
	}
}

func TestWebhookRetries_AreSpreadOverLastFifthOfDelay(t *testing.T) {
	const eventCount = 40
	f := newWebhookFixture(t, eventCount, errors.New("rejected"))
	f.sendErr = nil
	f.AdvanceAndMaintain(f.db, 79*time.Second)
	require.Empty(t, f.Events("receiver"))
	f.AdvanceAndMaintain(f.db, 11*time.Second)
	require.NotEmpty(t, f.Events("receiver"))
	require.Less(t, len(f.Events("receiver")), eventCount)
	f.AdvanceAndMaintain(f.db, 10*time.Second)
	require.Len(t, f.Events("receiver"), eventCount)
}

func TestPublicOnly_IsPassedToSenderForBoardScopedCreator(t *testing.T) {
	env, recorder, ctx := laureltest.NewEnv(t), new(laureltest.EventRecorder), t.Context()
	var mu sync.Mutex
	actual := map[string]bool{}
	recorder.Intercept = func(ctx context.Context, receiver string, _ laurel.Event) error {
		mu.Lock()
		defer mu.Unlock()
		actual[receiver] = laureltype.IsPublicOnly(ctx)
		return nil
	}
	db := env.OpenDBWith(env.Store, recorder.NewConfig())
	for url, boards := range map[string][]string{"scoped": {"b"}, "unscoped": nil} {
		key := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleAdmin, Boards: boards}))
		testutil.Must(db.AddWebhook(ctx, key.ID, laurel.WebhookSpec{URL: url, Boards: []string{"b"}}))
	}
	laureltest.CloseScopes(t, laureltest.EnsureBoard(t, db, `{}`), 1)
	require.NoError(t, db.Maintain(ctx))
	require.Equal(t, map[string]bool{"scoped": true, "unscoped": false, laurel.HookID: false}, actual)
}
