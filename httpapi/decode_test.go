package httpapi

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestDecode_RejectsInvalidAndMalformedBodies(t *testing.T) {
	steps := []scenario.Step{scenario.PutSpec("").ExpectStatus(201).ExpectJSON(`{"spec":{"op":"best"}}`),
		scenario.PutSpec(" \n").ExpectStatus(422)}
	for body, expectedField := range map[string]string{
		`{"member":"a","score":1,"scor":1}`:             "scor",
		`{"Member":"a","score":1}`:                      "Member",
		`{"member":"a","score":1,"RetryToken":"x"}`:     "RetryToken",
		`{"member":"a","score":1,"score":2}`:            "score",
		`{"member":"a","score":"NaN"}`:                  "score",
		`{"member":"a","score":true}`:                   "score",
		`{"member":"a","values":{"laps":"x"}}`:          "values.laps",
		`{"member":7,"score":1}`:                        "member",
		"{\"member\":\"a\xff\",\"score\":1}":            "member",
		`{"member":"a\ud800","score":1}`:                "member",
		`{"member":"a","score":1,"time":"yesterday"}`:   "time",
		`{"member":"a","score":1,"time":1772445600}`:    "time",
		`{"member":"a","score":1,"scopes":"jp"}`:        "scopes",
		`{"member":"a","score":1,"data":{"x":1,"x":2}}`: "data.x",
		`{"member":"a","score":1,"data":[]}`:            "data",
		`[]`:                                            "body",
	} {
		steps = append(steps, scenario.Post("/scores", body).ExpectInvalidField(expectedField))
		if expectedField != "body" {
			steps = append(steps, scenario.SubmitBatch(body).ExpectJSON(fmt.Sprintf(`{"results":[{"status":"refused","code":"invalid","field":%q}]}`, expectedField)))
		}
	}
	for _, body := range []string{"", "member=a", `{"x":1,`, `{"member":"a","score":NaN}`, `{"member":"a","score":1} {}`, `{"scores":[{}`, `{"scores":[{},]}`, `{"scores":[]}x`} {
		steps = append(steps, scenario.Post("/scores", body).ExpectError(400, "malformed"),
			scenario.Post("/scores/batch", body).ExpectError(400, "malformed"))
	}
	runSteps(t, append(steps,
		scenario.Submit("a", "1e30").ExpectError(422, "overflow").ExpectJSON(`{"field":"score"}`),
		scenario.Post("/scores/batch", `{}`).ExpectInvalidField("scores"),
		scenario.Post("/scores/batch", `[{"member":"a","score":1}]`).ExpectInvalidField("scores"),
		scenario.Post("/scores/batch", `{"scores":null}`).ExpectInvalidField("scores"),
		scenario.Post("/scores/batch", `{"scores":[{"member":"a","score":1}],"scores":[]}`).ExpectInvalidField("scores"),
		scenario.Post("/scores/batch", `{"scores":[{"member":"a","score":1}],"atomic":true}`).ExpectInvalidField("atomic"),
		scenario.Post("/entries/among", `{"members":["a",7]}`).ExpectInvalidField("members"),
		scenario.Post("/entries/among", `{"friends":[]}`).ExpectInvalidField("friends"),
		scenario.PutSpec(`{"op":"add","op":"set"}`).ExpectInvalidField("op"),
		scenario.PutSpec(`{"decimals":"2"}`).ExpectInvalidField("decimals"),
		scenario.NewStep(http.MethodPatch, "/members/a", `{}`).ExpectInvalidField("data"),
		scenario.NewStep(http.MethodPut, "/v1/members/a", `"Ada"`).ExpectInvalidField("profile"),
		scenario.Get("/nothing").ExpectError(404, "not_found"),
		scenario.Get("/entries").ExpectEntries(),
		scenario.Post("/scores", "\uFEFF"+`{"member":"a","score":1}`).WithHeader("Content-Type", "application/x-www-form-urlencoded"),
	)...)
}
