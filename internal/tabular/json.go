package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Fields beyond these limits do not become columns.
	maxJSONColumns = 1024
	maxJSONDepth   = 3

	jsonWhitespace = " \t\r\n"
)

// lenientJSON lets the last of several fields with the same name win, and leaves invalid text to checkText and
// unquoteField, so that it invalidates one row instead of the file.
var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// An objectFlattener converts JSON objects to records. A nested field is also a column, named like values.points.
type objectFlattener struct {
	table         *Table
	encoding      string
	columnIndexes map[string]int
}

func (t *Table) openJSON(text io.Reader, head []byte, opts *Options) (err error) {
	flattener := &objectFlattener{table: t, encoding: opts.Encoding, columnIndexes: map[string]int{}}
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	firstLine = bytes.TrimSpace(firstLine)
	leadingTokens := countTokensBeforeRows(head, opts.ExpectedColumns)
	if t.Format == JSONL || t.Format == "" && leadingTokens == 0 && len(firstLine) > 1 && !bytes.HasSuffix(firstLine, []byte(",")) {
		t.Format, t.readRecord = JSONL, newJSONLinesReader(text, flattener)
	} else {
		t.Format, t.readRecord = JSON, newJSONReader(text, flattener, leadingTokens).readRecord
	}
	if t.bufferedRows, err = readAhead(t.readRecord); err == nil && len(t.Columns) == 0 && len(t.bufferedRows) > 0 {
		return fmt.Errorf("line %d: %w", t.bufferedRows[0].Line, t.bufferedRows[0].Err)
	}
	return err
}

// countTokensBeforeRows returns the number of tokens before the first element of the array of rows, which is
// either the whole file or nested in an object such as {"entries": [...]}. It returns 0 if the top-level
// objects are the rows.
func countTokensBeforeRows(head []byte, expectedColumns []string) int {
	var fields map[string]jsontext.Value
	if json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(head), lenientJSON), &fields) == nil {
		name, _, _ := strings.Cut(expectedColumns[0], ".")
		if len(FindColumns(slices.Collect(maps.Keys(fields)), name)) > 0 {
			return 0
		}
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(head), lenientJSON)
	for count := 1; count == 1 || decoder.StackDepth() > 0; count++ {
		token, err := decoder.ReadToken()
		if err != nil {
			return 0
		}
		if token.Kind() == '[' && (count == 1 || bytes.HasPrefix(bytes.TrimSpace(head[decoder.InputOffset():]), []byte("{"))) {
			return count
		}
	}
	return 0
}

// newJSONLinesReader returns a function that reads one record per line. A syntax error invalidates only its line.
func newJSONLinesReader(text io.Reader, flattener *objectFlattener) func(*Record) error {
	lineScanner, line := bufio.NewScanner(text), 0
	lineScanner.Buffer(nil, MaxRowBytes)
	return func(r *Record) error {
		line++
		hasLine := lineScanner.Scan()
		switch err := lineScanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return addLineNumber(line, errRowTooLong)
		case err != nil:
			return err
		case !hasLine:
			return io.EOF
		}
		flattener.fillRecord(r, line, bytes.TrimSpace(lineScanner.Bytes()))
		return nil
	}
}

// A jsonReader reads one record per array element or, without an array, per top-level value. A syntax error
// invalidates the file.
type jsonReader struct {
	flattener *objectFlattener
	buffer    *rowBuffer
	decoder   *jsontext.Decoder
	// leadingTokens is the number of tokens still to skip before the first row.
	leadingTokens int
	// line is the line number at buffer.offset.
	line int
	done bool
}

func newJSONReader(text io.Reader, flattener *objectFlattener, leadingTokens int) *jsonReader {
	buffer := &rowBuffer{r: text}
	return &jsonReader{
		flattener: flattener, buffer: buffer, decoder: jsontext.NewDecoder(buffer, lenientJSON), leadingTokens: leadingTokens, line: 1,
	}
}

func (j *jsonReader) readRecord(r *Record) error {
	for ; j.leadingTokens > 0; j.leadingTokens-- {
		if _, err := j.decoder.ReadToken(); err != nil {
			return j.describeError(err)
		}
	}
	if j.done {
		return io.EOF
	}
	if j.decoder.PeekKind() == ']' {
		j.done = true
		return cmp.Or(j.readTrailingTokens(), io.EOF)
	}
	value, err := j.decoder.ReadValue()
	if j.done = errors.Is(err, io.EOF); j.done {
		return io.EOF
	} else if err != nil {
		return j.describeError(err)
	}
	j.consumeDecoded()
	j.flattener.fillRecord(r, j.line-countNewlines(value), value)
	return nil
}

// consumeDecoded advances the buffer and the line number to the decoder's position.
func (j *jsonReader) consumeDecoded() {
	j.line += countNewlines(j.buffer.consumeTo(j.decoder.InputOffset()))
}

// readTrailingTokens reads from the end of the array of rows to the end of the file. It rejects a second array
// of objects, whose rows would be lost. Once the rows are complete, the file may end between any two tokens.
func (j *jsonReader) readTrailingTokens() error {
	for previous := jsontext.KindInvalid; ; {
		token, err := j.decoder.ReadToken()
		switch {
		case err != nil && errors.Is(j.buffer.err, io.EOF) && j.endsBetweenTokens(err):
			return nil
		case err != nil:
			return j.describeError(err)
		case previous == '[' && token.Kind() == '{':
			return errors.New("the JSON has more than one array of objects; keep only the one to import")
		}
		previous = token.Kind()
		j.consumeDecoded()
	}
}

func (j *jsonReader) endsBetweenTokens(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) && len(bytes.Trim(j.buffer.unconsumed(), jsonWhitespace+",:")) == 0
}

// describeError converts an error of the decoder to one with a line number: that of the invalid character or,
// in a truncated file, the last line that is not blank.
func (j *jsonReader) describeError(err error) error {
	syntaxErr, isSyntaxErr := errors.AsType[*jsontext.SyntacticError](err)
	beforeError := j.buffer.unconsumed()
	switch readErr := j.buffer.err; {
	case readErr != nil && !errors.Is(readErr, io.EOF) && errors.Is(err, readErr):
		return addLineNumber(j.line, readErr)
	case !isSyntaxErr:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		beforeError = bytes.TrimRight(beforeError, jsonWhitespace)
	default:
		beforeError = beforeError[:min(max(int(syntaxErr.ByteOffset-j.buffer.offset), 0), len(beforeError))]
	}
	return fmt.Errorf("line %d: the JSON is invalid or truncated: %w", j.line+countNewlines(beforeError), syntaxErr.Err)
}

// fillRecord sets r to the row whose JSON text is raw, which starts on the given line.
func (f *objectFlattener) fillRecord(r *Record, line int, raw []byte) {
	*r = Record{Line: line, Cells: r.Cells[:0], IsLiteral: r.IsLiteral[:0]}
	if len(raw) == 0 {
		return
	}
	if r.Err = checkText(raw, f.encoding); r.Err == nil {
		r.Err = f.flattenObject(r, "", raw, 1)
	}
}

// flattenObject stores each field of object in the cell of the column prefix+name, and adds missing columns.
func (f *objectFlattener) flattenObject(r *Record, prefix string, object []byte, depth int) (firstErr error) {
	var fields map[string]jsontext.Value
	if object[0] != '{' {
		return errNotObject
	} else if json.Unmarshal(object, &fields, lenientJSON) != nil {
		return newJSONSyntaxError(object)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, path := fields[name], prefix+name
		column, exists := f.columnIndexes[path]
		if !exists {
			if column = len(f.table.Columns); column == maxJSONColumns {
				continue
			}
			f.columnIndexes[path], f.table.Columns = column, append(f.table.Columns, path)
		}
		for len(r.Cells) <= column {
			r.Cells, r.IsLiteral = append(r.Cells, ""), append(r.IsLiteral, false)
		}
		var err error
		switch value[0] {
		case 'n':
		case '"':
			r.Cells[column], err = unquoteField(path, value)
		case '{':
			if r.Cells[column] = string(value); depth < maxJSONDepth {
				err = f.flattenObject(r, path+".", value, depth+1)
			}
		default:
			r.Cells[column], r.IsLiteral[column] = string(value), true
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// unquoteField decodes quoted, the string value of the field called name.
func unquoteField(name string, quoted []byte) (text string, err error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1]), nil
	}
	err = json.Unmarshal(quoted, &text, lenientJSON)
	// The decoder replaces an unpaired surrogate with U+FFFD, which could merge distinct members.
	const replacement = string(utf8.RuneError)
	if strings.Count(text, replacement) > bytes.Count(quoted, []byte(replacement))+bytes.Count(bytes.ToLower(quoted), []byte(`\ufffd`)) {
		return "", newUnpairedSurrogateError(name)
	}
	return text, err
}
