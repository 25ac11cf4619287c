package laureltype_test

import (
	"encoding/json/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/laureltype"
)

func TestInvalidSpec_ErrorNamesField(t *testing.T) {
	for text, field := range map[string]string{
		`{"period":"day"}`:                                                 "period",
		`{"OP":"add"}`:                                                     "OP",
		`{"columns":[{"name":"a","x":1}]}`:                                 "columns[0].x",
		`{"guards":{"max":"lots"}}`:                                        "guards.max",
		`{"guards":{"max":1.5}}`:                                           "guards.max",
		`{"guards":{"window":"never"}}`:                                    "guards.window",
		`{"guards":{"column":"a"}}`:                                        "guards.column",
		`{"guards":{"signed":true,"secret":"short"}}`:                      "guards.secret",
		`{"tiers":[{"name":"a","top":1,"score":1}]}`:                       "tiers[0]",
		`{"tiers":[{"name":"a","top_percent":101}]}`:                       "tiers[0].top_percent",
		`{"periods":["day","week"],"league":{"divisions":["a"],"size":3}}`: "league",
		`{"periods":["week"],"league":{"divisions":["a"]}}`:                "league.size",
		`{"op":"max"}`:                                                     "op",
		`{"op":1}`:                                                         "op",
		`[]`:                                                               "spec",
		`{"decimals":10}`:                                                  "decimals",
		`{"decimals":1.5}`:                                                 "decimals",
		`{"timezone":"Local"}`:                                             "timezone",
		`{"reset_at":"25:00"}`:                                             "reset_at",
		`{"opens":"tomorrow"}`:                                             "opens",
		`{"formula":"a"}`:                                                  "formula",
		`{"shards":257}`:                                                   "shards",

		`{"periods":["day","day"]}`:                      "periods",
		`{"periods":["every14d"]}`:                       "opens",
		`{"close_after":"1 week"}`:                       "close_after",
		`{"remember_ids":"0s"}`:                          "remember_ids",
		`{"ranks":"dense","shards":2}`:                   "shards",
		`{"columns":[{"name":"a"},{"name":"a"}]}`:        "columns[1].name",
		`{"columns":[{"name":"a","op":"add"}]}`:          "columns[0].op",
		`{"columns":[{"name":"a"}],"formula":"a/2"}`:     "formula",
		`{"columns":[{"name":"a"}],"formula":"a+ghost"}`: "formula",

		`{"opens":"2026-03-02T00:00:00Z","closes":"2026-03-01T00:00:00Z"}`: "closes",
	} {
		t.Run(text, func(t *testing.T) {
			var spec laureltype.Spec
			err := json.Unmarshal([]byte(text), &spec)
			if err == nil {
				_, err = spec.Complete()
			}
			testutil.RequireFieldError(t, err, laureltype.ErrInvalid, field)
		})
	}
}

func TestCompileSpec_ConvertsBoundsToUnits(t *testing.T) {
	var spec laureltype.Spec
	require.NoError(t, json.Unmarshal([]byte(`{
		"decimals": 1, "columns": [{"name": "a"}, {"name": "b", "decimals": 2}], "formula": "a + b", "periods": ["day", "all"],
		"tiers": [{"name": "gold", "top": 3}, {"name": "silver", "top_percent": 50}, {"name": "bronze", "score": 2}],
		"guards": {"column": "b", "min": -1, "max": 1.5, "max_gain": 1, "window": "90s"}
	}`), &spec))
	spec = testutil.Must(spec.Complete())
	compiled := testutil.Must(laureltype.CompileSpec(&spec))
	require.NotNil(t, compiled.Formula)
	require.Len(t, compiled.Kinds, 2)
	require.Equal(t, 1, compiled.ScoreDecimals)
	require.Equal(t, []laureltype.CompiledTier{
		{Name: "gold", Top: 3}, {Name: "silver", Share: laureltype.WholeShare / 2}, {Name: "bronze", Score: 20},
	}, compiled.Tiers)
	require.Equal(t, &laureltype.CompiledGuards{
		Guards: spec.Guards, NumberIndex: 2, Decimals: 2, Field: "values.b",
		MinUnits: -100, MaxUnits: 150, MaxGainUnits: 100, WindowLength: 90 * time.Second,
	}, compiled.Guards)
}
