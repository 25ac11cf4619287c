package tabular

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readRecords returns the Line and Err of each record of file, and the error that stopped the reading, if any.
func readRecords(file io.Reader, format Format) (records []Record, err error) {
	table, err := Open(file, Options{Format: format, ExpectedColumns: []string{"member"}, MaxBytes: 1 << 30})
	if err != nil {
		return nil, err
	}
	defer table.Close()
	for {
		record, err := table.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, Record{Line: record.Line, Err: record.Err})
	}
}

const (
	validRow = `{"member":"张三😀","score":1}`
	// manyRows is enough rows to exceed the lookahead and every buffer.
	manyRows = 5000
)

func TestJSON_SyntaxErrorNamesLine(t *testing.T) {
	// Each text follows a valid row and its comma, and starts on a new line. expectedLine counts from that line.
	for name, testCase := range map[string]struct {
		text         string
		expectedLine int
	}{
		"start of line":                    {"x" + validRow + "\n]", 1},
		"start of line inside a row":       {"{\"member\":\"a\",\nx\"score\":1}\n]", 2},
		"end of line":                      {"{\"member\":\"a\"x\n,\"score\":1}\n]", 1},
		"end of line between rows":         {validRow + "x\n," + validRow + "\n]", 1},
		"multi-byte character at start":    {"{\n“member”:1}\n]", 2},
		"multi-byte character at end":      {"{\"member\":😀\n\n\n\n}]", 1},
		"after multi-byte characters":      {"{\"member\":\"😀😀😀😀\",\n\"a\":\"é\",\n?\n\n}]", 3},
		"newline in a string":              {"{\"member\":\"a\nb\"}]", 1},
		"newline in a literal":             {"{\"member\":tru\n}]", 1},
		"invalid escape at end of line":    {"{\"member\":\"\\u12\n\n\n\"}]", 1},
		"missing comma":                    {validRow + "\n\n" + validRow + "]", 3},
		"missing colon":                    {"{\"member\"\n\n1}]", 3},
		"trailing comma":                   {validRow + ",\n]", 1},
		"mismatched bracket":               {validRow + "\n}", 2},
		"after the array":                  {validRow + "\n]\n\n?\n", 4},
		"truncated in a string":            {"{\n\"member\":\"张", 2},
		"truncated in a character":         {"{\n\"member\":\"张"[:len("{\n\"member\":\"张")-1], 2},
		"truncated after a name":           {"{\n\"member\":\n\n", 2},
		"truncated after a row":            {validRow + "\n", 1},
		"truncated after a comma":          {validRow + ",\n", 1},
		"truncated after a multi-line row": {"{\n\"member\":\"a\"\n}", 3},
	} {
		t.Run(name, func(t *testing.T) {
			for _, start := range []string{"[\n", "{\n\"entries\": [\n"} {
				for _, rowCount := range []int{1, manyRows} {
					for _, lineEnding := range []string{"\n", "\r\n"} {
						before := start + strings.Repeat(validRow+",\n", rowCount)
						_, err := readRecords(strings.NewReader(strings.ReplaceAll(before+testCase.text, "\n", lineEnding)), "")
						expected := fmt.Sprintf("line %d: the JSON is invalid or truncated: ", strings.Count(before, "\n")+testCase.expectedLine)
						require.ErrorContains(t, err, expected, "%d rows after %q, with line ending %q", rowCount, start, lineEnding)
					}
				}
			}
		})
	}
}

func TestJSON_SyntaxErrorAfterRowsNamesLine(t *testing.T) {
	_, err := readRecords(strings.NewReader("{\"entries\":[\n"+validRow+"\n],\n\"total\":\n1,\n“next”:2\n}"), "")
	require.ErrorContains(t, err, "line 6: the JSON is invalid or truncated: invalid character")
}

func TestJSON_RecordsHaveTheirFirstLine(t *testing.T) {
	for _, file := range []string{"[\n{\n\"member\":\"é\"\n},\n\n" + validRow + "]", "\n{\n\"member\":\"é\"\n}\n\n" + validRow + "\n"} {
		records, err := readRecords(strings.NewReader(file), "")
		require.NoError(t, err)
		require.Equal(t, []Record{{Line: 2}, {Line: 6}}, records)
	}
}

func TestJSON_ReturnsReadErrorWithoutDecoderPrefix(t *testing.T) {
	rows := strings.NewReader("[" + strings.Repeat(validRow+",\n", manyRows) + `{"member":`)
	_, err := readRecords(io.MultiReader(rows, iotest.ErrReader(io.ErrClosedPipe)), "")
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.NotContains(t, err.Error(), "jsontext")
}

// These messages are hashed into stored import fingerprints.
func TestJSONLines_SyntaxErrorKeepsStoredWording(t *testing.T) {
	for line, expected := range map[string]string{
		`{"a":1`:                              "unexpected end of JSON input",
		`{"a":"b`:                             "unexpected end of JSON input",
		`{"a":1},`:                            "invalid character ',' after top-level value",
		`{"a":1,}`:                            "invalid character '}' looking for beginning of object key string",
		`{“a”:1}`:                             "invalid character 'â' looking for beginning of object key string",
		`{'a':1}`:                             `invalid character '\'' looking for beginning of object key string`,
		`{"a" 1}`:                             "invalid character '1' after object key",
		`{"a":1 "b"}`:                         `invalid character '"' after object key:value pair`,
		`{"a":01}`:                            "invalid character '1' after object key:value pair",
		`{"a":[1}`:                            "invalid character '}' after array element",
		`{"a":[1,]}`:                          "invalid character ']' looking for beginning of value",
		`{"a":NaN}`:                           "invalid character 'N' looking for beginning of value",
		`{"a":-x}`:                            "invalid character 'x' in numeric literal",
		`{"a":1.}`:                            "invalid character '}' after decimal point in numeric literal",
		`{"a":1.5e+}`:                         "invalid character '}' in exponent of numeric literal",
		`{"a":nul`:                            "invalid character ' ' in literal null (expecting 'l')",
		"{\"a\":\"\t\"}":                      `invalid character '\t' in string literal`,
		`{"a":"\x"}`:                          "invalid character 'x' in string escape code",
		`{"a":"\u12"}`:                        `invalid character '"' in \u hexadecimal character escape`,
		`{"a":` + strings.Repeat("[", 10_000): "invalid character '[' exceeded max depth",
	} {
		records, err := readRecords(strings.NewReader(validRow+"\n"+line+"\n"+validRow), JSONL)
		require.NoError(t, err)
		require.Len(t, records, 3)
		assert.Equal(t, 2, records[1].Line)
		assert.EqualError(t, records[1].Err, "is not JSON: "+expected, "%.40s", line)
	}
}
