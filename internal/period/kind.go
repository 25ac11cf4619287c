package period

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Unit is a way of dividing time.
type Unit uint8

// The units. Rolling windows overlap; the periods of every other unit have no gaps or overlaps.
const (
	All Unit = iota
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Rolling
	Season
)

// Kind is a series of periods, such as "week" or "last7d".
type Kind struct {
	Unit Unit
	Days int // the length of a Rolling window or a Season, otherwise 0
}

var unitNames = [...]string{
	All: "all", Hour: "hour", Day: "day", Week: "week", Month: "month", Quarter: "quarter", Year: "year",
	Rolling: "last", Season: "every",
}

var sizedUnits = [...]struct {
	unit             Unit
	minDays, maxDays int
}{{Rolling, 2, 31}, {Season, 1, 3660}}

// ParseKind parses a kind. It accepts only the exact format that String returns.
func ParseKind(s string) (Kind, error) {
	if i := slices.Index(unitNames[:Rolling], s); i >= 0 {
		return Kind{Unit: Unit(i)}, nil
	}
	for _, sized := range sizedUnits {
		digits, ok := strings.CutPrefix(s, unitNames[sized.unit])
		if !ok {
			continue
		}
		days, err := strconv.Atoi(strings.TrimSuffix(digits, "d"))
		k := Kind{sized.unit, days}
		if err == nil && sized.minDays <= days && days <= sized.maxDays && k.String() == s {
			return k, nil
		}
	}
	return Kind{}, fmt.Errorf("%.40q is not a kind of period: use all, hour, day, week, month, quarter, year, "+
		"lastNd (N from 2 to 31) or everyNd (N from 1 to 3660)", s)
}

// String returns the kind in the format used in a spec.
func (k Kind) String() string {
	if k.Unit < Rolling {
		return unitNames[k.Unit]
	}
	return unitNames[k.Unit] + strconv.Itoa(k.Days) + "d"
}

// monthCount returns the length of one period in months, or 0 if it is not counted in months.
func (k Kind) monthCount() int64 {
	switch k.Unit {
	case Month:
		return 1
	case Quarter:
		return 3
	case Year:
		return 12
	default:
		return 0
	}
}
