package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func sendConditionalRequest(h http.Handler, method, path, body, ifMatch string) *httptest.ResponseRecorder {
	request := newRequest(testAdminKey, method, path, body)
	request.Header.Set("If-Match", ifMatch)
	return recordResponse(h, request)
}

func TestIfMatch_RejectsWritesToAChangedOrDeletedResource(t *testing.T) {
	for _, path := range []string{"/v1/boards/points", "/v1/members/ada"} {
		h := newTestHandler(t, Config{})
		sendAdminRequest(h, "PUT", path, `{"public":false}`)
		stale := sendAdminRequest(h, "GET", path, "").Header().Get("ETag")
		requireStatus(t, sendConditionalRequest(h, "PUT", path, `{"public":true}`, `"other", `+stale), 200)
		requireProblem(t, sendConditionalRequest(h, "PUT", path, `{"public":false}`, stale), 412, "precondition_failed")
		requireProblem(t, sendConditionalRequest(h, "DELETE", path, "", stale), 412, "precondition_failed")

		current := sendAdminRequest(h, "GET", path, "").Header().Get("ETag")
		requireStatus(t, sendConditionalRequest(h, "DELETE", path, "", current), 204)
		requireProblem(t, sendConditionalRequest(h, "PUT", path, `{}`, current), 412, "precondition_failed")
		requireProblem(t, sendConditionalRequest(h, "PUT", path, `{}`, "*"), 412, "precondition_failed")
	}
}

func TestRequestBody_IsNeverIgnoredOrAssumed(t *testing.T) {
	h := newTestHandler(t, Config{})
	requireStatus(t, sendAdminRequest(h, "PUT", "/v1/boards/new", ""), 201)
	requireProblem(t, sendAdminRequest(h, "PUT", "/v1/boards/new", ""), 422, "invalid")
	for _, rt := range h.routes {
		if rt.requestExample == nil && rt.role != roleNone && !slices.ContainsFunc(rt.params, func(p *parameter) bool { return p.required }) {
			path := strings.NewReplacer("{board}", "points", "{", "", "}", "").Replace(rt.path)
			require.Contains(t, sendAdminRequest(h, rt.method, path, `{"scope":"jp"}`).Body.String(), `"field":"body"`, rt.operationID)
		}
	}
}

func TestProfileAccess_DefaultsToNoneForABoardScopedKey(t *testing.T) {
	h := newTestHandler(t, Config{})
	putPointsBoard(t, h, laurel.Spec{PublicFields: []string{"name"}})
	requireStatus(t, sendAdminRequest(h, "PUT", "/v1/members/ada", `{"name":"Ada","email":"private"}`), 200)
	requireStatus(t, sendAdminRequest(h, "POST", "/v1/boards/points/scores", `{"member":"ada","score":9,"data":{"profile":{"a":1}}}`), 200)
	const pagePath = "/v1/boards/points/members/ada?profiles=true"

	scoped := createKey(t, h, laurel.RoleAdmin, "points")
	requireProblem(t, sendRequest(h, scoped.Secret, "GET", "/v1/members/ada", ""), 403, "forbidden")
	requireProblem(t, sendRequest(h, scoped.Secret, "PUT", "/v1/members/ada", `{}`), 403, "forbidden")
	require.Contains(t, sendRequest(h, scoped.Secret, "GET", pagePath, "").Body.String(), `"data":{"profile":{"a":1}},"profile":{"name":"Ada"}`)
	requireProblem(t, sendRequest(h, scoped.Secret, "POST", "/v1/keys", `{"role":"read","boards":["points"],"profiles":"read"}`), 403, "forbidden")

	reader := testutil.Must(h.db.CreateKey(t.Context(), laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleWrite, Boards: []string{"points"}, Profiles: laurel.ProfilesRead}))
	require.Contains(t, sendRequest(h, reader.Secret, "GET", pagePath, "").Body.String(), "private")
	requireProblem(t, sendRequest(h, reader.Secret, "PUT", "/v1/members/ada", `{}`), 403, "forbidden")

	require.Equal(t, laurel.ProfilesRead, createKey(t, h, laurel.RoleRead).Profiles)
	require.Equal(t, laurel.ProfilesWrite, createKey(t, h, laurel.RoleWrite).Profiles)
	requireProblem(t, sendAdminRequest(h, "POST", "/v1/keys", `{"role":"read","profiles":"write"}`), 422, "invalid")
}

func TestClose_CountsOnlyRankingsWithEntriesAndHonorsAgoZero(t *testing.T) {
	h := newTestHandler(t, Config{})
	putPointsBoard(t, h, laurel.Spec{Periods: []string{"day", "all"}})
	const submitBody = `{"member":"ada","score":9,"scopes":["jp"]}`
	requireStatus(t, sendAdminRequest(h, "POST", "/v1/boards/points/scores", submitBody), 200)
	for query, expectedCount := range map[string]int{"scope=jp&ago=0": 1, "scope=none": 0, "scope=none&period=day": 0} {
		require.Contains(t, sendAdminRequest(h, "POST", "/v1/boards/points/close?"+query, "").Body.String(), fmt.Sprintf(`"rankings":%d`, expectedCount), query)
	}
	require.Contains(t, sendAdminRequest(h, "GET", "/v1/boards/points/entries?period=all&scope=jp", "").Body.String(), `"closed":false`)
	requireProblem(t, sendAdminRequest(h, "GET", "/v1/boards/points/entries?period=all&at=2020-01-01T00:00:00Z", ""), 422, "invalid")
}
