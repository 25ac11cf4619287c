package client_test

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/webhook"
)

func TestFailedDelivery_IsListedAndRetried(t *testing.T) {
	ctx := t.Context()
	var healthy atomic.Bool
	eventIDs := make(chan string, 2)
	receiver := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if eventIDs <- r.Header.Get("Webhook-Id"); !healthy.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	config := laurel.Config{Manual: true, Webhooks: webhook.Sender{}, RetryDelays: []time.Duration{}, Logger: slog.New(slog.DiscardHandler)}
	db := testutil.Must(laurel.Open(ctx, testutil.Must(embedded.Open(t.TempDir())), config))
	defer db.Close()
	c := newAdminClient(t, testutil.Must(httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}})))
	webhookID := testutil.Must(c.AddWebhook(ctx, laurel.WebhookSpec{URL: receiver.URL})).ID
	testutil.Must(testutil.Must(db.EnsureBoard(ctx, "cup", laurel.Spec{})).Close(ctx))
	for _, expectedFailures := range []int{1, 0} {
		require.NoError(t, db.Maintain(ctx))
		list := testutil.Must(c.FailedDeliveries(ctx, webhookID, 0, ""))
		require.Equal(t, expectedFailures, list.Total)
		require.Equal(t, expectedFailures, testutil.Must(c.Webhooks(ctx))[0].Failed)
		if expectedFailures == 1 {
			require.Equal(t, "the receiver returned HTTP 502", list.Deliveries[0].Error)
		}
		healthy.Store(true)
		require.Equal(t, expectedFailures, testutil.Must(c.RetryFailed(ctx, webhookID, "")))
	}
	firstID, secondID := <-eventIDs, <-eventIDs
	require.NotEmpty(t, firstID)
	require.Equal(t, firstID, secondID)
}
