package period

import (
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parseInstant(tb testing.TB, text string) int64 {
	tb.Helper()
	instant, err := time.Parse(time.RFC3339, text)
	require.NoError(tb, err)
	return instant.UnixMicro()
}

// newTestCalendar builds a calendar from settings in the form "ZONE [RESET [WEEKDAY]]". Its seasons start
// from 2026-03-02T03:00Z.
func newTestCalendar(tb testing.TB, settings string) *Calendar {
	tb.Helper()
	fields := []string{"UTC", "00:00", "monday"}
	copy(fields, strings.Fields(settings))
	calendar, err := New(Settings{fields[0], fields[1], fields[2], time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC)})
	require.NoError(tb, err)
	return calendar
}

func TestCalendar_FindsPeriodContainingInstant(t *testing.T) {
	for _, tc := range []struct{ calendar, kind, at, id, start, end string }{
		{"UTC", "week", "2024-12-31T12:00", "2025-W01", "2024-12-30T00:00", "2025-01-06T00:00"},
		{"UTC", "week", "2027-01-01T00:00", "2026-W53", "2026-12-28T00:00", "2027-01-04T00:00"},
		{"UTC 00:00 sunday", "week", "2026-03-01T00:00", "2026-W10", "2026-03-01T00:00", "2026-03-08T00:00"},
		{"UTC 06:00 friday", "week", "2026-03-06T05:59", "2026-W10", "2026-02-27T06:00", "2026-03-06T06:00"},
		{"UTC", "month", "2026-09-30T23:59", "2026-09", "2026-09-01T00:00", "2026-10-01T00:00"},
		{"UTC 05:00", "quarter", "2026-04-01T04:00", "2026-Q1", "2026-01-01T05:00", "2026-04-01T05:00"},
		{"UTC 05:00", "year", "1969-01-01T04:00", "1968", "1968-01-01T05:00", "1969-01-01T05:00"},
		{"UTC", "last3d", "2026-03-03T10:00", "last3d:2026-03-03", "2026-03-01T00:00", "2026-03-04T00:00"},
		{"UTC", "every14d", "2026-03-16T00:00", "every14d:2026-03-16", "2026-03-16T00:00", "2026-03-30T00:00"},
		{"UTC", "every14d", "2026-03-01T00:00", "every14d:2026-02-16", "2026-02-16T00:00", "2026-03-02T00:00"},
		{"UTC 05:00", "every14d", "2026-03-02T03:00", "every14d:2026-03-01", "2026-03-01T05:00", "2026-03-15T05:00"},
		{"UTC", "hour", "2026-03-02T15:59", "2026-03-02T15Z", "2026-03-02T15:00", "2026-03-02T16:00"},
		{"Asia/Shanghai 05:00", "day", "2026-03-02T20:59", "2026-03-02", "2026-03-01T21:00", "2026-03-02T21:00"},
		{"America/New_York", "day", "2022-03-14T03:30", "2022-03-13", "2022-03-13T05:00", "2022-03-14T04:00"},
		{"America/New_York 02:30", "day", "2022-03-13T07:00", "2022-03-13", "2022-03-13T07:00", "2022-03-14T06:30"},
		{"America/New_York 01:30", "day", "2025-11-02T06:10", "2025-11-02", "2025-11-02T05:30", "2025-11-03T06:30"},
		{"America/New_York", "hour", "2025-11-02T05:30", "2025-11-02T01-04:00", "2025-11-02T05:00", "2025-11-02T06:00"},
		{"America/New_York", "hour", "2025-11-02T06:30", "2025-11-02T01-05:00", "2025-11-02T06:00", "2025-11-02T07:00"},
		{"America/New_York", "day", "2400-12-31T12:00", "2400-12-31", "2400-12-31T05:00", "2401-01-01T05:00"},
		{"America/Santiago", "day", "2021-09-05T04:00", "2021-09-05", "2021-09-05T04:00", "2021-09-06T03:00"},
		{"America/Havana", "day", "2021-11-07T05:30", "2021-11-07", "2021-11-07T04:00", "2021-11-08T05:00"},
		{"Asia/Kathmandu 05:10", "hour", "2026-03-02T00:00", "2026-03-02T05+05:45", "2026-03-01T23:15", "2026-03-02T00:15"},
		{"Australia/Lord_Howe", "hour", "2025-04-05T15:10", "2025-04-06T01+10:30", "2025-04-05T15:00", "2025-04-05T15:30"},
		{"Pacific/Apia", "day", "2011-12-30T09:59", "2011-12-29", "2011-12-29T10:00", "2011-12-30T10:00"},
		{"Pacific/Apia", "day", "2011-12-30T10:00", "2011-12-31", "2011-12-30T10:00", "2011-12-31T10:00"},
	} {
		k, err := ParseKind(tc.kind)
		require.NoError(t, err)
		expected := Period{k, tc.id, parseInstant(t, tc.start+":00Z"), parseInstant(t, tc.end+":00Z")}
		assert.Equal(t, expected, newTestCalendar(t, tc.calendar).PeriodAt(k, parseInstant(t, tc.at+":00Z")), "%v", tc)
	}
}

func TestHourID_IncludesOffsetSeconds(t *testing.T) {
	p := newTestCalendar(t, "Africa/Monrovia").PeriodAt(Kind{Unit: Hour}, parseInstant(t, "1970-06-01T12:00:00Z"))
	require.Equal(t, "1970-06-01T11-00:44:30", p.ID)
	require.Equal(t, parseInstant(t, "1970-06-01T11:44:30Z"), p.Start)
}

func TestAllTimePeriod_IsUnbounded(t *testing.T) {
	c, expected := newTestCalendar(t, "UTC"), Period{ID: "all", Start: math.MinInt64, End: math.MaxInt64}
	require.Equal(t, expected, c.PeriodAt(Kind{}, 0))
	parsed, err := c.Parse("all")
	require.NoError(t, err)
	require.Equal(t, expected, parsed)
}

func TestCalendar_StepsBackByPeriods(t *testing.T) {
	for _, tc := range []struct {
		calendar, from string
		n              int
		expectedID     string // empty for an error
	}{
		{"UTC", "2021-W01", 1, "2020-W53"},
		{"UTC", "2026-03", 1, "2026-02"},
		{"UTC", "2026-Q1", 5, "2024-Q4"},
		{"UTC", "2026", 1026, "1000"},
		{"UTC", "2026", 1027, ""},
		{"UTC", "2026", 1e8, ""},
		{"UTC", "every3660d:2026-03-02", 1e8, ""},
		{"UTC", "2026-03-02T15Z", 1e8, ""},
		{"UTC", "2026-03-02T15Z", math.MaxInt, ""},
		{"UTC", "2026-03-02", -1, ""},
		{"UTC", "all", 0, "all"},
		{"UTC", "all", 1, ""},
		{"UTC", "last7d:2026-03-02", 2, "last7d:2026-02-28"},
		{"Pacific/Apia", "2012-01-01", 3, "2011-12-28"},
		{"Pacific/Apia", "last2d:2011-12-30", 1, "last2d:2011-12-29"},
		// Each of the 400 years has one extra hour period, because two of its periods are half hours.
		{"Australia/Lord_Howe", "2500-01-01T00+11:00", 146097*24 + 400, "2100-01-01T00+11:00"},
	} {
		c := newTestCalendar(t, tc.calendar)
		from, err := c.Parse(tc.from)
		require.NoError(t, err)
		actual, err := c.PeriodBefore(from, tc.n)
		assert.Equal(t, tc.expectedID, actual.ID, "%v", tc)
		assert.Equal(t, tc.expectedID == "", err != nil, "%v: error %v", tc, err)
	}
}

func TestParse_RejectsInvalidIDs(t *testing.T) {
	const formatHint = "in a form such as"
	for id, expected := range map[string]string{
		"": formatHint, "week": formatHint, "2026-02-30": formatHint, "2026-13": formatHint, "2026-3-2": formatHint, "2026-W-1": formatHint,
		"day:2026-03-02": formatHint, "last1d:2026-03-02": formatHint, "2026-03-02T24Z": formatHint, "+026": formatHint,
		"2026-W54": "2027-W01?", "2025-W53": "2026-W01?", "2026-W1": "2026-W01?", "2026-Q5": "2027-Q1?",
		"2011-12-30":          "2011-12-31?",
		"2026-03-02T15Z":      "id for that hour, 2026-03-03T04+13:00",
		"2026-03-02T15+05:30": "time zone, Pacific/Apia,",
		"2026-03-02T15 13:00": "2026-03-02T15+13:00?",
		"every14d:2026-03-05": "every14d:2026-03-02?",
		"0001":                "out of range",
		"9999-W52":            "out of range",
		"0000-01-01T00Z":      "out of range",
	} {
		_, err := newTestCalendar(t, "Pacific/Apia").Parse(id)
		assert.ErrorContains(t, err, expected, "id %q", id)
	}
}

func TestParseKind_AcceptsOnlyCanonicalNames(t *testing.T) {
	for _, s := range strings.Fields("all hour day week month quarter year last2d last31d every1d every3660d") {
		k, err := ParseKind(s)
		require.NoError(t, err)
		assert.Equal(t, s, k.String())
	}
	for _, s := range strings.Split(",Day,fortnight,last,every,last7,last07d,last+7d,last1d,last32d,every0d,every3661d", ",") {
		_, err := ParseKind(s)
		assert.Error(t, err, "kind %q", s)
	}
}

func TestNew_RejectsInvalidSettings(t *testing.T) {
	for field, values := range map[string][]string{
		"timezone":   {"", "Local", "localtime", "Mars/Olympus", "./UTC", "Asia//Tokyo", "Asia"},
		"reset_at":   {"", "24:00", "5:00", "05:60", "05:00:00"},
		"week_start": {"", "Monday", "mon"},
	} {
		for _, value := range values {
			s := map[string]string{"timezone": "UTC", "reset_at": "00:00", "week_start": "monday"}
			s[field] = value
			_, err := New(Settings{Timezone: s["timezone"], ResetAt: s["reset_at"], WeekStart: s["week_start"]})
			var settingErr *SettingError
			require.ErrorAs(t, err, &settingErr, "%s %q", field, value)
			assert.Equal(t, field, settingErr.Field, "value %q", value)
		}
	}
}

func TestNew_SharesZoneTables(t *testing.T) {
	require.Same(t, newTestCalendar(t, "Europe/Paris").zone, newTestCalendar(t, "Europe/Paris 05:00").zone)
}

func FuzzParse(f *testing.F) {
	for _, id := range strings.Fields("all 2026 2026-Q1 2026-03 2026-W10 2011-12-30 2026-03-02T15+13:00 last7d:2026-03-02 every14d:2026-03-02") {
		f.Add(id)
	}
	c := newTestCalendar(f, "Pacific/Apia 02:30 sunday")
	f.Fuzz(func(t *testing.T, id string) {
		p, err := c.Parse(id)
		if err != nil {
			return
		}
		require.Equal(t, id, p.ID)
		require.Less(t, p.Start, p.End)
		if p.Kind.Unit != Rolling {
			require.Equal(t, p, c.PeriodAt(p.Kind, p.Start))
		}
	})
}

func BenchmarkAt(b *testing.B) {
	for _, settings := range []string{"UTC", "America/New_York"} {
		for _, kind := range []string{"hour", "day", "month"} {
			k, err := ParseKind(kind)
			require.NoError(b, err)
			c, t := newTestCalendar(b, settings), parseInstant(b, "2026-03-02T10:00:00Z")
			b.Run(settings+"/"+kind, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					c.PeriodAt(k, t)
				}
			})
		}
	}
}
