package httpapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestWebhooks_ScopedKeyAccessesOnlyItsOwnBoards(t *testing.T) {
	h := newTestHandler(t, Config{})
	receiverURL := startServer(t, http.NotFoundHandler()).URL
	scopedKey := createKey(t, h, laurel.RoleAdmin, "points").Secret
	sendScopedRequest := func(method, path, body string) *httptest.ResponseRecorder {
		return sendRequest(h, scopedKey, method, "/v1/webhooks"+path, body)
	}
	unscopedWebhook := testutil.Must(h.db.AddWebhook(t.Context(), laurel.AdminKeyID, laurel.WebhookSpec{URL: receiverURL}))
	requireProblem(t, sendScopedRequest(http.MethodPost, "", `{"url":"`+receiverURL+`","boards":["other"]}`), 403, "forbidden")
	requireProblem(t, sendScopedRequest(http.MethodPost, "", `{"url":"not a URL"}`), 422, "invalid")

	requireProblem(t, sendScopedRequest(http.MethodPost, "", `{"url":"`+receiverURL+`"}`), 403, "forbidden")

	// This test raises no event, so nothing connects to the address, which is reserved for documentation.
	response := sendScopedRequest(http.MethodPost, "", `{"url":"http://192.0.2.1"}`)
	requireStatus(t, response, http.StatusCreated)
	require.Contains(t, response.Body.String(), `"boards":["points"],"secret":"whsec_`)

	listBody := sendScopedRequest(http.MethodGet, "", "").Body.String()
	require.Equal(t, 1, strings.Count(listBody, `"id"`), listBody)
	require.NotContains(t, listBody, unscopedWebhook.ID)
	require.NotContains(t, listBody, "whsec_")

	for _, id := range []string{unscopedWebhook.ID, laurel.HookID} {
		requireProblem(t, sendScopedRequest(http.MethodGet, "/"+id+"/failed", ""), 404, "not_found")
		requireProblem(t, sendScopedRequest(http.MethodPost, "/"+id+"/retry", ""), 404, "not_found")
		requireProblem(t, sendScopedRequest(http.MethodDelete, "/"+id, ""), 404, "not_found")
	}
}
