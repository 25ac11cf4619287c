package laureltype

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"strconv"

	"github.com/laurel/laurel/internal/decimal"
)

// MaxDecimals is the maximum number of decimal places of a board or a column.
const MaxDecimals = 9

// Number is an exact decimal number. Equal numbers compare equal with ==. The zero value is not 0: it
// means that the number is missing.
type Number struct {
	units   int64
	scale   uint8
	present bool
}

// Int returns n as a Number.
func Int(n int64) Number { return Number{units: n, present: true} }

// Decimal returns units x 10^-decimals: Decimal(1999, 2) is 19.99. It panics unless decimals is 0-18.
func Decimal(units int64, decimals int) Number {
	if decimals < 0 || decimals > decimal.MaxScale {
		panic("laurel.Decimal: decimals must be 0-18")
	}
	units, decimals = decimal.Reduce(units, decimals)
	return Number{units: units, scale: uint8(decimals), present: true}
}

// ParseNumber parses decimal text such as 120, -0.5 or 1.5e3.
func ParseNumber(text string) (Number, error) {
	units, scale, err := decimal.Parse(text)
	switch {
	case err == nil:
		return Number{units: units, scale: uint8(scale), present: true}, nil
	case errors.Is(err, decimal.ErrSyntax):
		return Number{}, ErrInvalid.Errorf("%.40q is not a number; use a value such as 120 or -3.5", text)
	case errors.Is(err, decimal.ErrDecimals) || scale > MaxDecimals:
		return Number{}, ErrInvalid.Errorf("%.40s has too many decimals; round it to the board's decimals, which are at most %d", text, MaxDecimals)
	}
	return Number{}, ErrOverflow.Errorf("%.40s overflows a 64-bit integer; use a larger unit", text)
}

// IsZero reports whether the number is missing.
func (n Number) IsZero() bool { return !n.present }

// Decimals returns the number of decimal places needed to represent n exactly.
func (n Number) Decimals() int { return int(n.scale) }

// Units returns n as a multiple of 10^-decimals. The second result is false if n is missing, or if the
// conversion is inexact or overflows.
func (n Number) Units(decimals int) (int64, bool) {
	if !n.present || decimals < 0 || decimals > decimal.MaxScale {
		return 0, false
	}
	units, err := decimal.Rescale(n.units, int(n.scale), decimals)
	return units, err == nil
}

// ToUnits is like Units, but returns an error that names field and the reason why n cannot be converted.
func (n Number) ToUnits(field string, decimals int) (int64, error) {
	units, ok := n.Units(decimals)
	switch {
	case ok:
		return units, nil
	case !n.present:
		return 0, Invalidf(field, "is missing; specify a number")
	case int(n.scale) > decimals:
		return 0, Invalidf(field, "%s has more decimals than the board's %d; round it, or use a board with more decimals", n, decimals)
	}
	return 0, ErrOverflow.FieldErrorf(field, "%s is out of range; the maximum with %d decimals is %s", n, decimals, Decimal(math.MaxInt64, decimals))
}

// Int64 returns the integer part of n.
func (n Number) Int64() int64 { return n.units / int64(math.Pow10(int(n.scale))) }

// Float64 returns the nearest float64, which is inexact beyond 15 significant digits.
func (n Number) Float64() float64 {
	nearest, _ := strconv.ParseFloat(n.String(), 64)
	return nearest
}

// Compare returns -1, 0 or 1 if n is less than, equal to or greater than other. A missing number
// compares as 0.
func (n Number) Compare(other Number) int {
	scale := int(max(n.scale, other.scale))
	// An operand that overflows at the common scale has the larger magnitude, so its sign decides.
	left, err := decimal.Rescale(n.units, int(n.scale), scale)
	if err != nil {
		return cmp.Compare(n.units, 0)
	}
	right, err := decimal.Rescale(other.units, int(other.scale), scale)
	if err != nil {
		return cmp.Compare(0, other.units)
	}
	return cmp.Compare(left, right)
}

// String formats n without loss of precision. It returns "" for a missing number.
func (n Number) String() string {
	if !n.present {
		return ""
	}
	return string(n.AppendJSON(make([]byte, 0, 24)))
}

// AppendJSON appends n to dst as a JSON number without loss of precision, or as null if it is missing.
func (n Number) AppendJSON(dst []byte) []byte {
	if !n.present {
		return append(dst, "null"...)
	}
	return decimal.Append(dst, n.units, int(n.scale))
}

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return n.AppendJSON(nil), nil }

// UnmarshalJSON implements json.Unmarshaler. It accepts a number, a string that contains one, or null.
func (n *Number) UnmarshalJSON(data []byte) (err error) {
	if string(data) == "null" {
		*n = Number{}
		return nil
	}
	if len(data) == 0 || data[0] != '"' {
		*n, err = ParseNumber(string(data))
		return err
	}
	var text string
	if err := json.Unmarshal(data, &text, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	*n, err = ParseNumber(text)
	return err
}
