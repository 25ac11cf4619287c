package period

import (
	"math"
	"regexp"
	"slices"
	"sort"
	"sync"
	"time"
)

// zoneTable is a time zone represented as a table of UTC offsets. An instant plus its offset is a wall time:
// the local clock reading, interpreted as UTC.
//
// The time package is insufficient here: time.Date may choose either side of an offset transition, and
// ZoneBounds also reports bounds at which the offset does not change.
type zoneTable struct {
	spans     []offsetSpan // sorted and contiguous; adjacent spans have different offsets
	dateSkips []int64      // instants at which clocks jumped ahead by a day or more
}

// offsetSpan is an interval with a constant UTC offset. It ends at the start of the next span.
type offsetSpan struct{ start, offset int64 }

// tableHorizon extends the table past the longest season that contains MaxTime.
const tableHorizon = MaxTime + 4000*day

var (
	zoneCache sync.Map // zone name to *zoneTable

	// LoadLocation also opens paths such as "./UTC" and "localtime", which
	// mean different things on different machines.
	zoneNamePattern = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
)

func loadZone(name string) (*zoneTable, bool) {
	z, ok := zoneCache.Load(name)
	if !ok {
		if name == "Local" || !zoneNamePattern.MatchString(name) {
			return nil, false
		}
		loc, err := time.LoadLocation(name)
		if err != nil {
			return nil, false
		}
		z, _ = zoneCache.LoadOrStore(name, buildZoneTable(loc))
	}
	return z.(*zoneTable), true
}

func buildZoneTable(loc *time.Location) *zoneTable {
	offsetAt := func(t time.Time) int64 {
		_, seconds := t.Zone()
		return int64(seconds) * second
	}
	t := time.UnixMicro(MinTime).In(loc)
	z := &zoneTable{spans: []offsetSpan{{math.MinInt64, offsetAt(t)}}}
	for t.UnixMicro() < tableHorizon {
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(t) {
			// Past a zone's listed changes, ZoneBounds ends leap years a day early.
			end = t.Add(24 * time.Hour)
		}
		t = end
		next := offsetSpan{t.UnixMicro(), offsetAt(t)}
		jump := next.offset - z.spans[len(z.spans)-1].offset
		if jump != 0 {
			z.spans = append(z.spans, next)
		}
		if jump >= day {
			z.dateSkips = append(z.dateSkips, next.start)
		}
	}
	z.spans = slices.Clone(z.spans) // drops spare capacity: the table is cached permanently
	return z
}

// findSpan returns the index of the span that contains t.
func (z *zoneTable) findSpan(t int64) int {
	return sort.Search(len(z.spans), func(i int) bool { return z.spans[i].start > t }) - 1
}

func (z *zoneTable) spanEnd(i int) int64 {
	if i+1 == len(z.spans) {
		return math.MaxInt64
	}
	return z.spans[i+1].start
}

func (z *zoneTable) wallTime(t int64) int64 { return t + z.spans[z.findSpan(t)].offset }

// firstInstantAtOrAfter returns the first instant whose wall time is at least wall. It is monotonic in wall,
// so the periods that it bounds have no gaps or overlaps.
func (z *zoneTable) firstInstantAtOrAfter(wall int64) int64 {
	for i := z.findSpan(wall - day); ; i++ { // no offset is as large as a day
		if t := max(wall-z.spans[i].offset, z.spans[i].start); t < z.spanEnd(i) {
			return t
		}
	}
}

// hourAt returns the clock hour that contains t, truncated where the offset changes.
func (z *zoneTable) hourAt(t int64) Period {
	i := z.findSpan(t)
	s := z.spans[i]
	wall := floorDiv(t+s.offset, hour) * hour
	start := wall - s.offset
	return Period{Kind{Unit: Hour}, formatHourID(wall, s.offset), max(start, s.start), min(start+hour, z.spanEnd(i))}
}

// hoursBefore returns the nth hour before the one that contains t, stepping back one span at a time.
func (z *zoneTable) hoursBefore(t, n int64) Period {
	for i := z.findSpan(t); i > 0; i-- {
		s := z.spans[i]
		earlier := floorDiv(t+s.offset, hour) - floorDiv(s.start+s.offset, hour)
		if n <= earlier {
			return z.hourAt(max(t-n*hour, s.start))
		}
		t, n = s.start-1, n-earlier-1
	}
	return z.hourAt(t - n*hour)
}

// floorDiv divides by a positive b, rounding toward negative infinity for instants before 1970.
func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
