package console_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func (env *testEnv) sendRequest(method, path string, header http.Header) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	request.Header = header
	env.server.Config.Handler.ServeHTTP(response, request)
	return response
}

func TestMount_ServesAssetsAndPassesOtherRequestsToAPI(t *testing.T) {
	env := newTestEnv(t)
	for _, c := range []struct {
		method, path string
		status       int
		mediaType    string
	}{
		{"GET", "/", 200, "text/html"},
		{"HEAD", "/", 200, "text/html"},
		{"GET", "/embed/any:board", 200, "text/html"},
		{"GET", "/console/main.js", 200, "text/javascript"},
		{"GET", "/healthz", 200, "application/json"},
		{"GET", "/v1/boards", 401, "application/problem+json"},
		{"POST", "/", 404, "application/problem+json"},
		{"GET", "/embed/", 404, "application/problem+json"},
		{"GET", "/embed/a/b", 404, "application/problem+json"},
		{"GET", "/console/css", 404, "application/problem+json"},
		{"GET", "/console/index.html", 404, "application/problem+json"},
		{"GET", "/console/../console.go", 404, "application/problem+json"},
	} {
		response := env.sendRequest(c.method, c.path, http.Header{})
		require.Equal(t, c.status, response.Code, "%s %s", c.method, c.path)
		require.Regexp(t, "^"+regexp.QuoteMeta(c.mediaType), response.Header().Get("Content-Type"), "%s %s", c.method, c.path)
	}
}

func TestAssets_HaveSecurityHeadersAndOnlyEmbedIsFramable(t *testing.T) {
	env := newTestEnv(t)
	pages := map[string]string{"index.html": "/", "embed.html": "/embed/points"}
	require.NoError(t, fs.WalkDir(os.DirFS("assets"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path, isPage := pages[name]
		if !isPage {
			path = "/console/" + name
		}
		header := env.sendRequest("GET", path, http.Header{}).Header()
		policy := header.Get("Content-Security-Policy")
		require.NotEmpty(t, header.Get("Content-Type"), path)
		require.Regexp(t, "^default-src 'none'", policy, path)
		require.NotContains(t, policy, "unsafe", path)
		framable := !strings.Contains(policy, "frame-ancestors 'none'")
		require.Equal(t, name == "embed.html", framable, "%s has the policy %s", path, policy)
		revalidation := env.sendRequest("GET", path, http.Header{"If-None-Match": {header.Get("ETag")}})
		require.Equal(t, http.StatusNotModified, revalidation.Code, path)
		return nil
	}))
}
