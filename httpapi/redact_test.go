package httpapi

import (
	"encoding/json/jsontext"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/laurel/laurel"
)

func TestFilterPublicFields_MatchesFilteringBeforeEncoding(t *testing.T) {
	stringGenerator := rapid.SampledFrom([]string{"car", "ip", "data", "profile", `"data":{`, `x"data`, `\`, "<é>", "}", ""})
	valueGenerator := rapid.OneOf(stringGenerator.AsAny(), rapid.Int().AsAny(), rapid.MapOf(stringGenerator, rapid.MapOf(stringGenerator, stringGenerator)).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		publicFields := rapid.SliceOf(stringGenerator).Draw(t, "publicFields")
		drawObject := func() (full, filtered jsontext.Value) {
			object := rapid.MapOf(stringGenerator, valueGenerator).Draw(t, "object")
			full = appendMarshaled(nil, object)
			if maps.DeleteFunc(object, func(name string, _ any) bool { return !slices.Contains(publicFields, name) }); len(object) > 0 {
				filtered = appendMarshaled(nil, object)
			}
			return full, filtered
		}
		var fullPage, filteredPage laurel.Page
		for range rapid.IntRange(1, 3).Draw(t, "entryCount") {
			fullEntry := laurel.Entry{Member: stringGenerator.Draw(t, "member"), Values: laurel.Values{{Name: "data", Number: laurel.Int(1)}}}
			filteredEntry := fullEntry
			fullEntry.Data, filteredEntry.Data = drawObject()
			fullEntry.Profile, filteredEntry.Profile = drawObject()
			fullPage.Entries, fullPage.Me = append(fullPage.Entries, fullEntry), &fullEntry
			filteredPage.Entries, filteredPage.Me = append(filteredPage.Entries, filteredEntry), &filteredEntry
		}
		actual, err := filterPublicFields(appendPage(nil, &fullPage), publicFields, true)
		require.NoError(t, err)
		require.Equal(t, string(appendPage(nil, &filteredPage)), string(actual))
	})
}

func TestFilterPublicFields_HandlesEdgeCases(t *testing.T) {
	publicFields := []string{"car"}
	for input, expected := range map[string]string{
		`{"rank":1,"data":{"ip":1,"c\u0061r":2,"ip":3,"car":"\ud800"}}`: `{"rank":1,"data":{"c\u0061r":2,"car":"\ud800"}}`,
		`data: {"data":{"ip":1}}`: `data: {"data":{}}`,
	} {
		actual, err := filterPublicFields([]byte(input), publicFields, true)
		require.NoError(t, err, input)
		require.Equal(t, expected, string(actual))
	}
	actual, err := filterPublicFields([]byte(`{"data":{"ip":"truncat`), publicFields, true)
	require.Error(t, err)
	require.Empty(t, actual)
}
