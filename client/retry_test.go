package client_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
)

// proxyAction is how the fault-injecting proxy handles one request.
type proxyAction func(api http.Handler, w http.ResponseWriter, r *http.Request)

var forwardRequest proxyAction = http.Handler.ServeHTTP

// dropResponse applies the request, and closes the connection without responding.
func dropResponse(api http.Handler, _ http.ResponseWriter, r *http.Request) {
	api.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// truncateResponse applies the request, and closes the connection partway through the response body.
func truncateResponse(api http.Handler, w http.ResponseWriter, r *http.Request) {
	api.ServeHTTP(httptest.NewRecorder(), r)
	_, _ = io.WriteString(w, `{"status":`)
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// respondBadGateway applies the request, and replaces its response with a plain-text 502.
func respondBadGateway(api http.Handler, w http.ResponseWriter, r *http.Request) {
	api.ServeHTTP(httptest.NewRecorder(), r)
	http.Error(w, "bad gateway", http.StatusBadGateway)
}

// stubResponse returns an action that responds without applying the request.
func stubResponse(status int, body string) proxyAction {
	return func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
		if status != http.StatusOK {
			w.Header().Set("Content-Type", "application/problem+json")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var (
	respondUnavailable = stubResponse(503, `{"code":"unavailable"}`)
	respondRateLimited = stubResponse(429, `{"code":"rate_limited"}`)
)

// newProxiedBoard returns a board that is reached through a proxy, and the library's handle to the same board.
// The proxy handles successive requests with actions, and then repeats the last action.
func newProxiedBoard(t *testing.T, retryWindow time.Duration, actions ...proxyAction) (*client.Board, *laurel.Board) {
	db, api := newTestAPI(t)
	var requestCount atomic.Int64
	c := newAdminClient(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		actions[min(int(requestCount.Add(1)), len(actions))-1](api, w, r)
	}), client.WithRetryFor(retryWindow))
	return c.Board("points"), testutil.Must(db.Board(t.Context(), "points"))
}

func TestSubmit_IsAppliedOnceDespiteLostResponses(t *testing.T) {
	ctx := t.Context()
	for name, submitScores := range map[string]func(*client.Board) error{
		"submit": func(board *client.Board) error { return testutil.ErrorOf(board.Submit(ctx, newSubmission("ada", 5))) },
		"batch": func(board *client.Board) error {
			submissions := []laurel.Submission{newSubmission("ada", 2), newSubmission("ada", 2), newSubmission("ada", 1)}
			outcomes := testutil.Must(board.SubmitBatch(ctx, submissions))
			return errors.Join(outcomes[0].Err, outcomes[1].Err, outcomes[2].Err)
		},
	} {
		board, _ := newProxiedBoard(t, time.Minute,
			respondRateLimited, dropResponse, respondUnavailable, truncateResponse, respondBadGateway, forwardRequest, // the write
			dropResponse, truncateResponse, forwardRequest) // the read
		require.NoError(t, submitScores(board), name)
		require.Equal(t, laurel.Int(5), testutil.Must(board.Member(ctx, "ada")).Score, name)
	}
}

func TestSubmit_FinalErrorReportsWhetherWriteMayHaveBeenApplied(t *testing.T) {
	for i, c := range []struct {
		actions  []proxyAction
		expected error
	}{
		{[]proxyAction{respondUnavailable}, laurel.ErrUnavailable},
		{[]proxyAction{dropResponse, respondUnavailable}, laurel.ErrOutcomeUnknown},
		{[]proxyAction{respondBadGateway, respondRateLimited}, laurel.ErrOutcomeUnknown},
		{[]proxyAction{stubResponse(503, `{"code":"outcome_unknown"}`), respondUnavailable}, laurel.ErrOutcomeUnknown},
		{[]proxyAction{truncateResponse, stubResponse(409, `{"code":"period_closed"}`)}, laurel.ErrOutcomeUnknown},
		{[]proxyAction{stubResponse(500, `{"code":"internal"}`)}, laurel.ErrOutcomeUnknown},
	} {
		board, _ := newProxiedBoard(t, 60*time.Millisecond, c.actions...)
		_, err := board.Submit(t.Context(), newSubmission("ada", 1))
		require.ErrorIs(t, err, c.expected, "case %d", i)
		require.NotEqual(t, errors.Is(err, laurel.ErrUnavailable), errors.Is(err, laurel.ErrOutcomeUnknown), "case %d matches both codes: %v", i, err)
	}
}

func TestSubmit_ReturnsUnavailableWhenDialFails(t *testing.T) {
	failingTransport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}
	c := newAdminClient(t, http.NotFoundHandler(), client.WithHTTPClient(&http.Client{Transport: failingTransport}), client.WithRetryFor(0))
	_, err := c.Board("points").Submit(t.Context(), newSubmission("ada", 1))
	testutil.RequireFieldError(t, err, laurel.ErrUnavailable, "")
}

func TestSubmit_ReturnsOutcomeUnknownWhenCanceledAfterSending(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	board, _ := newProxiedBoard(t, time.Minute, func(api http.Handler, w http.ResponseWriter, r *http.Request) {
		cancel()
		dropResponse(api, w, r)
	})
	_, err := board.Submit(ctx, newSubmission("ada", 1))
	require.ErrorIs(t, err, laurel.ErrOutcomeUnknown)
	require.ErrorIs(t, err, context.Canceled)
}

func TestNonIdempotentWrite_IsNotRetriedOnceItMayHaveBeenApplied(t *testing.T) {
	board, _ := newProxiedBoard(t, time.Minute, respondUnavailable, dropResponse, forwardRequest)
	testutil.RequireFieldError(t, board.Remove(t.Context(), "ada"), laurel.ErrOutcomeUnknown, "")
}

func TestSubmitBatch_RetriesItemsOnlyIfOrderIsPreserved(t *testing.T) {
	const failed, applied = `{"status":"refused","code":"unavailable"}`, `{"status":"applied"}`
	submissions := []laurel.Submission{newSubmission("ada", 1), newSubmission("ada", 2)}
	for firstResults, expectRetry := range map[string]bool{failed + "," + failed: true, failed + "," + applied: false} {
		remote, local := newProxiedBoard(t, time.Minute, stubResponse(200, `{"results":[`+firstResults+`]}`), forwardRequest)
		outcomes := testutil.Must(remote.SubmitBatch(t.Context(), submissions))
		retried := testutil.Must(local.Top(t.Context(), 1)).Total == 1
		require.Equal(t, expectRetry, retried, "first results: %s", firstResults)
		require.Equal(t, expectRetry, outcomes[0].Err == nil, "first results: %s; outcomes: %v", firstResults, outcomes)
	}
}
