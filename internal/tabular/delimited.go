package tabular

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText returns in as UTF-8, and a copy of its first 64 KiB. It leaves invalid bytes for checkText to report,
// because replacing them could merge distinct members.
func decodeText(in io.Reader, encoding string) (text io.Reader, head []byte, err error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		charset, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, nil, fmt.Errorf("--encoding: %.40q is unknown; use one such as windows-1252, shift_jis, gbk or utf-16le", encoding)
		} else if charset != unicode.UTF8 {
			decoder = charset.NewDecoder()
		}
	}
	buffered := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(decoder)), 64<<10)
	if head, err = buffered.Peek(buffered.Size()); errors.Is(err, io.EOF) {
		err = nil
	}
	if bytes.Count(head, []byte("\r")) > 2*countNewlines(head) {
		return carriageReturnReader{buffered}, bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), err
	}
	return buffered, bytes.Clone(head), err
}

// checkText returns an error if raw, which was decoded from encoding, shows that the file has another encoding.
func checkText(raw []byte, encoding string) error {
	switch {
	case encoding != "" && bytes.ContainsRune(raw, utf8.RuneError):
		return newWrongEncodingError(encoding)
	case !utf8.Valid(raw):
		return errInvalidUTF8
	case bytes.IndexByte(raw, 0) >= 0:
		return errNULByte
	}
	return nil
}

// A carriageReturnReader converts bare CR line endings to LF.
type carriageReturnReader struct{ io.Reader }

func (r carriageReturnReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func (t *Table) openDelimited(text io.Reader, head []byte, opts *Options) error {
	if t.Delimiter = opts.Delimiter; t.Delimiter == 0 && t.Format == TSV {
		t.Delimiter = '\t'
	} else if t.Delimiter == 0 {
		t.Delimiter = detectDelimiter(head, opts)
	}
	if t.Format = CSV; t.Delimiter == '\t' {
		t.Format = TSV
	}
	t.readRecord = newDelimitedReader(text, t.Delimiter, opts.Encoding).readRecord
	rows, err := readAhead(t.readRecord)
	if err != nil {
		return err
	}
	return t.applyHeader(rows, opts)
}

// detectDelimiter returns the delimiter that produces the highest header score. The comma is tried last, and so
// loses ties, because it also appears in numbers.
func detectDelimiter(head []byte, opts *Options) rune {
	best, bestScore := ',', 1
	for _, delimiter := range "\t;|," {
		rows, _ := readAhead(newDelimitedReader(bytes.NewReader(head), delimiter, "").readRecord) // head may end in the middle of a row
		expectedColumns := opts.ExpectedColumns
		if opts.NoHeader {
			rows, expectedColumns = rows[:min(len(rows), 1)], nil
		}
		if i, score := findHeader(rows, expectedColumns); score > bestScore && len(rows[i].Cells) > 1 {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// A delimitedReader reads the records of a CSV or TSV file.
type delimitedReader struct {
	buffer   rowBuffer
	csv      *csv.Reader
	encoding string
	// newlineCount is the number of line endings consumed.
	newlineCount int
}

func newDelimitedReader(text io.Reader, delimiter rune, encoding string) *delimitedReader {
	d := &delimitedReader{buffer: rowBuffer{r: text}, encoding: encoding}
	d.csv = newCSVReader(&d.buffer, delimiter)
	return d
}

func newCSVReader(text io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = delimiter, -1, true
	r.TrimLeadingSpace = delimiter != '\t' && delimiter != ' '
	return r
}

func (d *delimitedReader) readRecord(r *Record) error {
	cells, err := d.csv.Read()
	consumed := d.buffer.consumeTo(d.csv.InputOffset())
	raw := consumed
	for len(raw) > 0 && (raw[0] == '\n' || raw[0] == '\r') {
		raw = raw[1:]
	}
	*r = Record{Line: d.newlineCount + 1 + countNewlines(consumed[:len(consumed)-len(raw)]), Cells: cells}
	d.newlineCount += countNewlines(consumed)
	if err := checkText(raw[:completeLength(raw, err)], d.encoding); err != nil {
		return fmt.Errorf("line %d: %w", r.Line, err)
	}
	if err != nil {
		if err = d.recoverFromParseError(r, raw, err); err != nil {
			return err
		}
	}
	for i, cell := range r.Cells {
		// Surrounding spaces are padding unless they are inside quotes.
		if trimmed := strings.TrimSpace(cell); len(trimmed) < len(cell) && !isQuotedIn(raw, cell) {
			r.Cells[i] = trimmed
		}
	}
	return nil
}

func countNewlines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// completeLength returns the length of the prefix of raw that is safe to validate. After an error, the last line
// may end in the middle of a character, and is excluded.
func completeLength(raw []byte, err error) int {
	if err != nil {
		return bytes.LastIndexByte(raw, '\n') + 1
	}
	return len(raw)
}

func isQuotedIn(raw []byte, cell string) bool {
	return bytes.IndexByte(raw, '"') >= 0 && bytes.Contains(raw, []byte(`"`+strings.ReplaceAll(cell, `"`, `""`)+`"`))
}

// recoverFromParseError reparses a row with a bare quote using lazy quoting, and marks a row with another quoting
// error as invalid. Lazy quoting for the whole file would let one unclosed quote silently consume the following
// rows.
func (d *delimitedReader) recoverFromParseError(r *Record, raw []byte, cause error) error {
	parseErr, ok := errors.AsType[*csv.ParseError](cause)
	switch {
	case !ok:
		return addLineNumber(r.Line, cause)
	case errors.Is(cause, csv.ErrBareQuote):
		lazy := newCSVReader(bytes.NewReader(raw), d.csv.Comma)
		lazy.LazyQuotes = true
		r.Cells, r.Err = lazy.Read()
	case parseErr.Line > parseErr.StartLine:
		return fmt.Errorf("line %d: an opening quote is not closed, so the following rows cannot be separated; close it", r.Line)
	default:
		r.Cells, r.Err = nil, newStrayQuoteError(parseErr.Column)
	}
	return nil
}
