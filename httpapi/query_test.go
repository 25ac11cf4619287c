package httpapi

import (
	"testing"

	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestQuery_RejectsInvalidParameters(t *testing.T) {
	steps := []scenario.Step{scenario.PutSpec(`{"periods":["hour"],"timezone":"Asia/Tokyo"}`)}
	for query, expectedField := range map[string]string{
		"limt=5": "limt", "limit=0": "limit", "limit=1001": "limit", "limit=x": "limit", "limit=1&limit=1": "limit", "limit=1;offset=1": "limit",
		"offset=-1": "offset", "offset=99999999999999999999": "offset", "around=": "around", "cursor": "cursor", "cursor=x": "cursor", "me=": "me",
		"period=": "period", "period=week": "period", "reverse=yes": "reverse", "min=low": "min", "ago=-1": "ago", "scope=%zz": "scope",
		"scope=%ff": "scope", "at=today": "at", "at=0001-01-01T00:00:00Z": "at",
	} {
		steps = append(steps, scenario.Get("/entries?"+query).ExpectInvalidField(expectedField))
	}
	runSteps(t, append(steps,
		scenario.Get("/rank").ExpectInvalidField("score"),
		scenario.Get("/stats?buckets=0").ExpectInvalidField("buckets"),
		scenario.Get("/v1/boards?limit=1").ExpectInvalidField("limit"),
		scenario.Get("/entries?at=2026-03-02T15:30:00+09:00&scope=").ExpectJSON(`{"period":{"id":"2026-03-02T15+09:00"}}`),
		scenario.Get("/entries?period=2026-03-02T15+09:00").ExpectJSON(`{"period":{"start":"2026-03-02T06:00:00Z"}}`),
	)...)
}
