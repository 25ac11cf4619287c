package period

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const hourLayout = "2006-01-02T15"

// formatDateID returns the id of the period of kind k, where date is the earliest date with that period's
// number.
func formatDateID(k Kind, date int64) string {
	b := make([]byte, 0, 32)
	if k.Unit == Week {
		year, week := dateToTime(date + 3).ISOWeek()
		return string(appendTwoDigits(append(appendYear(b, year), '-'), 'W', week))
	}
	if k.Days > 0 {
		b = append(b, k.String()...)
		b = append(b, ':')
	}
	year, month, dayOfMonth := dateToTime(date).Date()
	b = appendYear(b, year)
	switch k.Unit {
	case Year:
	case Quarter:
		b = append(b, '-', 'Q', '1'+byte(month-1)/3)
	case Month:
		b = appendTwoDigits(b, '-', int(month))
	default:
		b = appendTwoDigits(appendTwoDigits(b, '-', int(month)), '-', dayOfMonth)
	}
	return string(b)
}

func formatHourID(wall, offset int64) string {
	t := time.UnixMicro(wall).UTC()
	year, month, dayOfMonth := t.Date()
	b := appendYear(make([]byte, 0, 32), year)
	b = appendTwoDigits(appendTwoDigits(appendTwoDigits(b, '-', int(month)), '-', dayOfMonth), 'T', t.Hour())
	if offset == 0 {
		return string(append(b, 'Z'))
	}
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	b = appendTwoDigits(appendTwoDigits(b, sign, int(offset/hour)), ':', int(offset%hour/minute))
	if offset%minute != 0 {
		b = appendTwoDigits(b, ':', int(offset%minute/second))
	}
	return string(b)
}

func appendYear(b []byte, year int) []byte {
	return append(b, lastDigit(year/1000), lastDigit(year/100), lastDigit(year/10), lastDigit(year))
}

// appendTwoDigits appends separator and then n as two digits.
func appendTwoDigits(b []byte, separator byte, n int) []byte {
	return append(b, separator, lastDigit(n/10), lastDigit(n))
}

func lastDigit(n int) byte { return '0' + byte(n%10) }

// Parse returns the period with exactly this id.
func (c *Calendar) Parse(id string) (Period, error) {
	p, err := c.findNearestPeriod(id)
	if err != nil {
		return Period{}, err
	}
	if _, err := checkRange(p); err != nil {
		return Period{}, err
	}
	if p.isEmpty() {
		p = c.PeriodAt(p.Kind, p.Start)
	}
	if p.ID == id {
		return p, nil
	}
	// With a different UTC offset, the same wall time is a different hour, so it is not a useful suggestion.
	if requested, err := time.Parse(hourLayout+"Z07:00", id); err == nil {
		if nearest, err := time.Parse(hourLayout+"Z07:00", p.ID); err != nil || !nearest.Equal(requested) {
			return Period{}, fmt.Errorf("the board's time zone, %s, does not have the offset of %.40q at that time: "+
				"set the board's timezone to match that id, or use the board's id for that hour, %s", c.timezone, id, c.zone.hourAt(requested.UnixMicro()).ID)
		}
	}
	return Period{}, fmt.Errorf("this calendar has no period %.40q: did you mean %s?", id, p.ID)
}

// findNearestPeriod returns the period that id names, or that it most likely means.
func (c *Calendar) findNearestPeriod(id string) (Period, error) {
	if id == allTime.ID {
		return allTime, nil
	}
	if len(id) >= len(hourLayout) && id[len(time.DateOnly)] == 'T' {
		return c.findNearestHour(id)
	}
	k, date, err := c.parseDateID(id)
	if err != nil {
		return Period{}, err
	}
	return c.periodByNumber(k, c.periodNumber(k, date)), nil
}

// findNearestHour tries each UTC offset in effect around that time and compares the resulting ids, so it does
// not need to parse the offset in id.
func (c *Calendar) findNearestHour(id string) (Period, error) {
	t, err := time.Parse(hourLayout, id[:len(hourLayout)])
	if err != nil {
		return Period{}, newMalformedIDError(id)
	}
	z, wall := c.zone, t.UnixMicro()
	for _, s := range z.spans[z.findSpan(wall-day) : z.findSpan(wall+day)+1] {
		if p := z.hourAt(max(wall-s.offset, s.start)); p.ID == id {
			return p, nil
		}
	}
	return z.hourAt(z.firstInstantAtOrAfter(wall)), nil
}

// parseDateID parses the id of a period that consists of whole days, and returns a date that has the period's
// number. It accepts some non-canonical ids.
func (c *Calendar) parseDateID(id string) (Kind, int64, error) {
	k, layout, text := Kind{Unit: Day}, time.DateOnly, id
	var ordinal uint64 // of a week or quarter in its year
	var err error
	switch prefix, rest, sized := strings.Cut(id, ":"); {
	case sized:
		if k, err = ParseKind(prefix); err != nil || k.Days == 0 {
			return k, 0, newMalformedIDError(id)
		}
		text = rest
	case len(id) == len("2006"):
		k.Unit, layout = Year, "2006"
	case len(id) > len("2006-W") && (id[4:6] == "-W" || id[4:6] == "-Q"):
		if ordinal, err = strconv.ParseUint(id[6:], 10, 8); err != nil {
			return k, 0, newMalformedIDError(id)
		}
		k.Unit, layout, text = Week, "2006", id[:4]
		if id[5] == 'Q' {
			k.Unit = Quarter
		}
	case len(id) == len("2006-01"):
		k.Unit, layout = Month, "2006-01"
	}
	t, err := time.Parse(layout, text)
	if err != nil {
		return k, 0, newMalformedIDError(id)
	}
	switch k.Unit {
	case Quarter:
		t = t.AddDate(0, 3*(int(ordinal)-1), 0)
	case Week:
		// January 4 is always in ISO week 1. The week whose fourth day falls in an
		// ISO week is the one that contains that ISO week's Thursday.
		t = t.AddDate(0, 0, 3)
		sinceMonday := (int(t.Weekday()) + 6) % 7
		t = t.AddDate(0, 0, 3-sinceMonday+7*(int(ordinal)-1))
	}
	return k, timeToDate(t), nil
}

func newMalformedIDError(id string) error {
	return fmt.Errorf("%.40q is not a period id: use a real date in a form such as all, 2026, 2026-Q1, 2026-03, 2026-W10, "+
		"2026-03-02, 2026-03-02T15Z, 2026-03-02T15-05:00, last7d:2026-03-02 or every14d:2026-03-02", id)
}
