package scenario

import (
	"net/http"
)

// competitionScenarios cover tiers, leagues, seasons and tournaments.
var competitionScenarios = []Scenario{
	{"the winner of a small board is in the top one percent", []Step{
		PutSpec(`{"tiers":[{"name":"legend","top_percent":1},{"name":"gold","top":2},{"name":"silver","score":80}]}`),
		SubmitTenMembers(),
		Get("/entries?limit=4").ExpectJSON(`{"entries":[{"tier":"legend"},{"tier":"gold"},{"tier":"silver"},{"tier":null}]}`),
		Post("/close", ""),
		Get("/members/p2").ExpectJSON(`{"tier":"gold","period":{"closed":true}}`),
	}},
	{"a league promotes by the previous week's group rank", []Step{
		PutSpec(`{"op":"add","periods":["week"],"close_after":"never","league":{"divisions":["bronze","silver"],"size":3,"promote":1,"demote":1}}`),
		Submit("A", "5", `"time":"2026-03-02T10:00:00Z"`),
		Submit("B", "9", `"time":"2026-03-02T11:00:00Z"`),
		Submit("C", "1", `"time":"2026-03-02T12:00:00Z"`),
		Submit("D", "2", `"time":"2026-03-02T13:00:00Z"`),
		Get("/members/A/league?period=2026-W10").
			ExpectJSON(`{"division":"bronze","entries":[{"member":"B","zone":"promote"},{"member":"A","zone":"stay"},{"member":"C","zone":"stay"}]}`),
		Get("/members/D/league?period=2026-W10").ExpectEntries("1 D 2").ExpectJSON(`{"group":2}`),
		Submit("B", "1", `"time":"2026-03-09T10:00:00Z"`),
		Submit("A", "1", `"time":"2026-03-09T11:00:00Z"`),
		Get("/members/B/league?period=2026-W11").ExpectJSON(`{"division":"silver","total":1}`),
		Get("/members/A/league?period=2026-W11").ExpectJSON(`{"division":"bronze","total":1}`),
		Get("/members/C/league?period=2026-W11").ExpectError(404, "member_not_found"),
		Get("/members/A/league?period=2026-W11").AsCaller("anonymous").ExpectError(401, "unauthorized"),
	}},
	{"a manually closed scope stays readable", []Step{
		PutSpec(`{"op":"add","overall":false}`),
		Submit("A", "5", `"scopes":["season5"]`),
		Submit("B", "7", `"scopes":["season5"]`),
		Post("/close?scope=season5", ""),
		Submit("A", "9", `"scopes":["season5"]`).ExpectError(409, "period_closed"),
		Submit("A", "1", `"scopes":["season6"]`),
		Get("/entries?scope=season5&around=A").ExpectEntries("1 B 7", "2 A 5"),
	}},
	{"an invalid live request fails like a page request", []Step{
		Get("/live").ExpectError(404, "board_not_found"),
		PutSpec(`{}`),
		Get("/live").AsCaller("anonymous").ExpectError(401, "unauthorized"),
		Get("/live?around=A").ExpectError(404, "member_not_found"),
		Get("/live?period=week").ExpectInvalidField("period"),
		Get("/live?around=A&offset=1").ExpectInvalidField("offset"),
		Get("/members/A/league").ExpectInvalidField("league"),
		NewStep(http.MethodHead, "/live", "").ExpectStatus(200),
	}},
}
