package laureltype_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/laureltype"
)

func TestValuesJSON_PreservesOrderAndEscapesHTML(t *testing.T) {
	var values laureltype.Values
	require.NoError(t, values.UnmarshalJSON([]byte(`{"z": 1.50, "<a>": "2"}`)))
	require.Equal(t, laureltype.Values{{Name: "z", Number: laureltype.Decimal(15, 1)}, {Name: "<a>", Number: laureltype.Int(2)}}, values)
	require.Equal(t, `{"z":1.5,"\u003ca\u003e":2}`, string(testutil.Must(values.MarshalJSON())))
	testutil.RequireFieldError(t, values.UnmarshalJSON([]byte(`[1]`)), laureltype.ErrInvalid, "values")
}
