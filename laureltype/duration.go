package laureltype

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/decimal"
)

// Duration is a duration in a spec. The syntax is that of time.ParseDuration plus d for days, such as
// "90m", "7d" or "1d12h". An empty Duration selects the field's default.
type Duration string

// Never is the Duration that disables a timeout or an expiry.
const Never Duration = "never"

// Forever is the parsed value of Never: the maximum time.Duration.
const Forever = time.Duration(math.MaxInt64)

const (
	day = 24 * time.Hour
	// maxDuration keeps sums of times and durations far from overflow.
	maxDuration = 36500 * day
	// zeroDuration is the canonical form of 0.
	zeroDuration Duration = "0s"
)

// Parse converts d to a time.Duration. For Never it returns the maximum time.Duration.
func (d Duration) Parse() (time.Duration, error) { return d.parseField("duration") }

// parseField is Parse with an error that names field.
func (d Duration) parseField(field string) (time.Duration, error) {
	if d == Never {
		return Forever, nil
	}
	length, ok := parseDuration(string(d))
	if !ok {
		return 0, Invalidf(field, "%.40q is not a duration of 0 to 36500d; use a value such as 30s, 90m, 24h or 7d", string(d))
	}
	return length, nil
}

// parseDuration reports false if text is malformed, negative or longer than maxDuration.
func parseDuration(text string) (time.Duration, bool) {
	var days time.Duration
	if dayCount, rest, found := strings.Cut(text, "d"); found {
		millidays, scale, err := decimal.Parse(dayCount)
		if err == nil {
			millidays, err = decimal.Rescale(millidays, scale, 3)
		}
		if err != nil || millidays < 0 || millidays > int64(maxDuration/day)*1000 {
			return 0, false
		}
		days, text = time.Duration(millidays)*(day/1000), "0s"+rest
	}
	length, err := time.ParseDuration(text)
	return days + length, err == nil && length >= 0 && length <= maxDuration-days
}

// formatDuration returns the canonical form of length, so that equivalent specs compare equal.
func formatDuration(length time.Duration) Duration {
	switch {
	case length == Forever:
		return Never
	case length > day && length%day == 0:
		return Duration(Int(int64(length/day)).String() + "d")
	}
	text := length.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return Duration(text)
}

// normalizeDuration validates *value, or defaultValue if it is empty, and stores the canonical form in it.
func normalizeDuration(field string, value *Duration, defaultValue Duration) error {
	length, err := cmp.Or(*value, defaultValue).parseField(field)
	*value = formatDuration(length)
	return err
}
