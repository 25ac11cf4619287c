package tabular

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/decimal"
	"github.com/laurel/laurel/internal/wallclock"
)

// DateFormat resolves the ambiguity in a column of times.
type DateFormat string

// The field orders of a date, and the units of a numeric timestamp.
const (
	DMY       DateFormat = "dmy"
	MDY       DateFormat = "mdy"
	YMD       DateFormat = "ymd"
	Serial    DateFormat = "excel"
	Unix      DateFormat = "unix"
	UnixMilli DateFormat = "unix-ms"
	UnixMicro DateFormat = "unix-us"
	UnixNano  DateFormat = "unix-ns"
)

// numericFormats lists the interpretations of a number, each with the range in which it is detected automatically:
// from 1927 for spreadsheet serial dates, and from 1973 for Unix times.
var numericFormats = [...]struct {
	format   DateFormat
	from, to float64
}{{Serial, 1e4, 1e5}, {YMD, 1900e4, 2200e4}, {Unix, 1e8, 1e11}, {UnixMilli, 1e11, 1e14}, {UnixMicro, 1e14, 1e17}, {UnixNano, 1e17, 1e19}}

// microsecondExponents maps each Unix format to the power of ten that converts it to microseconds.
var microsecondExponents = map[DateFormat]int{Unix: 6, UnixMilli: 3, UnixMicro: 0, UnixNano: -3}

// ParseDateFormat parses the name of a format, or a pattern such as DD/MM/YYYY or %m/%d/%Y.
func ParseDateFormat(name string) (DateFormat, error) {
	format := DateFormat(strings.ToLower(name))
	if _, unix := microsecondExponents[format]; unix || format == Serial || format == "" {
		return format, nil
	}
	letters := slices.Compact(slices.DeleteFunc([]byte(format), func(c byte) bool { return c < 'a' || c > 'z' }))
	if order := DateFormat(letters[:min(len(letters), 3)]); order == DMY || order == MDY || order == YMD {
		return order, nil
	}
	return "", fmt.Errorf("%.40q is not one of dmy, mdy, ymd, excel, unix, unix-ms, unix-us, unix-ns", name)
}

// classifyNumericTime reports whether cell is a plain number. If so, it returns the number with a decimal point,
// and the index of the entry of numericFormats whose range contains it, or -1.
func classifyNumericTime(cell string) (number string, formatIndex int, ok bool) {
	if strings.Count(cell, ".")+strings.Count(cell, ",") > 1 || strings.LastIndexByte(cell, '-') > 0 || strings.ContainsAny(cell, "/:xXnN_") {
		return "", -1, false
	}
	number = strings.Replace(cell, ",", ".", 1)
	n, err := strconv.ParseFloat(number, 64)
	for formatIndex := range numericFormats {
		if n >= numericFormats[formatIndex].from && n < numericFormats[formatIndex].to {
			return number, formatIndex, err == nil
		}
	}
	return number, -1, err == nil
}

// TimeDetector infers the format of one column's times.
type TimeDetector struct {
	// dayFirstCount and monthFirstCount count the cells that are valid only in that order.
	dayFirstCount, monthFirstCount int
	// ambiguous is the first cell like 03/04/2026, and ambiguousDotted the first like 03.04.2026.
	ambiguous, ambiguousDotted LocatedCell
	numericFormatCounts        [len(numericFormats)]int
	hasFractions               bool
}

// Observe records cell, which is on the given line.
func (d *TimeDetector) Observe(line int, cell string) {
	if len(cell) > 7 && cell[4] == '-' && cell[7] == '-' {
		return // ISO 8601 is unambiguous
	}
	if _, formatIndex, isNumeric := classifyNumericTime(cell); isNumeric {
		if formatIndex >= 0 {
			d.numericFormatCounts[formatIndex]++
			d.hasFractions = d.hasFractions || !isDigits(cell)
		}
		return
	}
	fields, ok := parseDateFields(cell)
	if !ok || fields.order != "" {
		return
	}
	_, dayFirst := fields.toDate(DMY)
	_, monthFirst := fields.toDate(MDY)
	switch {
	case dayFirst && !monthFirst:
		d.dayFirstCount++
	case monthFirst && !dayFirst:
		d.monthFirstCount++
	case !dayFirst || fields.parts[0] == fields.parts[1]:
	case fields.dotted && d.ambiguousDotted.Line == 0:
		d.ambiguousDotted = LocatedCell{line, strings.Clone(cell)}
	case !fields.dotted && d.ambiguous.Line == 0:
		d.ambiguous = LocatedCell{line, strings.Clone(cell)}
	}
}

// NewParser returns the parser for the column. specified is the user's format, or "". If a cell could be either of
// two dates, ambiguous is that cell; otherwise its Line is 0.
func (d *TimeDetector) NewParser(specified DateFormat) (parser TimeParser, ambiguous LocatedCell) {
	parser.serialsHaveTime = d.hasFractions
	if maxCount := slices.Max(d.numericFormatCounts[:]); maxCount > 0 {
		parser.NumericFormat = numericFormats[slices.Index(d.numericFormatCounts[:], maxCount)].format
	}
	switch {
	case specified == DMY || specified == MDY || specified == YMD:
		parser.Order = specified
	case d.dayFirstCount > 0 && d.monthFirstCount > 0:
		// The column mixes both orders, so it cannot resolve an ambiguous cell.
		ambiguous = cmp.Or(d.ambiguous, d.ambiguousDotted)
		fallthrough
	case d.dayFirstCount+d.monthFirstCount > 0:
		if parser.Order = DMY; d.monthFirstCount > d.dayFirstCount {
			parser.Order = MDY
		}
	case d.ambiguousDotted.Line > 0 || d.ambiguous.Line > 0:
		// Locales that separate dates with dots put the day first.
		parser.Order, ambiguous = DMY, d.ambiguous
	}
	if specified != "" && specified != parser.Order {
		parser.NumericFormat, parser.numericFormatSpecified = specified, true
	}
	return parser, ambiguous
}

// TimeParser parses one column's times.
type TimeParser struct {
	// Order applies to dates whose field order is ambiguous. NumericFormat applies to plain numbers.
	Order, NumericFormat   DateFormat
	numericFormatSpecified bool
	// serialsHaveTime means that some serial dates have a fraction, so an integer is midnight, not a date without
	// a time.
	serialsHaveTime bool
	Uses1904Epoch   bool
	// Zone applies to times without an offset. DayStart is the time of day for dates without a time.
	Zone     *time.Location
	DayStart time.Duration
}

// Parse returns the time in cell.
func (p *TimeParser) Parse(cell string) (time.Time, error) {
	if len(cell) >= len("2006-01-02T15:04:05Z") && cell[10] == 'T' && cell[len(cell)-1] == 'Z' {
		if t, err := time.Parse(time.RFC3339, cell); err == nil && !t.IsZero() {
			return t, nil
		}
	}
	if number, formatIndex, isNumeric := classifyNumericTime(cell); isNumeric {
		if !p.numericFormatSpecified && (formatIndex < 0 || numericFormats[formatIndex].format != p.NumericFormat) {
			return time.Time{}, fmt.Errorf("%.40q is a number whose time unit cannot be detected; specify it with --date-format excel, unix or unix-ms", cell)
		} else if p.NumericFormat != YMD {
			return p.parseNumericTime(number)
		}
	}
	fields, ok := parseDateFields(cell)
	if !ok {
		return time.Time{}, fmt.Errorf("%.40q is not a time; write it like 2026-03-14 or 2026-03-14T23:59:00+01:00", cell)
	}
	order := cmp.Or(fields.order, p.Order, DMY)
	date, ok := fields.toDate(order)
	switch {
	case !ok:
		return time.Time{}, fmt.Errorf("%.40q is not a valid date in %s order; correct it, or pass --date-format", cell, order)
	case fields.hasOffset:
		return date.Add(fields.timeOfDay - fields.offset), nil
	case fields.hasTimeOfDay:
		return wallclock.InZone(date.Add(fields.timeOfDay), p.Zone), nil
	}
	return wallclock.InZone(date.Add(p.DayStart), p.Zone), nil
}

func (p *TimeParser) parseNumericTime(number string) (time.Time, error) {
	if p.NumericFormat == Serial {
		days, _ := strconv.ParseFloat(number, 64) // classifyNumericTime has validated it
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if p.Uses1904Epoch {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		wall := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(max(min(days, 1e7), -1e7)*86400e3))).UTC()
		if days == math.Trunc(days) && !p.serialsHaveTime {
			wall = wall.Add(p.DayStart)
		}
		return wallclock.InZone(wall, p.Zone), nil
	}
	units, scale, err := decimal.Parse(number)
	if shift := microsecondExponents[p.NumericFormat]; err == nil && shift < 0 {
		units, err = decimal.Round(units/1000, scale, 0)
	} else if err == nil {
		units, err = decimal.Round(units, scale, shift)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40s is out of range as %s; correct it, or pass --date-format", number, p.NumericFormat)
	}
	return time.UnixMicro(units).UTC(), nil
}
