package laureltype

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/laurel/laurel/internal/period"
)

// ValidateText returns ErrInvalid for field unless text is 1 to maxBytes bytes of UTF-8 without control
// characters.
func ValidateText(field, text string, maxBytes int) error {
	switch {
	case text == "":
		return Invalidf(field, "is empty; use 1-%d bytes of text", maxBytes)
	case len(text) > maxBytes:
		return Invalidf(field, "has %d bytes; use at most %d", len(text), maxBytes)
	case !utf8.ValidString(text):
		return Invalidf(field, "%.40q is not UTF-8; encode it as UTF-8", text)
	}
	for _, r := range text {
		if unicode.IsControl(r) {
			return Invalidf(field, "%.40q contains the control character %U; remove it", text, r)
		}
	}
	return nil
}

var minTime, maxTime = time.UnixMicro(period.MinTime), time.UnixMicro(period.MaxTime)

// ValidateTime returns ErrInvalid for field if t is outside the range that calendars support. The zero
// time means "unset" and is valid.
func ValidateTime(field string, t time.Time) error {
	if !t.IsZero() && (t.Before(minTime) || t.After(maxTime)) {
		return Invalidf(field, "the year %d is out of range; use %d-%d", t.Year(), minTime.UTC().Year(), maxTime.UTC().Year())
	}
	return nil
}

// NormalizeChoice sets an empty *value to choices[0], and returns ErrInvalid for field unless *value is
// one of choices.
func NormalizeChoice[T ~string](field string, value *T, choices ...T) error {
	if *value = cmp.Or(*value, choices[0]); slices.Contains(choices, *value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	slices.Sort(names)
	return Invalidf(field, "%.40q is not one of %s", string(*value), strings.Join(slices.Compact(names), ", "))
}
