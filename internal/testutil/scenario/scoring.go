package scenario

import (
	"net/http"
)

// scoringScenarios cover the effect of submissions and edits on entries.
var scoringScenarios = []Scenario{
	{"adjacent scores beyond float64 precision", []Step{
		PutSpec(`{}`),
		Submit("A", "9007199254740992"),
		Submit("B", "9007199254740993"),
		Get("/entries").ExpectEntries("1 B 9007199254740993", "2 A 9007199254740992"),
	}},
	{"a sum at the int64 limit", []Step{
		PutSpec(`{"op":"add"}`),
		Submit("A", "123456789012345"),
		Submit("A", "1").ExpectJSON(`{"entry":{"score":123456789012346},"previous":{"score":123456789012345}}`),
		Submit("B", "9223372036854775807"),
		Submit("B", "1").ExpectError(422, "overflow"),
		Get("/entries").ExpectEntries("1 B 9223372036854775807", "2 A 123456789012346"),
	}},
	{"decimals without rounding", []Step{
		PutSpec(`{"op":"add","decimals":2}`),
		Submit("A", "0.1"),
		Submit("A", `"0.2"`),
		Submit("B", "0.3"),
		Submit("B", "0.005").ExpectError(422, "invalid"),
		Get("/entries").ExpectEntries("1 A 0.3", "2 B 0.3"),
	}},
	{"negative first scores", []Step{
		PutSpec(`{}`),
		Submit("A", "-5"),
		Submit("B", "0"),
		Submit("C", "-1"),
		Submit("A", "-7").ExpectJSON(`{"status":"unchanged"}`),
		Get("/entries").ExpectEntries("1 B 0", "2 C -1", "3 A -5"),
	}},
	{"missing or non-numeric scores", []Step{
		PutSpec(`{"op":"set","order":"asc"}`),
		Submit("A", "40"),
		Post("/scores", `{"member":"A","data":{"x":1}}`).ExpectError(422, "invalid"),
		Submit("B", "null").ExpectError(422, "invalid"),
		Submit("B", `"NaN"`).ExpectError(422, "invalid"),
		Submit("B", `""`).ExpectError(422, "invalid"),
		Post("/scores", `{"member":"B",`).ExpectError(400, "malformed"),
		Get("/entries").ExpectEntries("1 A 40"),
	}},
	{"an equal or worse score is unchanged", []Step{
		PutSpec(`{}`),
		Submit("A", "100"),
		Submit("B", "100"),
		Submit("A", "100").ExpectJSON(`{"status":"unchanged","entry":{"rank":1}}`),
		Submit("A", "60").ExpectJSON(`{"status":"unchanged","entry":{"score":100}}`),
		Get("/entries").ExpectJSON(`{"total":2}`),
		Get("/entries").ExpectEntries("1 A 100", "2 B 100"),
	}},
	{"adding zero", []Step{
		PutSpec(`{"op":"add"}`),
		Submit("A", "50"),
		Submit("B", "50"),
		Submit("A", "0").ExpectJSON(`{"status":"unchanged"}`),
		Submit("C", "0").ExpectJSON(`{"status":"applied"}`),
		Get("/entries").ExpectEntries("1 A 50", "2 B 50", "3 C 0"),
	}},
	{"ties by arrival on an ascending board", []Step{
		PutSpec(`{"order":"asc"}`),
		SubmitBatch(`{"member":"M","score":22}`, `{"member":"Z","score":22}`, `{"member":"A","score":22}`),
		Get("/entries").ExpectEntries("1 M 22", "2 Z 22", "3 A 22"),
		Get("/entries?reverse=true").ExpectEntries("3 A 22", "2 Z 22", "1 M 22"),
	}},
	{"an out-of-order set is ignored", []Step{
		PutSpec(`{"op":"set"}`),
		Submit("A", "10", `"time":"2026-03-02T01:00:00Z"`),
		Submit("A", "10", `"time":"2026-03-02T03:00:00Z"`),
		Submit("A", "7", `"time":"2026-03-02T02:00:00Z"`).ExpectJSON(`{"status":"unchanged"}`),
		Get("/members/A").ExpectJSON(`{"score":10,"time":"2026-03-02T01:00:00Z"}`),
	}},
	{"editing data and removing an entry", []Step{
		PutSpec(`{}`),
		Submit("A", "30", `"data":{"car":"red"}`),
		Submit("B", "30", `"data":{"car":"blue"}`),
		NewStep(http.MethodPatch, "/members/A", `{"data":{"car":"green"}}`),
		Get("/entries").ExpectJSON(`{"entries":[{"member":"A","data":{"car":"green"}},{"member":"B"}]}`),
		Delete("/members/A").ExpectStatus(204),
		Submit("A", "30"),
		Get("/entries").ExpectJSON(`{"entries":[{"member":"B","data":{"car":"blue"}},{"member":"A","data":null}]}`),
	}},
	{"best compares all columns of one submission", []Step{
		PutSpec(`{"columns":[{"name":"laps"},{"name":"seconds","order":"asc"}]}`),
		Submit("A", `{"laps":100,"seconds":9}`),
		Submit("A", `{"laps":50,"seconds":1}`).ExpectJSON(`{"status":"unchanged"}`),
		Submit("B", `{"laps":100,"seconds":8}`),
		Get("/entries").ExpectJSON(`{"entries":[{"member":"B"},{"member":"A","score":100,"values":{"laps":100,"seconds":9}}]}`),
	}},
	{"a formula", []Step{
		PutSpec(`{"op":"set","decimals":1,"columns":[{"name":"combat"},{"name":"achievement"}],"formula":"combat*0.7 + achievement*0.3"}`),
		Submit("A", `{"combat":100,"achievement":1}`),
		Submit("B", `{"combat":60,"achievement":90}`),
		Get("/entries").ExpectEntries("1 A 70.3", "2 B 69"),
		Submit("B", `{"achievement":95}`),
		Get("/entries").ExpectEntries("1 B 70.5", "2 A 70.3"),
	}},
	{"a repeated submission id", []Step{
		PutSpec(`{"op":"add"}`),
		Submit("A", "100", `"id":"k1"`),
		Submit("A", "100", `"id":"k1"`).ExpectJSON(`{"status":"duplicate","entry":{"score":100}}`),
		Submit("A", "5", `"id":"k1"`).ExpectError(409, "id_reused"),
		Submit("B", "7", `"id":"k1"`),
		Get("/entries").ExpectEntries("1 A 100", "2 B 7"),
	}},
	{"a deleted and recreated board", []Step{
		PutSpec(`{}`),
		Submit("A", "100", `"id":"k1"`),
		Submit("B", "90"),
		PutSpec(`{"order":"asc"}`).ExpectError(409, "spec_conflict"),
		Delete("/v1/boards/$board"),
		Get("/entries").ExpectError(404, "board_not_found"),
		PutSpec(`{"order":"asc"}`),
		Submit("A", "5", `"id":"k1"`).ExpectJSON(`{"status":"applied"}`),
		Get("/entries").ExpectEntries("1 A 5"),
	}},
	{"an invalid item in a batch", []Step{
		PutSpec(`{"op":"add"}`),
		SubmitBatch(`{"member":"A","score":2}`, `{"member":"B","score":1.5}`, `{"member":"A","score":3}`).
			ExpectJSON(`{"results":[{"status":"applied"},{"status":"refused","code":"invalid"},{"status":"applied"}]}`),
		Get("/entries").ExpectEntries("1 A 5"),
	}},
}
