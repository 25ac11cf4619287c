package tabular

import (
	"strings"
	"unicode/utf8"
)

// StartsFormula reports whether a spreadsheet could evaluate text as a formula, ignoring leading apostrophes and
// spaces.
func StartsFormula(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "' "))
	return strings.ContainsRune("=+-@\t\r＝＋－＠", first)
}

// AppendCSVCell appends text as a CSV cell. It escapes a formula with a leading apostrophe, which UnescapeFormula
// removes.
func AppendCSVCell(dst []byte, text string) []byte {
	if StartsFormula(text) {
		text = "'" + text
	}
	// Some spreadsheets split cells at semicolons and tabs, and unquoted spaces are treated as padding.
	if !strings.ContainsAny(text, ",;\"\t\r\n") && len(strings.TrimSpace(text)) == len(text) {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// UnescapeFormula removes the apostrophe that stops a CSV cell from being evaluated as a formula.
func UnescapeFormula(cell string) string {
	if strings.HasPrefix(cell, "'") && StartsFormula(cell) {
		return cell[1:]
	}
	return cell
}
