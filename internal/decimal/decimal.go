// Package decimal parses, formats and rescales exact fixed-point numbers. A number is an int64 count of units
// of 10^-scale.
package decimal

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// MaxScale is the maximum number of decimal places.
const MaxScale = 18

var (
	// ErrSyntax means that the text is not a number.
	ErrSyntax = errors.New("not a number")
	// ErrDecimals means that the number has more decimal places than the scale allows.
	ErrDecimals = errors.New("too many decimals")
	// ErrRange means that the count of units does not fit an int64.
	ErrRange = errors.New("out of range")
)

var powersOfTen = func() (p [MaxScale + 1]int64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1] * 10
	}
	return p
}()

// Parse parses text such as 12, -0.50 or 1.5e3, and returns it at the smallest scale that represents it
// exactly.
func Parse(text string) (units int64, scale int, err error) {
	negative := strings.HasPrefix(text, "-")
	if negative || strings.HasPrefix(text, "+") {
		text = text[1:]
	}
	integerPart, text := cutLeadingDigits(text)
	var fraction string
	if strings.HasPrefix(text, ".") {
		fraction, text = cutLeadingDigits(text[1:])
	}
	if integerPart == "" && fraction == "" {
		return 0, 0, ErrSyntax
	}
	if text != "" {
		// ParseInt clamps an exponent that exceeds 32 bits, and the clamped value is still out of range.
		exponent, err := strconv.ParseInt(text[1:], 10, 32)
		if text[0]|0x20 != 'e' || errors.Is(err, strconv.ErrSyntax) {
			return 0, 0, ErrSyntax
		}
		scale = -int(exponent)
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		significant := strings.TrimRight(integerPart, "0")
		scale -= len(integerPart) - len(significant)
		if integerPart = significant; integerPart == "" {
			return 0, 0, nil
		}
	}
	if scale += len(fraction); scale > MaxScale {
		return 0, 0, ErrDecimals
	}
	units, ok := parseDigits(negative, integerPart, fraction)
	if !ok || scale < -MaxScale {
		return 0, max(scale, 0), ErrRange
	}
	if scale < 0 {
		units, err = Rescale(units, 0, -scale)
		return units, 0, err
	}
	return units, scale, nil
}

func cutLeadingDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return text[:n], text[n:]
}

// parseDigits parses the concatenation of digitRuns, and returns false if it overflows an int64.
func parseDigits(negative bool, digitRuns ...string) (int64, bool) {
	var magnitude uint64
	for _, digits := range digitRuns {
		for i := range len(digits) {
			if magnitude > math.MaxInt64/10 {
				return 0, false
			}
			magnitude = magnitude*10 + uint64(digits[i]-'0')
		}
	}
	if negative {
		return -int64(magnitude), magnitude <= -math.MinInt64
	}
	return int64(magnitude), magnitude <= math.MaxInt64
}

// Reduce returns the same number at the smallest scale that represents it exactly.
func Reduce(units int64, scale int) (int64, int) {
	for scale > 0 && units%10 == 0 {
		units, scale = units/10, scale-1
	}
	return units, scale
}

// Rescale converts units from scale from to scale to. It returns ErrDecimals if precision would be lost, and
// ErrRange on overflow.
func Rescale(units int64, from, to int) (int64, error) {
	switch {
	case from == to:
		return units, nil
	case from > to:
		if units%powersOfTen[from-to] != 0 {
			return 0, ErrDecimals
		}
		return units / powersOfTen[from-to], nil
	}
	factor := powersOfTen[to-from]
	if units > math.MaxInt64/factor || units < math.MinInt64/factor {
		return 0, ErrRange
	}
	return units * factor, nil
}

// Round is Rescale, but rounds half away from zero instead of returning ErrDecimals.
func Round(units int64, from, to int) (int64, error) {
	if from <= to {
		return Rescale(units, from, to)
	}
	divisor := powersOfTen[from-to]
	return units/divisor + 2*(units%divisor)/divisor, nil
}

// Add returns a + b, and false if that overflows.
func Add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// Append appends the number to dst with exactly scale decimal places.
func Append(dst []byte, units int64, scale int) []byte {
	if scale == 0 {
		return strconv.AppendInt(dst, units, 10)
	}
	magnitude := uint64(units)
	if units < 0 {
		dst, magnitude = append(dst, '-'), -magnitude
	}
	one := uint64(powersOfTen[scale])
	dst = strconv.AppendUint(dst, magnitude/one, 10)
	// Adding the value of one pads the fraction with zeros. The leading 1 is then overwritten by the decimal
	// point.
	point := len(dst)
	dst = strconv.AppendUint(dst, one+magnitude%one, 10)
	dst[point] = '.'
	return dst
}
