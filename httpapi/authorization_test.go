package httpapi

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// These are sets of callers, in addition to the admin for all boards, for requests on the board "points". A
// caller's name is its role, followed by "@points" or "@other" if it is scoped to that board.
const (
	boardAdmins  = "admin@points"
	boardWriters = boardAdmins + " write write@points"
	boardReaders = boardWriters + " read read@points"
	boardPlayers = boardReaders + " player@points"
	// "public" stands for every caller while the board is public.
	boardPublic = boardPlayers + " public"

	anyAdmin         = boardAdmins + " admin@other"
	anyWriter        = boardWriters + " admin@other"
	anyReader        = boardReaders + " admin@other"
	anyAuthenticated = anyReader + " player@points player@other"
	anyCaller        = anyAuthenticated + " anonymous"
)

// authorizedCallers maps an operation to the callers that may use it. B stands for boardPath. An unlisted
// operation is admin-only: for the board's admins if its path has a board, and otherwise for admins of all boards.
var authorizedCallers = map[string]string{
	"GET /v1/boards": anyAuthenticated, "GET /v1/me": anyAuthenticated, "POST /v1/scores": anyWriter + " player@points player@other",
	"PUT /v1/members/{member}": anyWriter, "GET /v1/members/{member}": anyReader,
	"POST /v1/keys": anyAdmin, "GET /v1/keys": anyAdmin, "DELETE /v1/keys/{id}": anyAdmin, "GET /v1/audit": anyAdmin,
	"POST /v1/tokens": anyWriter, "DELETE /v1/tokens": anyWriter,
	"POST /v1/webhooks": anyAdmin, "GET /v1/webhooks": anyAdmin, "DELETE /v1/webhooks/{id}": anyAdmin,
	"GET /v1/webhooks/{id}/failed": anyAdmin, "POST /v1/webhooks/{id}/retry": anyAdmin,
	"GET /metrics": "read write", "GET /v1/figures": "read write",
	"GET /healthz": anyCaller, "GET /readyz": anyCaller, "GET /openapi.json": anyCaller, "GET /docs": anyCaller,

	"GET B/entries": boardPublic, "GET B/entries/all": boardPublic, "POST B/entries/among": boardPublic, "GET B/rank": boardPublic,
	"GET B/members/{member}": boardPublic, "GET B/live": boardPublic,
	"GET B": boardPlayers, "GET B/stats": boardPlayers, "GET B/rankings": boardPlayers,
	"GET B/members/{member}/history": boardPlayers, "GET B/members/{member}/league": boardPlayers,
	"GET B/export":  boardReaders,
	"POST B/scores": boardWriters + " player@points", "POST B/scores/batch": boardWriters + " player@points",
	"PATCH B/members/{member}": boardWriters, "DELETE B/members/{member}": boardWriters, "POST B/members/{member}/refresh": boardWriters,
}

func TestAuthorization_AdmitsOnlyAuthorizedCallersOnEveryRoute(t *testing.T) {
	noLimit := Limit{PerSecond: Unlimited}
	h := newTestHandler(t, Config{PlayerLimit: noLimit, AnonymousLimit: noLimit, Logger: discardLogger})
	credentials := map[string]string{
		"anonymous": "", "player@points": createToken(t, h, "ada", "points"), "player@other": createToken(t, h, "ada", "other"),
		"admin@other": createKey(t, h, laurel.RoleAdmin, "other").Secret,
	}
	for _, role := range []laurel.Role{laurel.RoleRead, laurel.RoleWrite, laurel.RoleAdmin} {
		credentials[string(role)], credentials[string(role)+"@points"] = createKey(t, h, role).Secret, createKey(t, h, role, "points").Secret
	}
	document := fetchOpenAPI(t, h)
	// The handlers are stubbed, because some would delete the board or revoke the credentials under test.
	for _, rt := range h.routes {
		rt.params, rt.handler = nil, func(c *requestContext) error { return c.sendNoContent(nil) }
	}
	for _, isPublic := range []bool{false, true} {
		putPointsBoard(t, h, laurel.Spec{Op: laurel.Add, Public: isPublic})
		for path, operations := range document.Paths {
			for method := range operations {
				operationName := strings.ToUpper(method) + " " + strings.Replace(path, boardPath, "B", 1)
				callerSet, isListed := authorizedCallers[operationName]
				if !isListed && strings.HasPrefix(path, boardPath) {
					callerSet = boardAdmins
				}
				callerNames := strings.Fields("admin " + callerSet)
				for caller, credential := range credentials {
					expected := http.StatusForbidden
					if slices.Contains(callerNames, caller) || isPublic && slices.Contains(callerNames, "public") {
						expected = http.StatusNoContent
					} else if caller == "anonymous" {
						expected = http.StatusUnauthorized
					}
					actual := sendRequest(h, credential, strings.ToUpper(method), pathReplacer.Replace(path), "").Code
					if isListed || actual == http.StatusNoContent || caller == "admin" {
						require.Equal(t, expected, actual, "%s as %s, public %t", operationName, caller, isPublic)
					}
				}
			}
		}
	}
}

func TestAuthorization_PrivateAndMissingBoardsAreIndistinguishable(t *testing.T) {
	h := newTestHandler(t, Config{})
	for _, credential := range []string{"", createKey(t, h, laurel.RoleAdmin, "other").Secret} {
		for _, path := range []string{"/entries", "/entries?limit=0", "/members/ada", "/rank", "/stats"} {
			privateResponse := sendRequest(h, credential, http.MethodGet, pointsPath+path, "")
			missingResponse := sendRequest(h, credential, http.MethodGet, "/v1/boards/absent"+path, "")
			require.Contains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, privateResponse.Code, path)
			require.Equal(t, strings.ReplaceAll(missingResponse.Body.String(), "absent", "points"), privateResponse.Body.String(), path)
		}
	}
}

func TestReauthorizeRequest_FailsAfterAccessIsRevoked(t *testing.T) {
	h := newTestHandler(t, Config{})
	key := createKey(t, h, laurel.RoleRead)
	putPointsBoard(t, h, laurel.Spec{Public: true})
	for _, testCase := range []struct {
		credential   string
		revokeAccess func()
	}{
		{key.Secret, func() { _ = h.db.RevokeKey(t.Context(), laurel.AdminKeyID, key.ID) }},
		{createToken(t, h, "ada", "points"), func() { _ = h.db.RevokeTokens(t.Context(), laurel.AdminKeyID) }},
		{"", func() { putPointsBoard(t, h, laurel.Spec{}) }},
	} {
		for _, rt := range h.routes {
			rt.handler = func(c *requestContext) error {
				require.NoError(t, c.reauthorizeRequest())
				testCase.revokeAccess()
				return c.sendNoContent(c.reauthorizeRequest())
			}
		}
		requireProblem(t, sendRequest(h, testCase.credential, http.MethodGet, entriesPath, ""), 401, "unauthorized")
	}
}

func TestAuthorization_ClosedRankingWritesRequireAdmin(t *testing.T) {
	h := newTestHandler(t, Config{})
	sendAdminRequest(h, http.MethodPost, scoresPath, `{"member":"ada","score":1,"scopes":["s1"]}`)
	sendAdminRequest(h, http.MethodPost, pointsPath+"/close?scope=s1", "")
	writeKey := createKey(t, h, laurel.RoleWrite).Secret
	for _, request := range []struct{ method, path, body string }{
		{http.MethodPatch, pointsPath + "/members/ada", `{"data":{}}`},
		{http.MethodDelete, pointsPath + "/members/ada", ""},
		{http.MethodPost, pointsPath + "/members/ada/refresh", ""},
	} {
		requireProblem(t, sendRequest(h, writeKey, request.method, request.path+"?scope=s1", request.body), 403, "forbidden")
		for credential, scope := range map[string]string{writeKey: "", testAdminKey: "s1"} {
			response := sendRequest(h, credential, request.method, request.path+"?scope="+scope, request.body)
			require.NotEqual(t, http.StatusForbidden, response.Code, "%v in scope %q: %s", request, scope, response.Body)
		}
	}
}
