package table

import (
	"fmt"
	"strings"
	"unicode"
)

// Escape replaces every control, bidirectional and line separator character in text with a \u escape. Applied to
// single-line JSON, it preserves the JSON value.
func Escape(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isTerminalControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isTerminalControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// EscapeLines is like Escape, but preserves newlines.
func EscapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

func isTerminalControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
