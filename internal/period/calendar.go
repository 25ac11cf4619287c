// Package period divides time into a board's hours, days, weeks, months,
// quarters, years, rolling windows and seasons. Instants are Unix microseconds.
//
// A day begins the first time local clocks show its reset time or later, so a
// clock change makes a day longer or shorter but never splits it.
package period

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	second int64 = 1e6
	minute       = 60 * second
	hour         = 60 * minute
	day          = 24 * hour
)

// MinTime and MaxTime bound the supported instants, both included.
const (
	MinTime int64 = -30610224000 * second // 1000-01-01T00:00:00Z
	MaxTime int64 = 221845392000 * second // 9000-01-01T00:00:00Z
)

var errOutOfRange = errors.New("the period is out of range: use a year between 1000 and 9000")

// Period is the half-open time interval [Start, End).
type Period struct {
	Kind       Kind
	ID         string
	Start, End int64
}

var allTime = Period{ID: "all", Start: math.MinInt64, End: math.MaxInt64}

// Settings specifies when a calendar's days, weeks and seasons begin.
type Settings struct {
	Timezone  string    // an IANA name, such as "UTC"
	ResetAt   string    // the local time at which days begin, such as "00:00"
	WeekStart string    // a weekday in lower case, such as "monday"
	Opens     time.Time // seasons start from this date, or from 1970-01-01 if it is zero
}

// SettingError reports an invalid setting. Field is its name in a spec, and Problem includes the fix.
type SettingError struct{ Field, Problem string }

func (e *SettingError) Error() string { return e.Field + ": " + e.Problem }

// Calendar maps instants and ids to periods. It is immutable and safe for concurrent use.
type Calendar struct {
	zone     *zoneTable
	timezone string
	resetAt  int64
	// Dates are counted in days from 1970-01-01.
	weekOrigin, seasonOrigin int64
}

// New returns the calendar for s, or a *SettingError.
func New(s Settings) (*Calendar, error) {
	z, ok := loadZone(s.Timezone)
	if !ok {
		return nil, &SettingError{"timezone", fmt.Sprintf("%.64q is not a time zone: use an IANA name such as UTC or Asia/Tokyo", s.Timezone)}
	}
	reset, err := time.Parse("15:04", s.ResetAt)
	if err != nil || len(s.ResetAt) != len("15:04") {
		return nil, &SettingError{"reset_at", fmt.Sprintf("%.40q is not a time of day: use HH:MM, from 00:00 to 23:59", s.ResetAt)}
	}
	c := &Calendar{zone: z, timezone: s.Timezone, resetAt: int64(reset.Hour())*hour + int64(reset.Minute())*minute}
	for strings.ToLower(dateToTime(c.weekOrigin).Weekday().String()) != s.WeekStart {
		if c.weekOrigin++; c.weekOrigin == 7 {
			return nil, &SettingError{"week_start", fmt.Sprintf("%.40q is not a weekday: use its full name in lower case, such as monday or sunday", s.WeekStart)}
		}
	}
	if !s.Opens.IsZero() {
		c.seasonOrigin = c.dateAt(s.Opens.UnixMicro())
	}
	return c, nil
}

// PeriodAt returns the period of kind k that contains t, which must be in [MinTime, MaxTime]. For a Rolling kind,
// it returns the window whose last day contains t.
func (c *Calendar) PeriodAt(k Kind, t int64) Period {
	switch k.Unit {
	case All:
		return allTime
	case Hour:
		return c.zone.hourAt(t)
	default:
		return c.periodByNumber(k, c.periodNumber(k, c.dateAt(t)))
	}
}

// AppendCoveringPeriods appends to dst every period of kind k that contains t: first the one whose last day contains t and
// then, for a Rolling kind, the windows that end on each later day.
func (c *Calendar) AppendCoveringPeriods(dst []Period, k Kind, t int64) []Period {
	if k.Unit != Rolling {
		return append(dst, c.PeriodAt(k, t))
	}
	date := c.dateAt(t)
	for dayOffset := range int64(k.Days) {
		dst = append(dst, c.periodByNumber(k, date+dayOffset))
	}
	return dst
}

// PeriodBefore returns the nth period before p. Rolling windows step by one day.
func (c *Calendar) PeriodBefore(p Period, n int) (Period, error) {
	steps := int64(n)
	switch {
	case n == 0:
		return p, nil
	case n < 0:
		return Period{}, fmt.Errorf("cannot go back %d periods: use 0 or more", n)
	case p.Kind.Unit == All:
		return Period{}, errors.New(`no period comes before "all": use another kind, such as day`)
	case steps > 2*(MaxTime-MinTime)/hour: // keeps the arithmetic below from overflowing
		return Period{}, errOutOfRange
	case p.Kind.Unit == Hour:
		return checkRange(c.zone.hoursBefore(p.Start, steps))
	}
	// Use the id instead of the bounds: two windows have the same end if the zone skipped a date.
	k, date, err := c.parseDateID(p.ID)
	if err != nil {
		return Period{}, err
	}
	from := c.periodNumber(k, date)
	to := from - steps
	for _, skip := range slices.Backward(c.zone.dateSkips) {
		if i := c.periodNumber(k, c.dateAt(skip)) - 1; to <= i && i < from && c.periodByNumber(k, i).isEmpty() {
			to--
		}
	}
	if to < c.periodNumber(k, c.dateAt(MinTime)) {
		return Period{}, errOutOfRange
	}
	return c.periodByNumber(k, to), nil
}

// checkRange returns p, or errOutOfRange if p is entirely outside [MinTime, MaxTime].
func checkRange(p Period) (Period, error) {
	if p.End <= MinTime || p.Start > MaxTime {
		return Period{}, errOutOfRange
	}
	return p, nil
}

// isEmpty reports whether p is a date that its zone skipped.
func (p Period) isEmpty() bool { return p.Start == p.End }

func (c *Calendar) startOfDate(date int64) int64 {
	return c.zone.firstInstantAtOrAfter(date*day + c.resetAt)
}

func (c *Calendar) dateAt(t int64) int64 {
	date := floorDiv(c.zone.wallTime(t)-c.resetAt, day)
	for c.startOfDate(date+1) <= t { // the clocks were set back after the next day started
		date++
	}
	return date
}

// stride returns a date on which a period of k starts, and the days between periods.
func (c *Calendar) stride(k Kind) (origin, days int64) {
	switch k.Unit {
	case Week:
		return c.weekOrigin, 7
	case Season:
		return c.seasonOrigin, int64(k.Days)
	default:
		return 0, 1
	}
}

// periodNumber returns the sequence number of the period of kind k that contains date. k must consist of
// whole days. The number of a Rolling window is its last date.
func (c *Calendar) periodNumber(k Kind, date int64) int64 {
	if months := k.monthCount(); months > 0 {
		year, month, _ := dateToTime(date).Date()
		return floorDiv(int64(year)*12+int64(month-1), months)
	}
	origin, days := c.stride(k)
	return floorDiv(date-origin, days)
}

// firstDate returns the earliest date whose period number is n.
func (c *Calendar) firstDate(k Kind, n int64) int64 {
	if months := k.monthCount(); months > 0 {
		return timeToDate(time.Date(0, time.Month(n*months+1), 1, 0, 0, 0, 0, time.UTC))
	}
	origin, days := c.stride(k)
	return origin + n*days
}

func (c *Calendar) periodByNumber(k Kind, n int64) Period {
	first := c.firstDate(k, n)
	id := formatDateID(k, first)
	if k.Unit == Rolling {
		first -= int64(k.Days - 1)
	}
	return Period{k, id, c.startOfDate(first), c.startOfDate(c.firstDate(k, n+1))}
}

func dateToTime(date int64) time.Time { return time.Unix(date*(day/second), 0).UTC() }

func timeToDate(t time.Time) int64 { return floorDiv(t.Unix(), day/second) }
