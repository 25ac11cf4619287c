package formula

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
)

// An integer has arbitrary precision, and allocates only when it does not fit int64.
type integer struct {
	small int64
	large *big.Int // nil if the value fits in small; never modified
}

var one, minusOne = integer{small: 1}, integer{small: -1}

func fromBig(x *big.Int) integer {
	if x.IsInt64() {
		return integer{small: x.Int64()}
	}
	return integer{large: x}
}

func (a integer) toBig() *big.Int {
	if a.large != nil {
		return a.large
	}
	return big.NewInt(a.small)
}

func powerOfTen(n int) integer {
	return fromBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil))
}

func bothSmall(a, b integer) bool { return a.large == nil && b.large == nil }

func (a integer) sign() int {
	if a.large != nil {
		return a.large.Sign()
	}
	return cmp.Compare(a.small, 0)
}

func (a integer) add(b integer) integer {
	if sum := a.small + b.small; bothSmall(a, b) && (sum > a.small) == (b.small > 0) {
		return integer{small: sum}
	}
	return fromBig(new(big.Int).Add(a.toBig(), b.toBig()))
}

func productIsSmall(a, b integer) bool {
	high, low := bits.Mul64(magnitude(a.small), magnitude(b.small))
	return bothSmall(a, b) && high == 0 && low <= math.MaxInt64
}

func (a integer) mul(b integer) integer {
	if productIsSmall(a, b) {
		return integer{small: a.small * b.small}
	}
	return fromBig(new(big.Int).Mul(a.toBig(), b.toBig()))
}

// quoRem divides by a positive b, rounding toward zero.
func (a integer) quoRem(b integer) (quotient, remainder integer) {
	if bothSmall(a, b) {
		return integer{small: a.small / b.small}, integer{small: a.small % b.small}
	}
	q, r := new(big.Int).QuoRem(a.toBig(), b.toBig(), new(big.Int))
	return fromBig(q), fromBig(r)
}

// reduceRatio returns two integers with the ratio a:b, in lowest terms if that is cheap to compute. b must be
// positive.
func reduceRatio(a, b integer) (integer, integer) {
	if a == b {
		return one, one
	}
	if !bothSmall(a, b) || a == one || b == one {
		return a, b
	}
	divisor, remainder := magnitude(a.small), uint64(b.small)
	for remainder != 0 {
		divisor, remainder = remainder, divisor%remainder
	}
	return integer{small: a.small / int64(divisor)}, integer{small: b.small / int64(divisor)}
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}
