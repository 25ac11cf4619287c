package httpapi

import (
	"net/http"
	"testing"
)

func TestReadiness_FailsAfterShutdownWhileLivenessSucceeds(t *testing.T) {
	for name, shutDown := range map[string]func(*Handler){"drained": (*Handler).Drain, "closed": func(h *Handler) { _ = h.db.Close() }} {
		t.Run(name, func(t *testing.T) {
			h := newTestHandler(t, Config{Logger: discardLogger})
			requireStatus(t, sendRequest(h, "", http.MethodGet, "/readyz?probe=1", ""), http.StatusOK)
			shutDown(h)
			requireProblem(t, sendRequest(h, "", http.MethodGet, "/readyz", ""), 503, "unavailable")
			requireStatus(t, sendRequest(h, "", http.MethodGet, "/healthz", ""), http.StatusOK)
		})
	}
}
