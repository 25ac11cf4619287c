// Package wallclock converts times that were written without a UTC offset to instants.
package wallclock

import "time"

// InZone returns the instant at which the clocks of zone show the date and time of wall, which must be in UTC.
// A time that a clock change skips is moved forward, so that a skipped midnight stays in its day. time.Date
// alone may move it backward, into the previous day.
func InZone(wall time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return wall
	}
	year, month, day := wall.Date()
	t := time.Date(year, month, day, wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	_, offset := t.Zone()
	return t.Add(max(wall.Sub(t)-time.Duration(offset)*time.Second, 0))
}
