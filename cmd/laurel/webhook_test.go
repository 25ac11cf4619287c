//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestWebhook_DeliversEventsQueuedBeforeServerStart(t *testing.T) {
	t.Parallel()
	type delivery struct {
		header http.Header
		body   []byte
	}
	deliveries := make(chan delivery, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		deliveries <- delivery{r.Header, body}
	}))
	defer receiver.Close()
	s := newTestCLI(t)
	s.requireExit(exitFailure, "not an event type", "webhook add --event closed", receiver.URL)
	verifier, err := standardwebhooks.NewWebhook(strings.TrimSpace(s.mustRun("webhook add --event period.closed", receiver.URL).stdout))
	require.NoError(t, err)
	s.mustRun("board create cup")
	s.mustRun("close cup --scope season5")
	server, _ := s.startServer()
	actual := <-deliveries
	require.NoError(t, verifier.Verify(actual.body, actual.header))
	require.Equal(t, "season5", decodeJSON[laurel.Event](t, string(actual.body)).Data.Scope)
	id := regexp.MustCompile(`wh_\w+`).FindString(s.mustRun("webhook list").stdout)
	s.requireExit(exitSuccess, "No delivery", "webhook failed", id)
	s.requireExit(exitSuccess, "0 events", "webhook retry", id)
	s.mustRun("webhook delete", id)
	s.requireExit(exitSuccess, "no webhooks", "webhook list")
	server.stop()
}
