package formula

// A fraction is an exact rational number. Its denominator is positive; it need not be
// in lowest terms.
type fraction struct{ num, den integer }

func (a fraction) neg() fraction { return fraction{a.num.mul(minusOne), a.den} }

func (a fraction) add(b fraction) fraction {
	if a.den == b.den {
		return fraction{a.num.add(b.num), a.den}
	}
	x, y := reduceRatio(a.den, b.den)
	return fraction{a.num.mul(y).add(b.num.mul(x)), a.den.mul(y)}
}

func (a fraction) sub(b fraction) fraction { return a.add(b.neg()) }

func (a fraction) mul(b fraction) fraction {
	if productIsSmall(a.num, b.num) && productIsSmall(a.den, b.den) {
		return fraction{integer{small: a.num.small * b.num.small}, integer{small: a.den.small * b.den.small}}
	}
	// Reducing is slow, but often avoids an allocation.
	a.num, b.den = reduceRatio(a.num, b.den)
	b.num, a.den = reduceRatio(b.num, a.den)
	return fraction{a.num.mul(b.num), a.den.mul(b.den)}
}

// div returns 0 when b is 0.
func (a fraction) div(b fraction) fraction {
	switch b.num.sign() {
	case 0:
		return fraction{den: one}
	case -1:
		a, b = a.neg(), b.neg()
	}
	return a.mul(fraction{b.den, b.num})
}

func (a fraction) min(b fraction) fraction {
	if a.sub(b).num.sign() < 0 {
		return a
	}
	return b
}

func (a fraction) max(b fraction) fraction { return a.neg().min(b.neg()).neg() }

// round returns the nearest integer, rounding half away from zero.
func (a fraction) round() integer {
	if a.den == one {
		return a.num
	}
	integerPart, remainder := a.num.quoRem(a.den)
	carry, _ := remainder.add(remainder).quoRem(a.den)
	return integerPart.add(carry)
}
