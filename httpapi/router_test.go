package httpapi

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestRouter_ListsAllowedMethods(t *testing.T) {
	response := sendAdminRequest(newTestHandler(t, Config{}), http.MethodPost, pointsPath, "")
	requireProblem(t, response, 405, "method_not_allowed")
	require.Equal(t, "PUT, GET, DELETE", response.Header().Get("Allow"))
}

func TestRouter_DecodesMembersWithSpecialCharacters(t *testing.T) {
	steps := []scenario.Step{scenario.PutSpec(`{}`)}
	for i, member := range []string{"a/b:{c} d?", "a//b", "a/../b", "%2F", "/", "a/", "b", "a+b", "100%", "...", "{member}", "<&>"} {
		path, expected := "/members/"+url.PathEscape(member), fmt.Sprintf(`{"member":%q,"score":%d}`, member, i)
		steps = append(steps,
			scenario.Submit(member, fmt.Sprint(i)),
			scenario.Get(path).ExpectJSON(expected),
			scenario.NewStep(http.MethodPut, "/v1"+path, expected),
			scenario.Get("/v1"+path).ExpectJSON(expected),
			scenario.Get(path+"?profiles=true").ExpectJSON(`{"profile":`+expected+`}`),
		)
	}
	runSteps(t, append(steps,
		scenario.Get("/members/a/../b").ExpectError(404, "not_found"),
		scenario.Get("/members/%ff").ExpectInvalidField("member"),
		scenario.Get("/members/").ExpectInvalidField("member"),
	)...)
}
