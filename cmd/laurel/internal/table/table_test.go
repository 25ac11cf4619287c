package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTable_AlignsCellsByDisplayWidth(t *testing.T) {
	for name, width := range map[string]int{
		"ada": 3, "小龙": 4, "さくら": 6, "ｶﾅ": 2, "Zoe\u0308": 3, "🦊": 2, "🇯🇵": 2, "👩\u200d👩\u200d👧": 2,
		"👍🏽": 2, "❤\ufe0f": 2, "1\ufe0f\u20e3": 2, "한글": 4,
	} {
		table := New(Column{Title: "MEMBER"}, Column{Title: "DATA", Optional: true}, Column{Title: "SCORE", AlignRight: true})
		table.AddRow(name, "", "7")
		var actual strings.Builder
		require.NoError(t, table.Print(&actual))
		require.Equal(t, "MEMBER  SCORE\n"+name+strings.Repeat(" ", 12-width)+"7\n", actual.String())
	}
}

func TestEscape_ReplacesTerminalControlCharacters(t *testing.T) {
	for text, expected := range map[string]string{
		"\x1b[2J":             `\u001b[2J`,
		"a\r\n\tb\x7f":        `a\u000d\u000a\u0009b\u007f`,
		"\u009b\u2028\u2029":  `\u009b\u2028\u2029`,
		"\u202e\u2066\u061cx": `\u202e\u2066\u061cx`,
		"\x9b":                "\uFFFD",
		"👩\u200d🚀":            "👩\u200d🚀",
	} {
		require.Equal(t, expected, Escape(text))
	}
}

func TestEscapingWriter_EscapesOnlyOnTerminal(t *testing.T) {
	const text = "a\t\u202eb\r\n小\x1b"
	for isTerminal, expected := range map[bool]string{false: text, true: "a\t\\u202eb\n小\\u001b"} {
		var actual strings.Builder
		w := NewEscapingWriter(&actual, isTerminal)
		for _, b := range []byte(text) {
			_, err := w.Write([]byte{b})
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		require.Equal(t, expected, actual.String(), "isTerminal: %v", isTerminal)
	}
}
