package laureltype_test

import (
	"encoding/json/v2"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/laureltype"
)

func TestParseNumber_AcceptsOnlyExactDecimals(t *testing.T) {
	for text, expected := range map[string]string{
		"0": "0", "-0.0": "0", "+7": "7", "007": "7", "1.50": "1.5", ".5": "0.5", "-0.05": "-0.05", "1200": "1200",
		"1.5e3": "1500", "15E-1": "1.5", "100e-2": "1", "0e999999999999": "0", "1.000000000000000000000000": "1",
		"9223372036854775807": "9223372036854775807", "-9223372036854775808": "-9223372036854775808",
		"-9223372036.854775808": "-9223372036.854775808",
	} {
		require.Equal(t, expected, testutil.Must(laureltype.ParseNumber(text)).String())
	}
	for expected, texts := range map[*laureltype.Error][]string{
		laureltype.ErrInvalid: {"", "-", ".", "NaN", "Inf", "1,5", " 1", "1e", "1e1.5", "0x10", "1_000", "--1", "1e-19",
			"0.12345678901234567891", "１"},
		laureltype.ErrOverflow: {"9223372036854775808", "-9223372036854775809", "1e19", "1e999999999999", "92233720368547758.08"},
	} {
		for _, text := range texts {
			require.ErrorIs(t, testutil.ErrorOf(laureltype.ParseNumber(text)), expected, "text %q", text)
		}
	}
}

func TestNumber_ComparesAndConvertsExactly(t *testing.T) {
	require.Equal(t, laureltype.Int(5), laureltype.Decimal(500, 2))
	require.NotEqual(t, laureltype.Number{}, laureltype.Int(0))
	require.Equal(t, int64(-19), laureltype.Decimal(-1999, 2).Int64())
	require.Equal(t, -19.99, laureltype.Decimal(-1999, 2).Float64())
	require.Equal(t, 1, laureltype.Int(math.MaxInt64).Compare(laureltype.Decimal(1, 9)))
	require.Equal(t, 1, laureltype.Decimal(1, 9).Compare(laureltype.Int(math.MinInt64)))
	require.Equal(t, -1, laureltype.Decimal(15, 1).Compare(laureltype.Int(2)))

	var numbers []laureltype.Number
	require.NoError(t, json.Unmarshal([]byte(`[9007199254740993, "0.10", null]`), &numbers))
	require.Equal(t, `[9007199254740993,0.1,null]`, string(testutil.Must(json.Marshal(numbers))))
}
