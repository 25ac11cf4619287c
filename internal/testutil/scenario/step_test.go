package scenario

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckResponse_DetectsMismatches(t *testing.T) {
	body := []byte(`{"entries":[{"rank":1,"member":"A","score":9007199254740993}],"next":"x"}`)
	get := Get("/entries")
	require.NoError(t, get.ExpectEntries("1 A 9007199254740993").ExpectJSON(`{"prev":null}`).checkResponse(200, body))
	for i, step := range []Step{
		get.ExpectEntries(), get.ExpectEntries("1 A 9007199254740992"), get.ExpectEntries("2 A 9007199254740993"),
		get.ExpectEntries("1 B 9007199254740993"), get.ExpectJSON(`{"next":null}`), get.ExpectJSON(`{"skipped":[]}`),
		get.ExpectJSON(`{`), get.ExpectStatus(201), get.ExpectInvalidField("limit"),
	} {
		require.Error(t, step.checkResponse(200, body), "step %d", i)
	}
	require.Error(t, get.checkResponse(404, body), "404 is not a 2xx status")
}
