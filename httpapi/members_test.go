package httpapi

import (
	"net/http"
	"testing"

	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestEntryEdits_ApplyToSelectedRankingOrAllRankings(t *testing.T) {
	runSteps(t,
		scenario.PutSpec(`{}`),
		scenario.Submit("a", "1", `"scopes":["jp","fr"]`),
		scenario.NewStep(http.MethodPatch, "/members/a?scope=jp", `{"data":{"x":1}}`),
		scenario.Get("/members/a").ExpectJSON(`{"data":null}`),
		scenario.Get("/members/a?scope=jp").ExpectJSON(`{"data":{"x":1}}`),
		scenario.NewStep(http.MethodPatch, "/members/a", `{"data":null}`),
		scenario.Get("/members/a?scope=jp").ExpectJSON(`{"data":null}`),
		scenario.NewStep(http.MethodDelete, "/members/a?scope=", ""),
		scenario.Get("/rankings").ExpectJSON(`{"rankings":[{"scope":"fr"},{"scope":"jp"}]}`),
		scenario.NewStep(http.MethodDelete, "/members/a", ""),
		scenario.Get("/rankings").ExpectJSON(`{"rankings":[]}`),
		scenario.Get("/stats").ExpectJSON(`{"count":0,"percentiles":[],"histogram":[]}`),
	)
}
