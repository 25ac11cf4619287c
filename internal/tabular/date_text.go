package tabular

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// dateFields holds the fields of a date and time in the order of the cell, before the day and month are
// identified.
type dateFields struct {
	parts [3]int
	// order is set if the cell determines it, by a leading year or a month name.
	order        DateFormat
	shortYear    bool
	dotted       bool
	timeOfDay    time.Duration
	hasTimeOfDay bool
	offset       time.Duration
	hasOffset    bool
}

var (
	// 14 Mar 2026, 14-Mar-26, 14th March, 2026
	dayMonthPattern = regexp.MustCompile(`^(?:[A-Za-z]{3,9}\.?,? )?(\d{1,2})(?:st|nd|rd|th|\.)?[ /-]?([A-Za-z]{3,9})\.?,?[ /-]?(\d{4}|\d\d)\b`)
	// Saturday, March 14, 2026
	monthDayPattern = regexp.MustCompile(`^(?:[A-Za-z]{3,9}\.?,? )?([A-Za-z]{3,9})\.?[ /-](\d{1,2})(?:st|nd|rd|th)?,?[ /-](\d{4}|\d\d)\b`)
)

// A cellScanner consumes a cell from left to right. Regular expressions would dominate the time of an import.
type cellScanner struct{ rest string }

func (s *cellScanner) scanNumber(maxDigits int) (n, digits int) {
	for digits < min(maxDigits, len(s.rest)) && s.rest[digits]-'0' < 10 {
		n, digits = n*10+int(s.rest[digits]-'0'), digits+1
	}
	s.rest = s.rest[digits:]
	return n, digits
}

// consumeAny consumes the first of prefixes that matches, ignoring case, and reports whether one did.
func (s *cellScanner) consumeAny(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(s.rest) >= len(prefix) && strings.EqualFold(s.rest[:len(prefix)], prefix) {
			s.rest = s.rest[len(prefix):]
			return true
		}
	}
	return false
}

func (s *cellScanner) skipSpaces() { s.rest = strings.TrimLeft(s.rest, " \u00a0\u202f") }

func parseDateFields(cell string) (fields dateFields, ok bool) {
	s := cellScanner{cell}
	if !fields.scanNumericDate(&s) {
		if s.rest = cell; !fields.scanNamedMonthDate(&s) {
			return fields, false
		}
	}
	s.consumeAny("T", ",", " at")
	if s.skipSpaces(); s.rest == "" {
		return fields, true
	}
	ok = fields.scanTimeOfDay(&s) && fields.scanOffset(&s)
	return fields, ok && s.rest == ""
}

func (fields *dateFields) scanNumericDate(s *cellScanner) bool {
	first, digits := s.scanNumber(8)
	if digits == 8 {
		fields.parts, fields.order = [3]int{first / 10000, first / 100 % 100, first % 100}, YMD
		return true
	}
	if digits == 0 || digits == 3 || digits > 4 {
		return false
	}
	fields.parts[0], fields.dotted = first, strings.HasPrefix(s.rest, ".")
	lastDigits := 0
	for i := 1; i <= 2; i++ {
		if !s.consumeAny("-", "/", ". ", ".", "年", "月") {
			return false
		}
		if fields.parts[i], lastDigits = s.scanNumber(2 * i); lastDigits == 0 || lastDigits == 3 {
			return false
		}
	}
	s.consumeAny("日", ".")
	if fields.shortYear = digits < 4 && lastDigits < 4; digits == 4 {
		fields.order = YMD
	}
	return digits == 4 || lastDigits > 1
}

func (fields *dateFields) scanNamedMonthDate(s *cellScanner) bool {
	day, month := 1, 2
	match := dayMonthPattern.FindStringSubmatch(s.rest)
	if match == nil {
		if day, month, match = 2, 1, monthDayPattern.FindStringSubmatch(s.rest); match == nil {
			return false
		}
	}
	*fields = dateFields{order: DMY, shortYear: len(match[3]) == 2}
	fields.parts[0], _ = strconv.Atoi(match[day]) // the pattern matches only digits
	fields.parts[2], _ = strconv.Atoi(match[3])
	for m := time.January; m <= time.December; m++ {
		if strings.HasPrefix(strings.ToLower(m.String()), strings.ToLower(match[month])) {
			fields.parts[1] = int(m)
		}
	}
	s.rest = s.rest[len(match[0]):]
	return fields.parts[1] != 0
}

func (fields *dateFields) scanTimeOfDay(s *cellScanner) bool {
	hour, digits := s.scanNumber(2)
	second, nanos := 0, 0
	s.consumeAny(":", ".")
	minute, minuteDigits := s.scanNumber(2)
	if s.consumeAny(":", ".") || s.rest != "" && s.rest[0]-'0' < 10 {
		if second, digits = s.scanNumber(2); digits != 2 {
			return false
		}
		if s.consumeAny(".", ",") {
			for nanos, digits = s.scanNumber(9); digits < 9; digits++ {
				nanos *= 10
			}
		}
	}
	s.skipSpaces()
	am := s.consumeAny("AM", "a.m.")
	pm := !am && s.consumeAny("PM", "p.m.")
	if am || pm {
		if hour < 1 || hour > 12 {
			return false
		}
		if hour %= 12; pm {
			hour += 12
		}
	}
	fields.timeOfDay, fields.hasTimeOfDay = time.Duration((hour*60+minute)*60+second)*time.Second+time.Duration(nanos), true
	return digits > 0 && (minuteDigits == 2 || minuteDigits == 0 && (am || pm)) && hour < 24 && minute < 60 && second < 60
}

func (fields *dateFields) scanOffset(s *cellScanner) bool {
	s.skipSpaces()
	fields.hasOffset = s.consumeAny("Z", "UTC", "GMT")
	negative := s.consumeAny("-")
	if !negative && !s.consumeAny("+") {
		return true
	}
	hours, digits := s.scanNumber(2)
	s.consumeAny(":")
	minutes, _ := s.scanNumber(2)
	if fields.offset, fields.hasOffset = time.Duration(hours*60+minutes)*time.Minute, true; negative {
		fields.offset = -fields.offset
	}
	s.consumeAny(" UTC")
	return digits > 0 && hours < 24 && minutes < 60
}

// toDate returns midnight UTC of the date, and whether the fields form a valid date in order.
func (fields *dateFields) toDate(order DateFormat) (time.Time, bool) {
	year, month, day := fields.parts[0], fields.parts[1], fields.parts[2]
	switch order {
	case DMY:
		day, year = year, day
	case MDY:
		month, day, year = year, month, day
	}
	if fields.shortYear {
		// As in POSIX, 69 is 1969 and 68 is 2068.
		year = 1969 + (year+31)%100
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, year >= 1000 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= 31 && t.Day() == day)
}
