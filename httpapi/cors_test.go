package httpapi

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCORS_AllowsOnlyConfiguredOrigins(t *testing.T) {
	h := newTestHandler(t, Config{CORSOrigins: []string{"https://Game.example:443/"}})
	for origin, isAllowed := range map[string]bool{"https://game.example": true, "https://game.example.test": false, "http://game.example": false, "null": false} {
		for _, method := range []string{http.MethodOptions, http.MethodGet} {
			request := newRequest("", method, entriesPath, "")
			request.Header.Set("Origin", origin)
			request.Header.Set("Access-Control-Request-Method", http.MethodGet)
			response := recordResponse(h, request)
			expectedOrigin, label := "", method+" from "+origin
			if isAllowed {
				expectedOrigin = origin
			}
			require.Equal(t, expectedOrigin, response.Header().Get("Access-Control-Allow-Origin"), label)
			require.Equal(t, "Origin", response.Header().Get("Vary"), label)
			require.Equal(t, isAllowed && method == http.MethodOptions, response.Code == http.StatusNoContent, "%s: status %d", label, response.Code)
		}
	}
}
