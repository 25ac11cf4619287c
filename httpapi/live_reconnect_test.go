package httpapi

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

// sendEventSourceRequest sends the headers that a browser's EventSource sends, and extraHeader.
func sendEventSourceRequest(h *Handler, path string, extraHeader http.Header) *httptest.ResponseRecorder {
	request := newRequest("", http.MethodGet, path, "")
	request.Header = http.Header{"Accept": {mediaTypeEventStream}, "Cache-Control": {"no-cache"}}
	maps.Copy(request.Header, extraHeader)
	return recordResponse(h, request)
}

func requireReconnectEvent(t *testing.T, response *httptest.ResponseRecorder, expectedFields, expectedCode string) {
	t.Helper()
	requireStatus(t, response, http.StatusOK)
	require.Equal(t, mediaTypeEventStream, response.Header().Get("Content-Type"))
	require.Regexp(t, `^`+expectedFields+`\nevent: end\ndata: \{.*"code":"`+expectedCode+`".*\}\n\n$`, response.Body.String())
}

func TestLive_UnavailableLeavesEventSourceReconnecting(t *testing.T) {
	for name, shutDown := range map[string]func(*Handler){"drained": (*Handler).Drain, "closed": func(h *Handler) { _ = h.db.Close() }} {
		t.Run(name, func(t *testing.T) {
			h := newTestHandler(t, Config{Logger: discardLogger})
			path := livePath + "?token=" + createToken(t, h, "ada", "points")
			shutDown(h)
			requireReconnectEvent(t, sendEventSourceRequest(h, path, nil), `retry: 1\d{3}`, "unavailable")
			requireReconnectEvent(t, sendEventSourceRequest(h, path, http.Header{"Last-Event-Id": {"live"}}), `retry: 1\d{3}\nid: live`, "unavailable")
			requireProblem(t, sendRequest(h, "", http.MethodGet, path, ""), 503, "unavailable")
		})
	}
}

func TestLive_EventSourceRetriesRateLimitButNotPermanentError(t *testing.T) {
	h := newTestHandler(t, Config{AnonymousLimit: Limit{PerSecond: 0.01, Burst: 1}})
	requireProblem(t, sendEventSourceRequest(h, livePath, nil), 401, "unauthorized")
	requireReconnectEvent(t, sendEventSourceRequest(h, livePath, nil), `retry: \d{5,6}`, "rate_limited")
	requireProblem(t, sendEventSourceRequest(h, livePath, http.Header{"Cache-Control": nil}), 429, "rate_limited")
	requireProblem(t, sendEventSourceRequest(h, entriesPath, nil), 429, "rate_limited")
}
