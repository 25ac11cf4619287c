package httpapi

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// burstOfThree refills too slowly to add a token during a test.
var burstOfThree = Limit{PerSecond: 1e-4, Burst: 3}

// newPublicTestHandler is newTestHandler with a public board that accepts submissions from players.
func newPublicTestHandler(t *testing.T, config Config) *Handler {
	h := newTestHandler(t, config)
	putPointsBoard(t, h, laurel.Spec{Public: true, Guards: &laurel.Guards{Players: true}})
	return h
}

func TestRateLimit_AppliesPerCaller(t *testing.T) {
	h := newPublicTestHandler(t, Config{KeyLimit: burstOfThree, PlayerLimit: burstOfThree, AnonymousLimit: burstOfThree})
	for _, credential := range []string{
		"", createKey(t, h, laurel.RoleRead).Secret, createKey(t, h, laurel.RoleAdmin).Secret,
		createToken(t, h, "ada", "points"), createToken(t, h, "kit", "points"),
	} {
		for requestIndex := range 4 {
			response := sendRequest(h, credential, http.MethodGet, entriesPath, "")
			if requestIndex < 3 {
				requireStatus(t, response, http.StatusOK)
			} else {
				requireProblem(t, response, 429, "rate_limited")
				require.Greater(t, testutil.Must(strconv.Atoi(response.Header().Get("Retry-After"))), 9000)
			}
			requireStatus(t, sendAdminRequest(h, http.MethodGet, entriesPath, ""), http.StatusOK)
		}
	}
	requireProblem(t, sendRequest(h, createToken(t, h, "ada", "points"), http.MethodGet, entriesPath, ""), 429, "rate_limited")
}

func TestRateLimit_AppliesOnlyToRestrictedCallersByDefault(t *testing.T) {
	h := newPublicTestHandler(t, Config{})
	for credential, expected := range map[string]bool{"": true, createToken(t, h, "ada", "points"): true, createKey(t, h, laurel.RoleRead).Secret: false} {
		isLimited := false
		for requestCount := 0; requestCount < 2000 && !isLimited; requestCount++ {
			isLimited = sendRequest(h, credential, http.MethodGet, entriesPath, "").Code == http.StatusTooManyRequests
		}
		require.Equal(t, expected, isLimited, "credential %.7q", credential)
	}
}

func TestPlayerBatch_IsSizeLimitedAndChargedPerItem(t *testing.T) {
	h := newPublicTestHandler(t, Config{PlayerLimit: burstOfThree})
	token := createToken(t, h, "ada", "points")
	submitBatch := func(itemCount int) *httptest.ResponseRecorder {
		body := `{"scores":[` + strings.Repeat(`{"member":"ada","score":1},`, itemCount-1) + `{"member":"ada","score":1}]}`
		return sendRequest(h, token, http.MethodPost, scoresPath+"/batch", body)
	}
	requireStatus(t, submitBatch(maxPlayerBatchItems+1), 413)
	requireStatus(t, submitBatch(2), 200)
	requireStatus(t, submitBatch(1), 429)
}

func TestResolveClientNetwork_TrustsOnlyConfiguredProxies(t *testing.T) {
	h := &Handler{config: Config{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}}
	for _, testCase := range []struct{ remoteAddr, forwardedFor, expected string }{
		{"192.0.2.1:5", "198.51.100.1", "192.0.2.1"},
		{"10.0.0.1:5", "", "10.0.0.1"},
		{"10.0.0.1:5", "203.0.113.9, 198.51.100.1, 10.0.0.2", "198.51.100.1"},
		{"[::ffff:10.0.0.1]:5", "198.51.100.1:4000", "198.51.100.1"},
		{"10.0.0.1:5", "203.0.113.9, unknown", "10.0.0.1"},
		{"[2001:db8:1:2:3:4:5:6]:5", "", "2001:db8:1:2::"},
	} {
		c := requestContext{Handler: h, request: &http.Request{RemoteAddr: testCase.remoteAddr, Header: http.Header{"X-Forwarded-For": {testCase.forwardedFor}}}}
		require.Equal(t, testCase.expected, c.resolveClientNetwork(), "%+v", testCase)
	}
}
