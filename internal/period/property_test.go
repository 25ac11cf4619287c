package period

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var edgeCaseZones = strings.Fields(`UTC Etc/GMT+12 America/New_York America/Santiago America/Havana America/St_Johns
	America/Juneau America/Ciudad_Juarez Australia/Lord_Howe Asia/Kathmandu Asia/Manila Asia/Gaza Pacific/Apia
	Pacific/Kwajalein Pacific/Chatham Africa/Monrovia Africa/Casablanca Europe/Dublin Antarctica/Troll`)

// sampleInstants returns the ends of the supported range, random instants, and instants near offset
// transitions.
func sampleInstants(r *rand.Rand, z *zoneTable) []int64 {
	samples := []int64{MinTime, MaxTime, -1, 0}
	for range 20 {
		samples = append(samples, MinTime+r.Int64N(MaxTime-MinTime))
	}
	for i, s := range z.spans[1:] {
		jump := s.offset - z.spans[i].offset
		if max(jump, -jump) > 2*hour || r.IntN(i+1) < 8 && s.start < MaxTime-2*day {
			samples = append(samples, s.start-1, s.start, s.start+r.Int64N(2*hour), s.start-day+r.Int64N(2*day))
		}
	}
	return samples
}

func TestPeriods_HaveNoGapsOrOverlaps(t *testing.T) {
	for seed, name := range edgeCaseZones {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			loc, err := time.LoadLocation(name)
			require.NoError(t, err)
			for _, at := range sampleInstants(r, newTestCalendar(t, name).zone) {
				// In half of the cases, the reset time is within an hour of this instant's wall time.
				reset := time.UnixMicro(at + (r.Int64N(120)-60)*minute).In(loc).Format("15:04")
				if r.IntN(2) == 0 {
					reset = "00:00"
				}
				settings := name + " " + reset + " " + strings.ToLower(time.Weekday(r.IntN(7)).String())
				c := newTestCalendar(t, settings)
				_, offsetSeconds := time.UnixMicro(at).In(loc).Zone()
				assert.Equal(t, int64(offsetSeconds)*second, c.zone.wallTime(at)-at, "UTC offset")
				for _, k := range []Kind{{Hour, 0}, {Day, 0}, {Week, 0}, {Month, 0}, {Quarter, 0}, {Year, 0}, {Season, 1}, {Season, 1 + r.IntN(3660)}} {
					checkTiling(t, c, k, at)
				}
				checkWindows(t, c, Kind{Rolling, 2 + r.IntN(30)}, at)
				require.False(t, t.Failed(), "settings %q, instant %v", settings, time.UnixMicro(at).UTC())
			}
		})
	}
}

func checkContains(t *testing.T, c *Calendar, p Period, at int64) {
	t.Helper()
	assert.True(t, p.Start <= at && at < p.End, "%v must contain %d", p, at)
	parsed, err := c.Parse(p.ID)
	assert.Equal(t, p, parsed, "Parse error: %v", err)
}

// checkTiling steps back from at, one period at a time, and checks that the periods are contiguous.
func checkTiling(t *testing.T, c *Calendar, k Kind, at int64) {
	t.Helper()
	origin := c.PeriodAt(k, at)
	assert.Equal(t, []Period{origin}, c.AppendCoveringPeriods(nil, k, at))
	for n, p := 0, origin; n < 4; n++ {
		checkContains(t, c, p, at)
		assert.Equal(t, p, c.PeriodAt(k, p.Start))
		assert.Equal(t, p, c.PeriodAt(k, p.End-1))
		actual, err := c.PeriodBefore(origin, n)
		assert.Equal(t, p, actual, "%d periods before %v; error: %v", n, origin, err)
		if at = p.Start - 1; at < MinTime {
			return
		}
		p = c.PeriodAt(k, at)
		assert.Equal(t, at+1, p.End, "%v must end where the next period starts", p)
	}
}

func checkWindows(t *testing.T, c *Calendar, k Kind, at int64) {
	t.Helper()
	windows := c.AppendCoveringPeriods(nil, k, at)
	require.Len(t, windows, k.Days)
	assert.Equal(t, c.PeriodAt(k, at), windows[0])
	assert.Equal(t, c.PeriodAt(Kind{Unit: Day}, at).End, windows[0].End)
	for n, p := range windows {
		checkContains(t, c, p, at)
		actual, err := c.PeriodBefore(p, n)
		assert.Equal(t, windows[0], actual, "%d periods before %v; error: %v", n, p, err)
	}
}
