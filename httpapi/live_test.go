package httpapi

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// eventReader reads the server-sent events of a live stream.
type eventReader struct {
	t       *testing.T
	scanner *bufio.Scanner
}

// openLiveStream connects to url. An empty credential omits the Authorization header.
func openLiveStream(t *testing.T, url, credential string) eventReader {
	t.Helper()
	request := testutil.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	if credential != "" {
		request.Header.Set("Authorization", "Bearer "+credential)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	require.Equal(t, mediaTypeEventStream, response.Header.Get("Content-Type"), "status %d", response.StatusCode)
	require.Equal(t, "no", response.Header.Get("X-Accel-Buffering"))
	return eventReader{t, bufio.NewScanner(response.Body)}
}

// readLine skips to the next line that starts with prefix, and returns the text after the prefix.
func (r eventReader) readLine(prefix string) string {
	r.t.Helper()
	for r.scanner.Scan() {
		if text, ok := strings.CutPrefix(r.scanner.Text(), prefix); ok {
			return text
		}
	}
	r.t.Fatalf("the stream ended without a line that starts with %q: %v", prefix, r.scanner.Err())
	return ""
}

func (r eventReader) requireEndEvent(expectedCode string) {
	r.t.Helper()
	require.Equal(r.t, "end", r.readLine("event: "))
	require.Contains(r.t, r.readLine("data: "), `"code":"`+expectedCode+`"`)
	for r.scanner.Scan() {
		require.Empty(r.t, r.scanner.Text(), "data after the end event")
	}
}

func TestLive_SendsEachCallerTheSamePageAsGetEntries(t *testing.T) {
	h := newTestHandler(t, Config{})
	sendAdminRequest(h, http.MethodPut, pointsPath, `{"op":"add","public":true,"public_fields":["car"]}`)
	liveURL, token := startServer(t, h).URL+livePath, createToken(t, h, "ada", "points")
	readers := map[string]eventReader{
		testAdminKey: openLiveStream(t, liveURL, testAdminKey),
		token:        openLiveStream(t, liveURL+"?token="+token, ""),
		"":           openLiveStream(t, liveURL, ""),
	}
	for _, hasEntry := range []bool{false, true} {
		for credential, reader := range readers {
			actual := reader.readLine("data: ") + "\n"
			require.Equal(t, sendRequest(h, credential, http.MethodGet, entriesPath, "").Body.String(), actual, "credential %.10q", credential)
			require.Equal(t, hasEntry && credential == testAdminKey, strings.Contains(actual, "email"), "credential %.10q: %s", credential, actual)
			require.Equal(t, hasEntry, strings.Contains(actual, "red"), "credential %.10q: %s", credential, actual)
		}
		sendAdminRequest(h, http.MethodPost, scoresPath, `{"member":"ada","score":1,"data":{"car":"red","email":"x"}}`)
	}
}

func TestLive_SendsEndEventWithReason(t *testing.T) {
	for name, testCase := range map[string]struct {
		caller, expectedCode string
		// method and path are the admin request that ends the stream. Without them, the handler drains.
		method, path string
	}{
		"key revoked":        {"key", "unauthorized", http.MethodDelete, "/v1/keys/{id}"},
		"token revoked":      {"token", "unauthorized", http.MethodDelete, "/v1/tokens"},
		"board made private": {"anonymous", "unauthorized", http.MethodPut, pointsPath},
		"board deleted":      {"key", "board_not_found", http.MethodDelete, pointsPath},
		"server draining":    {"key", "unavailable", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newTestHandler(t, Config{})
			sendAdminRequest(h, http.MethodPut, pointsPath, `{"public":true}`)
			key := createKey(t, h, laurel.RoleRead)
			credential := map[string]string{"key": key.Secret, "token": createToken(t, h, "ada", "points")}[testCase.caller]
			reader := openLiveStream(t, startServer(t, h).URL+livePath, credential)
			if testCase.method == "" {
				h.Drain()
			} else {
				sendAdminRequest(h, testCase.method, strings.Replace(testCase.path, "{id}", key.ID, 1), "{}")
			}
			reader.requireEndEvent(testCase.expectedCode)
		})
	}
}

func TestLive_IdleStreamSendsHeartbeatsBeyondTimeout(t *testing.T) {
	t.Parallel()
	h := newTestHandler(t, Config{Timeout: 2 * time.Second})
	reader := openLiveStream(t, startServer(t, h).URL+livePath, testAdminKey)
	for range 3 {
		reader.readLine(":")
	}
	sendAdminRequest(h, http.MethodPost, scoresPath, `{"member":"ada","score":1}`)
	require.Contains(t, reader.readLine("data: "), "ada")
}
