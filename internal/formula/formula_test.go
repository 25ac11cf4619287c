package formula

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var testColumns = []Column{{"a", 0}, {"b", 0}, {"price", 2}, {"type", 0}, {"func", 0}, {"min", 0}, {"round", 0}, {"_", 0}}

// buildValues returns the values for testColumns: a, b, a price of 1.25, and 2 to 6 for the other columns.
func buildValues(a, b int64) []int64 { return []int64{a, b, 125, 2, 3, 4, 5, 6} }

func mustCompile(t testing.TB, src string, columns []Column, decimals int) *Formula {
	t.Helper()
	f, err := Compile(src, columns, decimals)
	require.NoError(t, err, "formula %q", src)
	return f
}

func TestEval_ReturnsExactResults(t *testing.T) {
	for _, tc := range []struct {
		src            string
		decimals       int
		a, b, expected int64
	}{
		{"a*0.7 + b*0.3", 1, 10, 5, 85},
		{"a / (a + b)", 3, 2, 1, 667},
		{"a / b", 1, 1, 4, 3},
		{"a / b", 1, 1, -4, -3},
		{"7 + a/b", 1, 1, 0, 70},
		{"a / 3 * 3", 9, 1, 0, 1e9},
		{"a - b - 1 + 2*3", 0, 10, 4, 11},
		{"a / b / 2", 1, 12, 3, 20},
		{"a--b", 0, 1, 2, 3},
		{"a\n+\tb\n", 0, 1, 2, 3},
		{"round(a / b)", 0, -5, 2, -3},
		{"round(price) + .5", 2, 0, 0, 150},
		{"price * a", 1, 1, 0, 13},
		{"010 + 09 + 2.00 + 0", 0, 0, 0, 21},
		{"min(a, b, 3) + max(a, b, 3)", 0, 9, 5, 12},
		{"type*func + min(min, round) + round(round) + _", 0, 0, 0, 21},
		{"round(a*a*a / (b*b))", 0, math.MaxInt64, math.MaxInt64, math.MaxInt64},
		{"-(-a)", 0, math.MinInt64, 0, math.MinInt64},
		{"a + 100000000000000000000 - 100000000000000000001", 0, 3, 0, 2},
	} {
		actual, err := mustCompile(t, tc.src, testColumns, tc.decimals).Eval(buildValues(tc.a, tc.b))
		assert.NoError(t, err, "%v", tc)
		assert.Equal(t, tc.expected, actual, "%v", tc)
	}
}

func TestEval_ReportsOverflow(t *testing.T) {
	for _, src := range []string{"a + 1", "b - 1", "-b", "a * 2", "round(a + 0.5)", "round(b / -1)"} {
		actual, err := mustCompile(t, src, testColumns, 0).Eval(buildValues(math.MaxInt64, math.MinInt64))
		assert.ErrorIs(t, err, ErrOverflow, "%q returned %d", src, actual)
	}
}

func TestCompile_RejectsInvalidFormulas(t *testing.T) {
	for expected, sources := range map[string][]string{
		"is empty":                    {"", " \n"},
		"ends unexpectedly":           {"a +", "(a", "min(a, b", "min(a,"},
		"unexpected":                  {"a % b", "a b", "a)", "()", "+a", "a ** b", "a, b", "a; b", "é", "\xff", "(min)(a, b)", "min(a, b,)"},
		`unexpected "/" after "/"`:    {"a // b"},
		`unexpected "/" after "*"`:    {"a /* b */"},
		"is not a number":             {"0x10", "1_000", "1e3", "1.", "1.2.3", ".", "2a"},
		"the columns are a, b, price": {"c", "A", "a.b", "max"},
		"is not a function":           {"sqrt(a)", "2(a)"},
		"two or more":                 {"min(a)", "max()"},
		"takes one value":             {"round()", "round(a, 2)"},
		"wrap it in round":            {"a / b", "a * 0.5", "-price", "max(a, b, price)", "round(a) / 2"},
		"shorten it":                  {strings.Repeat("a+", 512) + "a"},
	} {
		for _, src := range sources {
			_, err := Compile(src, testColumns, 0)
			assert.ErrorContains(t, err, expected, "formula %.20q", src)
		}
	}
	_, err := Compile("a", testColumns, 10)
	assert.Error(t, err, "10 decimals")
	_, err = Compile("a", []Column{{"a", -1}}, 1)
	assert.Error(t, err, "a column with -1 decimals")
}

func TestString_OmitsWhitespace(t *testing.T) {
	require.Equal(t, "min(a,b)*-2", mustCompile(t, " min( a ,b )\t* - 2\n", testColumns, 0).String())
}

var typicalFormulas = []struct {
	src                      string
	columnDecimals, decimals int
}{
	{"a*0.7 + b*0.3", 0, 1},
	{"a*0.7 + b*0.3", 9, 9},
	{"a / (a + b)", 0, 4},
	{"round(max(a, b) * 1.5)", 2, 0},
}

func TestEval_DoesNotAllocateForTypicalValues(t *testing.T) {
	for _, tc := range typicalFormulas {
		f := mustCompile(t, tc.src, []Column{{"a", tc.columnDecimals}, {"b", tc.columnDecimals}}, tc.decimals)
		var err error
		allocations := testing.AllocsPerRun(100, func() { _, err = f.Eval([]int64{1_234_567_890_123, 987_654_321}) })
		assert.NoError(t, err, "%v", tc)
		assert.Zero(t, allocations, "%v", tc)
	}
}

func BenchmarkEval(b *testing.B) {
	for _, tc := range typicalFormulas {
		f := mustCompile(b, tc.src, []Column{{"a", tc.columnDecimals}, {"b", tc.columnDecimals}}, tc.decimals)
		b.Run(f.String(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := f.Eval([]int64{1_234_567_890_123, 987_654_321}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzCompile(f *testing.F) {
	for _, src := range []string{"a*0.7 + b*0.3", "round(min(a, -b, price) / (type - 2))", "a /* b */", "(*a)(b,)"} {
		f.Add(src, int64(7), int64(math.MinInt64))
	}
	f.Fuzz(func(t *testing.T, src string, a, b int64) {
		first, err := Compile(src, testColumns, 2)
		if err != nil {
			return
		}
		expected, expectedErr := first.Eval(buildValues(a, b))
		actual, err := mustCompile(t, first.String(), testColumns, 2).Eval(buildValues(a, b))
		require.Equal(t, expected, actual, "%q and %q", src, first)
		require.ErrorIs(t, err, expectedErr, "%q and %q", src, first)
	})
}
