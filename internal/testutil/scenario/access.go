package scenario

import (
	"net/http"
)

// createKey creates an API key with role, scoped to the scenario's board, and sets $key and $id.
func createKey(role string) Step {
	return Post("/v1/keys", `{"name":"test","role":"`+role+`","boards":["$board"]}`).ExpectStatus(201)
}

// createTokenForA creates a player token for member A and scope jp, and sets $token.
var createTokenForA = Post("/v1/tokens", `{"member":"A","boards":["$board"],"scopes":["jp"],"ttl":"1h"}`).ExpectStatus(201)

func (s Step) expectUnauthorized() Step { return s.ExpectError(401, "unauthorized") }
func (s Step) expectForbidden() Step    { return s.ExpectError(403, "forbidden") }

const (
	publicFieldsOnly = `{"car":"red","ip":null}`
	dataField        = `"data":{"ip":"secret","car":"red"}`
)

// accessScenarios cover API keys, player tokens and public boards.
var accessScenarios = []Scenario{
	{"anonymous requests are unauthorized", []Step{
		PutSpec(`{}`),
		Submit("A", "1"),
		Get("/entries").AsCaller("anonymous").expectUnauthorized(),
		Get("/v1/boards/$board-missing/entries").AsCaller("anonymous").expectUnauthorized(),
		Submit("A", "2").AsCaller("anonymous").expectUnauthorized(),
	}},
	{"a key is limited to its role and boards", []Step{
		PutSpec(`{}`),
		Put("/v1/boards/$board-other"),
		createKey("read"),
		Get("/entries").AsCaller("key").ExpectEntries(),
		Get("/v1/me").AsCaller("key").ExpectJSON(`{"name":"test","role":"read"}`),
		Get("/v1/boards").AsCaller("key").ExpectJSON(`{"boards":[{}]}`),
		Submit("A", "1").AsCaller("key").expectForbidden(),
		Get("/v1/boards/$board-other/entries").AsCaller("key").expectForbidden(),
		Delete("/v1/keys/$id").ExpectStatus(204),
		Submit("A", "1").AsCaller("key").expectUnauthorized(),
		Delete("/v1/keys/$id").ExpectError(404, "not_found"),
	}},
	{"a board-scoped key cannot escalate privileges or erase members", []Step{
		PutSpec(`{}`),
		Submit("A", "1"),
		createKey("write"),
		Post("/v1/tokens", `{"member":"A","boards":["$board-other"],"ttl":"1h"}`).AsCaller("key").expectForbidden(),
		Delete("/v1/members/A").AsCaller("key").expectForbidden(),
		createKey("admin"),
		Delete("/v1/members/A").AsCaller("key").expectForbidden(),
		Post("/v1/keys", `{"role":"read"}`).AsCaller("key").expectForbidden(),
		Post("/v1/keys", `{"role":"read","boards":[]}`).AsCaller("key").ExpectInvalidField("boards"),
		Post("/v1/keys", `{"role":"read","boards":["$board","$board-other"]}`).AsCaller("key").expectForbidden(),
		Get("/entries").AsCaller("key").ExpectEntries("1 A 1"),
	}},
	{"a board-scoped admin lists only that board's keys and audit entries", []Step{
		PutSpec(`{}`),
		createKey("admin"),
		Put("/v1/boards/$board-other"),
		Put("/bans/A").AsCaller("key"),
		Get("/v1/audit").AsCaller("key").ExpectJSON(`{"entries":[{"action":"ban","key_name":"test","member":"A","status":204},{"action":"putBoard","key_id":"admin"}]}`),
		Get("/v1/keys").AsCaller("key").ExpectJSON(`{"keys":[{"role":"admin","made_by":"admin","key":null,"hash":null}]}`),
	}},
	{"revoking a key revokes the tokens it issued", []Step{
		PutSpec(`{"guards":{"players":true}}`),
		createKey("admin"),
		createTokenForA.AsCaller("key"),
		Get("/entries").AsCaller("token"),
		Delete("/v1/keys/$id"),
		Submit("A", "1").AsCaller("token").expectUnauthorized(),
	}},
	{"a multi-board batch is limited to the key's boards", []Step{
		PutSpec(`{}`),
		Put("/v1/boards/$board-other"),
		createKey("write"),
		Post("/v1/scores", `{"scores":[{"board":"$board-other","member":"A","score":1},{"board":"$board","member":"A","score":2}]}`).AsCaller("key").
			ExpectJSON(`{"results":[{"status":"refused","code":"forbidden"},{"status":"applied"}]}`),
		Get("/v1/boards/$board-other/entries").ExpectEntries(),
	}},
	{"only an admin writes a closed ranking", []Step{
		PutSpec(`{"periods":["month"]}`),
		Submit("A", "1", `"time":"2026-03-02T10:00:00Z"`, `"backfill":true`),
		Submit("A", "2"),
		createKey("write"),
		Submit("B", "1", `"time":"2026-03-02T10:00:00Z"`, `"backfill":true`).AsCaller("key").expectForbidden(),
		SubmitBatch(`{"member":"B","score":1,"time":"2026-03-02T10:00:00Z","backfill":true}`).AsCaller("key").ExpectJSON(`{"results":[{"code":"forbidden"}]}`),
		NewStep(http.MethodPatch, "/members/A?period=2026-03", `{"data":{}}`).AsCaller("key").expectForbidden(),
		Delete("/members/A?period=2026-03").AsCaller("key").expectForbidden(),
		Delete("/members/A?period=month").AsCaller("key").ExpectStatus(204),
		Get("/entries?period=2026-03").ExpectEntries("1 A 1"),
		Delete("/members/A?period=2026-03").ExpectStatus(204),
		Get("/entries?period=2026-03").ExpectEntries(),
	}},
	{"a player token cannot submit for other members or backdate", []Step{
		PutSpec(`{"guards":{"players":true}}`),
		createTokenForA,
		Submit("A", "10").AsCaller("token"),
		Submit("B", "10").AsCaller("token").expectForbidden(),
		Submit("A", "20", `"time":"2026-03-02T10:00:00Z"`).AsCaller("token").expectForbidden(),
		Submit("A", "20", `"backfill":true`).AsCaller("token").expectForbidden(),
		Submit("A", "20", `"scopes":["vip"]`).AsCaller("token").expectForbidden(),
		NewStep(http.MethodPut, "/v1/members/A", `{}`).AsCaller("token").expectForbidden(),
		Get("/entries").AsCaller("token").ExpectEntries("1 A 10"),
		SubmitBatch(`{"member":"B","score":30}`, `{"member":"A","score":30,"scopes":["jp","vip"]}`, `{"member":"A","score":15,"scopes":["jp"]}`).AsCaller("token").
			ExpectJSON(`{"results":[{"code":"forbidden"},{"code":"forbidden"},{"status":"applied"}]}`),
		PutSpec(`{}`),
		Submit("A", "40").AsCaller("token").expectForbidden(),
		Post("/v1/scores", `{"scores":[{"board":"$board","member":"A","score":40}]}`).AsCaller("token").ExpectJSON(`{"results":[{"code":"forbidden"}]}`),
		Get("/entries").AsCaller("token").ExpectEntries("1 A 15"),
	}},
	{"a player token reads public fields but not guards", []Step{
		PutSpec(`{"public_fields":["car"],"guards":{"players":true,"max":100,"action":"refuse"}}`),
		createTokenForA,
		Submit("A", "10", dataField).AsCaller("token").ExpectJSON(`{"entry":{"data":` + publicFieldsOnly + `}}`),
		Submit("A", "101").AsCaller("token").ExpectError(422, "guard").ExpectJSON(`{"detail":"a guard refused the submit"}`),
		Get("/members/A").AsCaller("token").ExpectJSON(`{"data":` + publicFieldsOnly + `}`),
		Get("").AsCaller("token").ExpectJSON(`{"spec":{"op":"best","guards":null}}`),
		Get("/v1/boards").AsCaller("token").ExpectJSON(`{"boards":[{"spec":{"op":"best","guards":null}}]}`),
		Get("/export").AsCaller("token").expectForbidden(),
		Get("/members/A").ExpectJSON(`{"data":{"ip":"secret"}}`),
	}},
	{"a public board exposes only public_fields", []Step{
		PutSpec(`{"public":true,"public_fields":["car"]}`),
		Submit("A-$board", "10", dataField),
		NewStep(http.MethodPut, "/v1/members/A-$board", `{"car":"red","ip":"secret"}`),
		Get("/entries?me=A-$board&profiles=true").AsCaller("anonymous").
			ExpectJSON(`{"entries":[{"data":` + publicFieldsOnly + `,"profile":` + publicFieldsOnly + `}],"me":{"data":` + publicFieldsOnly + `,"profile":` + publicFieldsOnly + `}}`),
		Post("/entries/among", `{"members":["A-$board"]}`).AsCaller("anonymous").ExpectJSON(`{"entries":[{"data":` + publicFieldsOnly + `}]}`),
		Get("/rank?score=11").AsCaller("anonymous").ExpectJSON(`{"rank":1}`),
		Submit("A", "11").AsCaller("anonymous").expectUnauthorized(),
		Get("/export").AsCaller("anonymous").expectUnauthorized(),
		Post("/v1/keys", `{"role":"admin","boards":["$board-other"]}`),
		Get("/entries").AsCaller("key").ExpectJSON(`{"entries":[{"data":` + publicFieldsOnly + `}]}`),
	}},
	{"a visibility change takes effect immediately", []Step{
		PutSpec(`{}`),
		Submit("A", "10", dataField),
		Get("/entries").AsCaller("anonymous").expectUnauthorized(),
		PutSpec(`{"public":true,"public_fields":["car","ip"]}`),
		Get("/members/A").AsCaller("anonymous").ExpectJSON(`{"data":{"ip":"secret"}}`),
		PutSpec(`{"public":true}`),
		Get("/members/A").AsCaller("anonymous").ExpectJSON(`{"score":10,"data":null}`),
		PutSpec(`{}`),
		Get("/members/A").AsCaller("anonymous").expectUnauthorized(),
		PutSpec(`{"public":true}`),
		Get("/members/B").AsCaller("anonymous").ExpectError(404, "member_not_found"),
		PutSpec(`{}`),
		Get("/members/B").AsCaller("anonymous").expectUnauthorized(),
		PutSpec(`{"public":true}`),
		Get("/entries").AsCaller("anonymous"),
		Delete(""),
		Get("/entries").AsCaller("anonymous").expectUnauthorized(),
	}},
}
