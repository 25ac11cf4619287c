package decimal

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type fixedPoint struct {
	units int64
	scale int
}

func TestParse_ReturnsSmallestExactScale(t *testing.T) {
	for text, expected := range map[string]fixedPoint{
		"12": {12, 0}, "+12.": {12, 0}, "-0.50": {-5, 1}, ".25": {25, 2}, "1200": {1200, 0},
		"1.5e3": {1500, 0}, "1500E-3": {15, 1}, "-0.000": {0, 0}, "0e99999999999": {0, 0},
		"1e-18":                 {1, MaxScale},
		"9223372036854775807":   {math.MaxInt64, 0},
		"-9.223372036854775808": {math.MinInt64, MaxScale},
	} {
		units, scale, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, expected, fixedPoint{units, scale}, text)
	}
}

func TestParse_RejectsInvalidNumbers(t *testing.T) {
	for expected, texts := range map[error][]string{
		ErrSyntax:   {"", "-", ".", "--1", " 1", "1 ", "1,5", "1.2.3", "1e", "e3", "1e1.5", "0x10", "NaN"},
		ErrDecimals: {"1e-19", "0.0000000000000000001"},
		ErrRange:    {"9223372036854775808", "-9223372036854775809", "1e19", "10e18", "1e1000"},
	} {
		for _, text := range texts {
			_, _, err := Parse(text)
			assert.ErrorIs(t, err, expected, "text %q", text)
		}
	}
}

func TestAppend_WritesExactlyScaleDecimals(t *testing.T) {
	for expected, number := range map[string]fixedPoint{
		"-7": {-7, 0}, "0.00": {0, 2}, "-0.05": {-5, 2}, "12.500": {12500, 3},
		"-9.223372036854775808": {math.MinInt64, MaxScale},
	} {
		assert.Equal(t, "x="+expected, string(Append([]byte("x="), number.units, number.scale)))
	}
}

func TestReduce_RemovesOnlyFractionalZeros(t *testing.T) {
	for number, expected := range map[fixedPoint]fixedPoint{{1500, 3}: {15, 1}, {-1500, 1}: {-150, 0}, {0, 5}: {0, 0}} {
		units, scale := Reduce(number.units, number.scale)
		assert.Equal(t, expected, fixedPoint{units, scale})
	}
}

func TestRescale_IsExactOrFails(t *testing.T) {
	for _, tc := range []struct {
		units       int64
		from, to    int
		expected    int64
		expectedErr error
	}{
		{15, 1, 1, 15, nil},
		{-15, 1, 3, -1500, nil},
		{1500, 3, 1, 15, nil},
		{1501, 3, 1, 0, ErrDecimals},
		{math.MaxInt64/10 + 1, 0, 1, 0, ErrRange},
		{math.MinInt64/10 - 1, 0, 1, 0, ErrRange},
	} {
		actual, err := Rescale(tc.units, tc.from, tc.to)
		assert.ErrorIs(t, err, tc.expectedErr, "%v", tc)
		assert.Equal(t, tc.expected, actual, "%v", tc)
	}
}

func TestRound_RoundsHalfAwayFromZero(t *testing.T) {
	for units, expected := range map[int64]int64{149: 1, 150: 2, 250: 3, -149: -1, -150: -2, math.MaxInt64: math.MaxInt64 / 100} {
		actual, err := Round(units, 2, 0)
		require.NoError(t, err)
		assert.Equal(t, expected, actual, "%d hundredths", units)
	}
}

func TestAdd_ReportsOverflow(t *testing.T) {
	for operands, expected := range map[[2]int64]bool{
		{math.MaxInt64, 0}: true, {math.MaxInt64, math.MinInt64}: true, {math.MinInt64 + 1, -1}: true,
		{math.MaxInt64, 1}: false, {math.MinInt64, -1}: false, {math.MinInt64, math.MinInt64}: false,
	} {
		sum, ok := Add(operands[0], operands[1])
		assert.Equal(t, expected, ok, "%v", operands)
		if ok {
			assert.Equal(t, operands[0]+operands[1], sum)
		}
	}
}
