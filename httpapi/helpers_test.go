package httpapi

import (
	"encoding/json/v2"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/scenario"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/webhook"
)

const (
	testAdminKey = "test-admin-key"

	pointsPath  = "/v1/boards/points"
	entriesPath = pointsPath + "/entries"
	scoresPath  = pointsPath + "/scores"
	livePath    = pointsPath + "/live"
)

var (
	discardLogger = slog.New(slog.DiscardHandler)
	// pathReplacer fills in the board and member wildcards of a route's path.
	pathReplacer = strings.NewReplacer("{board}", "points", "{member}", "ada")
)

// newTestHandler returns a Handler for a new embedded store that has one board, "points", with the op add.
func newTestHandler(tb testing.TB, config Config) *Handler {
	tb.Helper()
	return newTestHandlerWithCaps(tb, config, laurel.Caps{})
}

func newTestHandlerWithCaps(tb testing.TB, config Config, caps laurel.Caps) *Handler {
	tb.Helper()
	store, err := embedded.Open(tb.TempDir())
	require.NoError(tb, err)
	db, err := laurel.Open(tb.Context(), store, laurel.Config{Webhooks: webhook.Sender{}, Caps: caps})
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = db.Close() })
	_, err = db.EnsureBoard(tb.Context(), "points", laurel.Spec{Op: laurel.Add})
	require.NoError(tb, err)
	config.AdminKeys = []string{"another-key", testAdminKey}
	h, err := New(db, config)
	require.NoError(tb, err)
	return h
}

// putPointsBoard replaces the spec of the board "points".
func putPointsBoard(t *testing.T, h *Handler, spec laurel.Spec) {
	t.Helper()
	_, _, err := h.db.PutBoard(t.Context(), "points", spec)
	require.NoError(t, err)
}

func createKey(t *testing.T, h *Handler, role laurel.Role, boards ...string) laurel.NewKey {
	return testutil.Must(h.db.CreateKey(t.Context(), laurel.AdminKeyID, laurel.KeySpec{Role: role, Boards: boards}))
}

func createToken(t *testing.T, h *Handler, member, board string) string {
	return testutil.Must(h.db.CreateToken(t.Context(), laurel.AdminKeyID, laurel.TokenSpec{Member: member, Boards: []string{board}})).Token
}

// startServer serves h on a loopback port until the test ends.
func startServer(tb testing.TB, h http.Handler) *httptest.Server {
	server := httptest.NewTestServer(tb, h)
	server.Start()
	return server
}

func startScenarioServer(t *testing.T) (writeURL, readURL, adminKey string) {
	server := startServer(t, newTestHandler(t, Config{}))
	return server.URL, server.URL, testAdminKey
}

// runSteps runs steps as one scenario on a new server.
func runSteps(t *testing.T, steps ...scenario.Step) {
	scenario.RunScenarios(t, startScenarioServer, scenario.Scenario{Name: "steps", Steps: steps})
}

// newRequest returns a server-side request. An empty credential makes it anonymous.
func newRequest(credential, method, path, body string) *http.Request {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	if credential != "" {
		request.Header.Set("Authorization", "Bearer "+credential)
	}
	return request
}

func recordResponse(h http.Handler, request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, request)
	return response
}

func sendRequest(h http.Handler, credential, method, path, body string) *httptest.ResponseRecorder {
	return recordResponse(h, newRequest(credential, method, path, body))
}

func sendAdminRequest(h http.Handler, method, path, body string) *httptest.ResponseRecorder {
	return sendRequest(h, testAdminKey, method, path, body)
}

func requireStatus(t *testing.T, response *httptest.ResponseRecorder, expectedStatus int) {
	t.Helper()
	require.Equal(t, expectedStatus, response.Code, "body: %s", response.Body)
}

func requireProblem(t *testing.T, response *httptest.ResponseRecorder, expectedStatus int, expectedCode string) {
	t.Helper()
	requireStatus(t, response, expectedStatus)
	require.Equal(t, mediaTypeProblem, response.Header().Get("Content-Type"))
	require.Contains(t, response.Body.String(), `"code":"`+expectedCode+`"`)
}

// openAPIDocument is the part of /openapi.json that the tests read.
type openAPIDocument struct {
	// Paths is keyed by path and then by lowercase method.
	Paths map[string]map[string]struct {
		OperationID string `json:"operationId"`
		Security    []any  `json:"security"`
	} `json:"paths"`
	Components struct {
		Schemas map[string]any `json:"schemas"`
	} `json:"components"`
}

func fetchOpenAPI(t *testing.T, h *Handler) (document openAPIDocument) {
	t.Helper()
	require.NoError(t, json.Unmarshal(sendRequest(h, "", http.MethodGet, "/openapi.json", "").Body.Bytes(), &document))
	return document
}
