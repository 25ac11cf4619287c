package flags

import (
	"errors"
	"strings"
	"time"

	"github.com/laurel/laurel"
)

// Time is a flag value that accepts a time. A time without a UTC offset is resolved in a board's time zone.
type Time struct {
	text, layout string
	// parsed is in UTC if text has no offset.
	parsed time.Time
}

func (t *Time) String() string { return t.text }

func (t *Time) Type() string { return "time" }

func (t *Time) Set(text string) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if parsed, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*t = Time{text, layout, parsed}
			return nil
		}
	}
	return errors.New(`use a value like 2026-03-02T10:00:00Z, or in the board's time zone like "2026-03-02 10:00" or 2026-03-02`)
}

// Resolve returns the time in the calendar of spec, or the zero time if the flag was not set. A date resolves to
// the start of the board's day.
func (t *Time) Resolve(spec laurel.Spec) (time.Time, error) {
	if t.text == "" || strings.HasSuffix(t.layout, "Z07:00") {
		return t.parsed, nil
	}
	spec, err := laurel.Spec{Timezone: spec.Timezone, ResetAt: spec.ResetAt}.Complete()
	if err != nil {
		return time.Time{}, err
	}
	zone, err := time.LoadLocation(spec.Timezone)
	wallClock := t.parsed
	if err == nil && t.layout == time.DateOnly {
		wallClock, err = time.Parse(time.DateOnly+"15:04", t.text+spec.ResetAt)
	}
	if err != nil {
		return time.Time{}, err
	}
	local := time.Date(wallClock.Year(), wallClock.Month(), wallClock.Day(), wallClock.Hour(), wallClock.Minute(), wallClock.Second(), wallClock.Nanosecond(), zone)
	// For a time inside a daylight saving gap, time.Date may return an instant before the transition.
	if _, offset := local.Zone(); local.Add(time.Duration(offset) * time.Second).Before(wallClock) {
		_, local = local.ZoneBounds()
	}
	return local, nil
}

// boundValue is a Time for --opens and --closes. An empty value or "never" clears it.
type boundValue struct{ Time }

func (b *boundValue) Set(text string) error {
	if text == "" || text == string(laurel.Never) {
		*b = boundValue{}
		return nil
	}
	return b.Time.Set(text)
}
