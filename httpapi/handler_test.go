package httpapi

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestHandler_PassesSharedScenarios(t *testing.T) { scenario.Run(t, startScenarioServer) }

func TestNew_RejectsInvalidConfig(t *testing.T) {
	db := newTestHandler(t, Config{}).db
	keys := []string{testAdminKey}
	for _, config := range []Config{
		{},
		{AdminKeys: []string{""}},
		{AdminKeys: []string{"key\n"}},
		{AdminKeys: keys, Timeout: -1},
		{AdminKeys: keys, CORSOrigins: []string{"game.example"}},
		{AdminKeys: keys, CORSOrigins: []string{"https://game.example/play"}},
		{AdminKeys: keys, CORSOrigins: []string{"https://*.example"}},
		{AdminKeys: keys, KeyLimit: Limit{PerSecond: -2}},
		{AdminKeys: keys, PlayerLimit: Limit{Burst: -1}},
	} {
		_, err := New(db, config)
		require.Error(t, err, "config: %+v", config)
	}
}

func TestHandler_LogsOnlyServerErrors(t *testing.T) {
	var logOutput bytes.Buffer
	h := newTestHandler(t, Config{Logger: slog.New(slog.NewTextHandler(&logOutput, nil))})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	canceledRequest := newRequest(testAdminKey, http.MethodPost, scoresPath, `{"member":"a","score":1}`).WithContext(ctx)
	requireProblem(t, recordResponse(h, canceledRequest), 503, "unavailable")
	require.Empty(t, logOutput.String())

	h.routes[0].handler = func(*requestContext) error { panic("a secret") }
	response := sendAdminRequest(h, http.MethodPost, scoresPath, "")
	requireProblem(t, response, 500, "internal")
	require.NotContains(t, response.Body.String(), "a secret")
	require.Contains(t, logOutput.String(), "a secret")
	require.NotContains(t, logOutput.String(), testAdminKey)
}
