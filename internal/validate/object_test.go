package validate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// newObjectOfSize returns a compact JSON object of size bytes.
func newObjectOfSize(size int) string { return `{"a":"` + strings.Repeat("x", size-8) + `"}` }

func TestCompactObject_RemovesOnlyWhiteSpace(t *testing.T) {
	for input, expected := range map[string]string{
		" {\n\t\"b\" : [ 1.0E2, -0 ], \"a\" : \" \" } ": `{"b":[1.0E2,-0],"a":" "}`,
		`{"a": 1, "a": 2}`:                        `{"a":1,"a":2}`,
		`{"a": "\u0041\ud800<&>` + "\u2028\"}":    `{"a":"\u0041\ud800<&>` + "\u2028\"}",
		`{"a": ["[[\"[["]}`:                       `{"a":["[[\"[["]}`,
		newObjectOfSize(laureltype.MaxData) + " ": newObjectOfSize(laureltype.MaxData),
	} {
		object := []byte(input)
		actual, err := validate.CompactObject("data", object, 2)
		require.NoError(t, err)
		require.Equal(t, input, string(object), "the input must not be modified")
		clear(object)
		require.Equal(t, expected, string(actual))
	}
}

func TestCompactObject_ReturnsNilForEmptyOrNull(t *testing.T) {
	for _, input := range []string{"", "null", " null\n"} {
		require.Nil(t, testutil.Must(validate.CompactObject("data", []byte(input), 2)))
	}
}

func TestCompactObject_RejectsInvalidInput(t *testing.T) {
	for _, input := range []string{
		" ", "[1]", `"a"`, `{"a":`, "{}{}", "{\"a\":\"\xff\"}", `{"a":[[]]}`,
		newObjectOfSize(laureltype.MaxData + 1), "{}" + strings.Repeat(" ", 16*laureltype.MaxData),
	} {
		_, err := validate.CompactObject("data", []byte(input), 2)
		testutil.RequireFieldError(t, err, laureltype.ErrInvalid, "data")
	}
}
