package formula

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// formulaGenerator generates random formulas, and computes their exact values with big.Rat.
type formulaGenerator struct {
	*rand.Rand
	columns []Column
	values  []int64
}

func (g formulaGenerator) randomNumber() int64 {
	if g.IntN(8) == 0 {
		return []int64{0, 1, -1, 5, math.MaxInt64, math.MinInt64, 1 << 62, 3037000500}[g.IntN(8)]
	}
	return int64(g.Uint64()) >> g.IntN(64)
}

func (g formulaGenerator) randomFormula(depth int) (string, *big.Rat) {
	if depth == 0 {
		if i := g.IntN(len(g.columns) + 1); i < len(g.columns) {
			return g.columns[i].Name, big.NewRat(g.values[i], int64(math.Pow10(g.columns[i].Decimals)))
		}
		decimals := g.IntN(4)
		value := big.NewRat(g.randomNumber(), int64(math.Pow10(decimals)))
		return value.FloatString(decimals), value
	}
	left, x := g.randomFormula(depth - 1)
	right, y := g.randomFormula(g.IntN(depth))
	z := new(big.Rat)
	switch g.IntN(8) {
	case 0:
		return "(" + left + "+" + right + ")", z.Add(x, y)
	case 1:
		return "(" + left + "-" + right + ")", z.Sub(x, y)
	case 2:
		return "(" + left + "*" + right + ")", z.Mul(x, y)
	case 3:
		if y.Sign() != 0 {
			z.Quo(x, y)
		}
		return "(" + left + "/" + right + ")", z
	case 4:
		return "min(" + left + "," + right + ")", slices.MinFunc([]*big.Rat{x, y}, (*big.Rat).Cmp)
	case 5:
		return "max(" + left + "," + right + ")", slices.MaxFunc([]*big.Rat{x, y}, (*big.Rat).Cmp)
	case 6:
		return "round(" + left + ")", z.SetInt(roundRat(x))
	default:
		return "-" + left, z.Neg(x)
	}
}

// roundRat relies on FloatString, which rounds halves away from zero.
func roundRat(x *big.Rat) *big.Int {
	n, _ := new(big.Int).SetString(x.FloatString(0), 10)
	return n
}

func TestEval_MatchesBigRat(t *testing.T) {
	for seed := range uint64(10_000) {
		g := formulaGenerator{Rand: rand.New(rand.NewPCG(seed, 1))}
		for _, name := range []string{"a", "go", "max"} {
			g.columns = append(g.columns, Column{name, g.IntN(2) * g.IntN(10)})
			g.values = append(g.values, g.randomNumber())
		}
		src, exact := g.randomFormula(g.IntN(5))
		decimals := g.IntN(10)
		if decimals == 0 {
			src = "round(" + src + ")"
		}
		expected := roundRat(exact.Mul(exact, big.NewRat(int64(math.Pow10(decimals)), 1)))
		actual, err := mustCompile(t, src, g.columns, decimals).Eval(g.values)
		description := fmt.Sprintf("seed %d: %s with columns %v, values %v and %d decimals", seed, src, g.columns, g.values, decimals)
		if expected.IsInt64() {
			require.NoError(t, err, description)
			require.Equal(t, expected.Int64(), actual, description)
		} else {
			require.ErrorIs(t, err, ErrOverflow, description)
		}
	}
}
