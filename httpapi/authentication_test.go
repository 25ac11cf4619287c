package httpapi

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestAuthentication_IsRequiredForEveryV1Operation(t *testing.T) {
	h := newTestHandler(t, Config{})
	operationCount := 0
	for path, operations := range fetchOpenAPI(t, h).Paths {
		for method, operation := range operations {
			if operationCount++; !strings.HasPrefix(path, "/v1/") {
				continue
			}
			require.NotEmpty(t, operation.Security, "%s %s", method, path)
			for _, authorization := range []string{
				"", "Bearer", "Bearer ", "Bearer " + testAdminKey[1:], "Bearer " + testAdminKey + "x", "Basic " + testAdminKey, testAdminKey,
			} {
				request := httptest.NewRequest(strings.ToUpper(method), pathReplacer.Replace(path), nil)
				request.Header.Set("Authorization", authorization)
				requireProblem(t, recordResponse(h, request), 401, "unauthorized")
			}
		}
	}
	require.Equal(t, len(h.routes), operationCount)
}

func TestTokenParameter_AcceptsOnlyTokensOnRoutesThatDefineIt(t *testing.T) {
	h := newTestHandler(t, Config{})
	token, key := createToken(t, h, "ada", "points"), createKey(t, h, laurel.RoleRead).Secret
	getEntries := func(credential string) *httptest.ResponseRecorder {
		return sendRequest(h, "", http.MethodGet, entriesPath+"?token="+credential, "")
	}
	requireProblem(t, getEntries(token), 401, "unauthorized")
	for _, rt := range h.routes {
		rt.params = append(slices.Clip(rt.params), paramToken)
	}
	requireProblem(t, getEntries(key), 401, "unauthorized")
	requireProblem(t, getEntries(testAdminKey), 401, "unauthorized")
	requireStatus(t, getEntries(token), http.StatusOK)
}

func TestAdminKeyRotation_KeepsIssuedCredentialsValidUntilRevoked(t *testing.T) {
	original := newTestHandler(t, Config{})
	key, token := createKey(t, original, laurel.RoleAdmin), createToken(t, original, "ada", "points")
	childKey := testutil.Must(original.db.CreateKey(t.Context(), key.ID, laurel.KeySpec{Role: laurel.RoleRead}))
	rotated := testutil.Must(New(original.db, Config{AdminKeys: []string{"rotated"}}))
	requireStatusForAll := func(expectedStatus int, credentials ...string) {
		t.Helper()
		for _, credential := range credentials {
			require.Equal(t, expectedStatus, sendRequest(rotated, credential, http.MethodGet, "/v1/me", "").Code, "credential %.20s", credential)
		}
	}
	requireStatusForAll(http.StatusUnauthorized, testAdminKey)
	requireStatusForAll(http.StatusOK, key.Secret, childKey.Secret, token)
	sendRequest(rotated, "rotated", http.MethodDelete, "/v1/keys/"+key.ID, "")
	sendRequest(rotated, "rotated", http.MethodDelete, "/v1/tokens", "")
	requireStatusForAll(http.StatusUnauthorized, key.Secret, childKey.Secret, token)
}
