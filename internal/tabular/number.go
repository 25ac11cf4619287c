package tabular

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// DecimalSeparator separates the integer part of a number from its fraction.
type DecimalSeparator byte

// The supported decimal separators.
const (
	Point DecimalSeparator = '.'
	Comma DecimalSeparator = ','
)

// maxNumberLength exceeds the length of any number that a board can store.
const maxNumberLength = 64

// LocatedCell is a cell and its line number, for an error message. Line is 0 if there is no such cell.
type LocatedCell struct {
	Line int
	Cell string
}

// NumberDetector infers the format of one column's numbers.
type NumberDetector struct {
	// pointCount and commaCount count the cells that are valid only with that decimal separator.
	pointCount, commaCount int
	// AmbiguousPoint is the first cell like 1.234, and ambiguousComma the first like 1,234.
	AmbiguousPoint, ambiguousComma LocatedCell
	// hasSmallInteger means that some cell is an integer below 1000, as expected in a column of integers with
	// thousands separators.
	hasSmallInteger bool
	// decimals holds the maximum number of decimals with a decimal point (index 0) and a decimal comma (index 1).
	decimals [2]int
	currency rune
}

// Observe records cell, which is on the given line.
func (d *NumberDetector) Observe(line int, cell string) {
	if isDigits(strings.TrimPrefix(cell, "-")) {
		d.hasSmallInteger = d.hasSmallInteger || len(cell) < 4
		return
	}
	text, currency := stripAffixes(cell)
	withPoint, validWithPoint := canonicalizeNumber(text, Point)
	withComma, validWithComma := canonicalizeNumber(text, Comma)
	if d.currency == 0 && (validWithPoint || validWithComma) {
		d.currency = currency
	}
	d.recordDecimals(0, withPoint)
	d.recordDecimals(1, withComma)
	switch {
	case withPoint == withComma:
	case !validWithComma:
		d.pointCount++
	case !validWithPoint:
		d.commaCount++
	case strings.Contains(text, ".") && d.AmbiguousPoint.Line == 0:
		d.AmbiguousPoint = LocatedCell{line, strings.Clone(cell)}
	case strings.Contains(text, ",") && d.ambiguousComma.Line == 0:
		d.ambiguousComma = LocatedCell{line, strings.Clone(cell)}
	}
}

// ObserveLiteral records a number in JSON syntax, which is independent of the column's separator.
func (d *NumberDetector) ObserveLiteral(number string) {
	d.recordDecimals(0, number)
	d.recordDecimals(1, number)
}

// maxDecimals is the maximum number of decimals of a board. It caps the detected number.
const maxDecimals = 9

func (d *NumberDetector) recordDecimals(separatorIndex int, number string) {
	exponent := 0
	if index := strings.IndexAny(number, "eE"); index >= 0 {
		exponent, _ = strconv.Atoi(number[index+1:]) // an invalid exponent is reported later, as a bad row
		number = number[:index]
	}
	_, fraction, _ := strings.Cut(number, ".")
	if len(fraction) > maxDecimals || exponent != 0 {
		fraction = strings.TrimRight(fraction, "0")
	}
	d.decimals[separatorIndex] = max(d.decimals[separatorIndex], min(len(fraction)-exponent, maxDecimals))
}

// DetectSeparator returns the separator of the majority of the unambiguous cells, or 0 if there are none.
func (d *NumberDetector) DetectSeparator() DecimalSeparator {
	switch {
	case d.commaCount > d.pointCount:
		return Comma
	case d.pointCount > 0:
		return Point
	}
	return 0
}

// FindAmbiguousCell returns a cell whose value depends on the decimal separator, if there is one. A cell like
// 1.234 does not count if the file's delimiter makes a decimal point almost certain.
func (d *NumberDetector) FindAmbiguousCell(delimiter rune) LocatedCell {
	if d.ambiguousComma.Line == 0 && (delimiter == ';' || d.hasSmallInteger && delimiter != ',' && delimiter != 0) {
		return d.AmbiguousPoint
	}
	return d.ambiguousComma
}

// Format returns the column's format with separator, and its number of decimals in that format.
func (d *NumberDetector) Format(separator DecimalSeparator) (NumberFormat, int) {
	format := NumberFormat{Separator: separator, currency: d.currency}
	if d.commaCount+d.pointCount+d.ambiguousComma.Line+d.AmbiguousPoint.Line == 0 {
		format.Separator = Point // no cell has a separator, so the choice is irrelevant
	}
	if separator == Comma {
		return format, d.decimals[1]
	}
	return format, d.decimals[0]
}

// NumberFormat is the format of one column's numbers.
type NumberFormat struct {
	Separator DecimalSeparator
	currency  rune
}

// Parse returns the number in cell in JSON syntax.
func (f NumberFormat) Parse(cell string) (string, error) {
	if isDigits(cell) {
		return cell, nil
	}
	text, currency := stripAffixes(cell)
	number, valid := canonicalizeNumber(text, f.Separator)
	switch {
	case valid && currency != 0 && currency != f.currency:
		return "", fmt.Errorf("%.40q has a different currency from the column's %c; convert it", cell, f.currency)
	case valid:
		return number, nil
	}
	if _, validWithOther := canonicalizeNumber(text, Point+Comma-f.Separator); validWithOther {
		return "", fmt.Errorf("%.40q does not match the column's decimal separator %q; write it like the other cells, or pass --decimal", cell, rune(f.Separator))
	}
	return "", fmt.Errorf("%.40q is not a number; write it like 120, -3.5 or 1:23.456", cell)
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

// stripAffixes removes a currency symbol and surrounding spaces, and converts any notation for a negative number
// to a leading minus sign. It returns "" if cell is too long or has several signs.
func stripAffixes(cell string) (text string, currency rune) {
	text, signCount, negative := width.Fold.String(cell), 0, false
	for len(text) <= maxNumberLength {
		first, firstSize := utf8.DecodeRuneInString(text)
		last, lastSize := utf8.DecodeLastRuneInString(text)
		switch {
		case unicode.IsDigit(first) && unicode.IsDigit(last):
		case unicode.IsSpace(first) || unicode.IsSpace(last):
			text = strings.TrimSpace(text)
			continue
		case first == '(' && last == ')':
			text, signCount, negative = text[1:len(text)-1], signCount+1, true
			continue
		case first == '+' || first == '-' || first == '−':
			text, signCount, negative = text[firstSize:], signCount+1, first != '+'
			continue
		case last == '-':
			text, signCount, negative = text[:len(text)-1], signCount+1, true
			continue
		case currency == 0 && unicode.Is(unicode.Sc, first):
			text, currency = text[firstSize:], first
			continue
		case currency == 0 && unicode.Is(unicode.Sc, last):
			text, currency = text[:len(text)-lastSize], last
			continue
		}
		if signCount > 1 {
			break
		} else if negative {
			text = "-" + text
		}
		return text, currency
	}
	return "", 0
}

// canonicalizeNumber converts a result of stripAffixes to JSON syntax, and reports whether it is a valid number
// with separator.
func canonicalizeNumber(text string, separator DecimalSeparator) (string, bool) {
	unsigned := strings.TrimPrefix(text, "-")
	mantissa, exponent := unsigned, ""
	if index := strings.IndexAny(unsigned, "eE"); index >= 0 {
		mantissa, exponent = unsigned[:index], unsigned[index:]
		if _, err := strconv.ParseInt(exponent[1:], 10, 16); err != nil {
			return "", false
		}
	}
	integerPart, fraction, hasSeparator := strings.Cut(mantissa, string(rune(separator)))
	if !isDigits(fraction) && (fraction != "" || integerPart == "") {
		return "", false
	}
	digits, valid := integerPart, integerPart == "" || isDigits(integerPart)
	switch {
	case valid && (separator == Point || !hasSeparator):
		return text, true
	case valid:
	case exponent != "":
	case strings.Contains(integerPart, ":"):
		digits, valid = convertDurationToSeconds(integerPart)
	default:
		digits, valid = removeDigitGrouping(integerPart)
	}
	if !valid {
		return "", false
	}
	if fraction != "" {
		digits += "." + fraction
	}
	return text[:len(text)-len(unsigned)] + digits + exponent, true
}

// removeDigitGrouping converts 1,234,567 and the Indian 12,34,567 to plain digits. Points, spaces and apostrophes
// may also separate the groups.
func removeDigitGrouping(integerPart string) (string, bool) {
	index := strings.IndexAny(integerPart, ",. '’\u00a0\u202f\u2009")
	if index < 1 || index > 3 || integerPart[0] == '0' {
		return "", false
	}
	groupSeparator, _ := utf8.DecodeRuneInString(integerPart[index:])
	groups := strings.Split(integerPart, string(groupSeparator))
	last := len(groups) - 1
	for i, group := range groups {
		indian := groupSeparator == ',' && len(groups[1]) == 2 && i < last
		if !isDigits(group) || i > 0 && (indian && len(group) != 2 || !indian && len(group) != 3) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

// convertDurationToSeconds converts m:ss or h:mm:ss to seconds.
func convertDurationToSeconds(duration string) (string, bool) {
	var seconds uint64
	for i, part := range strings.Split(duration, ":") {
		n, err := strconv.ParseUint(part, 10, 32)
		if err != nil || i > 2 || i > 0 && (len(part) != 2 || n > 59) {
			return "", false
		}
		seconds = seconds*60 + n
	}
	return strconv.FormatUint(seconds, 10), true
}

// RoundDouble rounds the text of a double to the 15 significant digits that a spreadsheet displays, so that
// 0.30000000000000004 becomes 0.3. It returns integers and non-numeric text unchanged.
func RoundDouble(cell string) string {
	if len(cell) <= 16 || !strings.Contains(cell, ".") {
		return cell
	}
	f, err := strconv.ParseFloat(cell, 64)
	if err != nil || math.Abs(f) >= 1e15 {
		return cell
	}
	return strconv.FormatFloat(f, 'g', 15, 64)
}

// ConvertDaysToSeconds converts a workbook's duration, which has millisecond precision, from days to seconds.
func ConvertDaysToSeconds(cell string) string {
	days, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return cell
	}
	return strconv.FormatFloat(math.Round(days*86400e3)/1e3, 'f', -1, 64)
}

// IsDouble reports whether cell has the syntax of a workbook's numbers.
func IsDouble(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil && !strings.ContainsAny(cell, "nNxX_")
}
