package webhook

import (
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/laureltype"
)

const testSecret = "whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0"

var testEvent = laurel.Event{
	ID: "evt_1", Type: laurel.PeriodClosed, Timestamp: time.Date(2026, 3, 9, 1, 0, 0, 0, time.UTC),
	Data: laurel.EventData{Board: "weekly", Period: "2026-W10", Total: new(2), PendingReviews: new(0)},
}

// startReceiver serves handler on the loopback interface, and returns its URL.
func startReceiver(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewTestServer(t, handler)
	server.Start()
	return server.URL
}

func TestSend_SignsEvent(t *testing.T) {
	const expectedBody = `{"id":"evt_1","type":"period.closed","timestamp":"2026-03-09T01:00:00Z","data":{"board":"weekly","period":"2026-W10","total":2,"pending_reviews":0}}`
	url := startReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, expectedBody, string(body))
		assert.Equal(t, testEvent.ID, r.Header.Get("Webhook-Id"))
		if testutil.Must(standardwebhooks.NewWebhook(testSecret)).Verify(body, r.Header) != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	require.NoError(t, Sender{}.Send(t.Context(), url, testSecret, testEvent))
	require.ErrorContains(t, Sender{}.Send(t.Context(), url, "whsec_b3RoZXI=", testEvent), "401")
}

func TestSend_EscapesHTMLAndLineSeparators(t *testing.T) {
	url := startReceiver(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Contains(t, string(body), `"member":"\u003ca\u0026b\u003e\u2028"`)
	})
	event := testEvent
	event.Data.Member = "<a&b>\u2028"
	require.NoError(t, Sender{}.Send(t.Context(), url, testSecret, event))
}

func TestSend_TreatsRedirectAsFailure(t *testing.T) {
	var followed atomic.Bool
	target := startReceiver(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	url := startReceiver(t, http.RedirectHandler(target, http.StatusTemporaryRedirect).ServeHTTP)
	require.Error(t, Sender{}.Send(t.Context(), url, testSecret, testEvent))
	require.False(t, followed.Load())
}

func TestSend_TimeoutErrorOmitsURLPath(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	url := startReceiver(t, func(http.ResponseWriter, *http.Request) { <-release })
	err := Sender{Timeout: 20 * time.Millisecond}.Send(t.Context(), url+"/private", testSecret, testEvent)
	require.ErrorContains(t, err, "within 20ms")
	require.NotContains(t, err.Error(), "private")
}

func TestSend_ReportsStatusAndRetryAfter(t *testing.T) {
	for header, expected := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "99999999999999999999": math.MaxUint32 * time.Second,
		time.Now().Add(time.Hour).UTC().Format(http.TimeFormat):  time.Hour,
		time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat): 0,
	} {
		url := startReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		var actual *laureltype.ResponseError
		require.ErrorAs(t, Sender{}.Send(t.Context(), url, testSecret, testEvent), &actual)
		require.Equal(t, http.StatusTooManyRequests, actual.StatusCode)
		require.Equal(t, expected.Round(time.Minute), actual.RetryAfter.Round(time.Minute), "Retry-After %q", header)
	}
}
