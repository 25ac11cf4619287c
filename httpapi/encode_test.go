package httpapi

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// fillRandomly sets every field of value by reflection, so that a field that an encoder omits causes a mismatch.
func fillRandomly(t *testing.T, random *rand.Rand, value reflect.Value) {
	setOneOf := func(choices ...any) {
		value.Set(reflect.ValueOf(choices[random.IntN(len(choices))]).Convert(value.Type()))
	}
	switch value.Interface().(type) {
	case laurel.Number:
		setOneOf(laurel.Number{}, laurel.Decimal(random.Int64()-random.Int64(), random.IntN(10)))
		return
	case time.Time:
		setOneOf(
			time.Time{}, time.Unix(random.Int64N(4e9), 0).UTC(), time.UnixMicro(random.Int64N(4e15)).UTC(), time.UnixMilli(random.Int64N(25e13)-1e13).UTC(),
			time.Unix(0, random.Int64()).UTC(), time.Unix(random.Int64N(4e9), 0).In(time.FixedZone("", 3600)),
		)
		return
	case jsontext.Value:
		setOneOf([]byte(nil), []byte(`{}`), []byte("{\"a\":\"<b>&\u2028\\\"\",\"n\":[1.50,null]}"))
		return
	}
	switch value.Kind() {
	case reflect.String:
		setOneOf("", "ada", `"q" \ /`, "<script>&", "名🦊é", "a\u2028b€", "\n\x7f")
	case reflect.Int:
		setOneOf(0, random.Int())
	case reflect.Bool:
		setOneOf(false, true)
	case reflect.Float64:
		setOneOf(0.0, 100.0, 100*random.Float64(), 100.0/(1<<30))
	case reflect.Pointer:
		if random.IntN(3) > 0 {
			value.Set(reflect.New(value.Type().Elem()))
			fillRandomly(t, random, value.Elem())
		}
	case reflect.Slice:
		length := random.IntN(3)
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			fillRandomly(t, random, value.Index(i))
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			fillRandomly(t, random, field)
		}
	default:
		t.Fatalf("fillRandomly does not support %s", value.Type())
	}
}

// requireMatchesMarshal compares appendValue with json.Marshal on random values. If normalizeValue is not nil,
// it first establishes the invariants that the library guarantees.
func requireMatchesMarshal[T any](t *testing.T, appendValue func([]byte, *T) []byte, normalizeValue func(*T)) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		value := new(T)
		fillRandomly(t, random, reflect.ValueOf(value).Elem())
		if normalizeValue != nil {
			normalizeValue(value)
		}
		expected, err := json.Marshal(value, responseOptions)
		require.NoError(t, err)
		require.Equal(t, "x"+string(expected), string(appendValue([]byte("x"), value)), "%T", value)
	}
}

func TestEncoders_MatchMarshal(t *testing.T) {
	requireMatchesMarshal(t, appendEntry, nil)
	requireMatchesMarshal(t, appendPage, nil)
	requireMatchesMarshal(t, appendStanding, nil)
	requireMatchesMarshal(t, appendFriend, nil)
	requireMatchesMarshal(t, appendResult, func(result *laurel.Result) {
		if result.Entry.Member == "" { // only the zero Entry has no member
			result.Entry = laurel.Entry{}
		}
	})
}
