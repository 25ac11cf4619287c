package server

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/v2"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Commands and servers of different releases share endpointFile and challengePath, so they must not change.
const (
	endpointFile     = "server.json"
	challengePath    = "/knock"
	challengeTimeout = 2 * time.Second
)

// LocalEndpoint is the loopback URL and admin key through which commands reach the server that has locked their
// data directory. Both are valid for one run of the server. The package comment describes the protocol.
type LocalEndpoint struct {
	URL string `json:"url"`
	Key string `json:"key"`
}

// openLocalEndpoint listens on a loopback port and writes the endpoint file. The caller must hold the lock on
// dataDirectory.
func openLocalEndpoint(dataDirectory, key string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(LocalEndpoint{URL: "http://" + listener.Addr().String(), Key: key})
	if err == nil {
		err = writePrivateFile(filepath.Join(dataDirectory, endpointFile), content, os.Rename)
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// RemoveEndpointFile deletes the endpoint file. The caller must hold the lock on dataDirectory. Errors are
// ignored: a stale file is harmless, because its endpoint fails the challenge.
func RemoveEndpointFile(dataDirectory string) {
	_ = os.Remove(filepath.Join(dataDirectory, endpointFile))
}

// FindLocalEndpoint returns the endpoint recorded in dataDirectory, and whether its server is running.
func FindLocalEndpoint(ctx context.Context, dataDirectory string) (endpoint LocalEndpoint, ok bool) {
	content, err := os.ReadFile(filepath.Join(dataDirectory, endpointFile))
	if err != nil || json.Unmarshal(content, &endpoint) != nil || !verifyEndpoint(ctx, endpoint) {
		return LocalEndpoint{}, false
	}
	return endpoint, true
}

// verifyEndpoint reports whether the process that listens at endpoint.URL knows endpoint.Key. The port of a
// killed server may have been reused by another program, which must not receive the key.
func verifyEndpoint(ctx context.Context, endpoint LocalEndpoint) bool {
	ctx, cancel := context.WithTimeout(ctx, challengeTimeout)
	defer cancel()
	challenge := rand.Text()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.URL+challengePath+"?"+challenge, nil)
	if err != nil {
		return false
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	signature, err := io.ReadAll(io.LimitReader(response.Body, sha256.Size))
	return err == nil && hmac.Equal(signature, signChallenge(endpoint.Key, challenge))
}

// withChallengeRoute answers requests for challengePath and passes all others to next.
func withChallengeRoute(key string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != challengePath {
			next.ServeHTTP(w, r)
			return
		}
		_, _ = w.Write(signChallenge(key, r.URL.RawQuery))
	})
}

func signChallenge(key, challenge string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(challenge))
	return mac.Sum(nil)
}
