package jsonerror_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/jsonerror"
)

type requestItem struct {
	Name string `json:"name"`
}

type request struct {
	requestItem
	Count   int            `json:"count,omitempty"`
	Enabled bool           `json:"enabled"`
	Time    time.Time      `json:"time"`
	Items   []requestItem  `json:"items"`
	Data    jsontext.Value `json:"data,omitzero"`
	Ignored string         `json:"-"`
}

func TestDescribeUnmarshal_NamesFieldAndFix(t *testing.T) {
	for _, tc := range []struct {
		input, dottedField, indexedField, message string
		syntactic                                 bool
	}{
		{`[]`, "body", "body", "use an object", false},
		{`{"count":1.5}`, "count", "count", "use an integer", false},
		{`{"enabled":1}`, "enabled", "enabled", "use true or false", false},
		{`{"time":"tomorrow"}`, "time", "time", "use a time such as", false},
		{`{"items":{}}`, "items", "items", "use an array", false},
		{`{"items":[{},{"name":1}]}`, "items.1.name", "items[1].name", "use a string", false},
		{`{"NAME":""}`, "NAME", "NAME", "the fields are name, count, enabled, time, items, data", false},
		{`{"items":[{"x":1}]}`, "items.0.x", "items[0].x", "is an unknown field; the fields are name", false},
		{`{"count":1,"count":2}`, "count", "count", "is specified twice", true},
		{`{"name":"\ud800"}`, "name", "name", "encode it as UTF-8", true},
	} {
		t.Run(tc.input, func(t *testing.T) {
			actual := jsonerror.DescribeUnmarshal(json.Unmarshal([]byte(tc.input), new(request), json.RejectUnknownMembers(true)))
			require.Equal(t, tc.dottedField, actual.DottedField("body"))
			require.Equal(t, tc.indexedField, actual.IndexedField("body"))
			require.Contains(t, actual.Message, tc.message)
			require.Equal(t, tc.syntactic, actual.Syntactic)
		})
	}
}

func TestDescribeMarshal_NamesField(t *testing.T) {
	for expected, value := range map[string]any{
		"body":         "\xff",
		"items.0.name": request{Items: []requestItem{{Name: "\xff"}}},
		"data":         request{Data: jsontext.Value("{")},
	} {
		_, err := json.Marshal(value)
		actual := jsonerror.DescribeMarshal(err)
		require.Equal(t, expected, actual.DottedField("body"))
		require.Contains(t, actual.Message, "cannot be encoded")
	}
}

func TestValidateSyntax_ChecksOnlyGrammar(t *testing.T) {
	require.NoError(t, jsonerror.ValidateSyntax([]byte("{\"a\":1,\"a\":\"\xff\"}")))
	require.EqualError(t, jsonerror.ValidateSyntax(nil), "it is empty")
	require.ErrorContains(t, jsonerror.ValidateSyntax([]byte(`{"a":x}`)), "at byte 5")
}
