// Package tabular reads the rows of CSV, TSV, JSON Lines, JSON and xlsx files in one pass, and parses the
// locale-specific numbers and times in them. Cells are text, so no value is rounded through a float.
//
// A cell such as 1,234 or 03/04/2026 is ambiguous on its own, so a column is read in steps:
//
//  1. [Open] detects the compression, format, encoding, delimiter and header.
//  2. The caller reads rows with [Table.Next], and passes each cell of the column to a [NumberDetector] or a
//     [TimeDetector].
//  3. After the last row, the detector returns the column's format, or a cell that is still ambiguous.
//  4. The caller parses the cells, which it has kept, with that format.
package tabular

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"regexp"
	"slices"
)

// Format is a file format.
type Format string

// The supported formats. TSV is CSV with a tab as the delimiter.
const (
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSONL Format = "jsonl"
	JSON  Format = "json"
	XLSX  Format = "xlsx"
)

// lookaheadRows is the number of rows searched for the header, and the number of JSON objects that supply the
// initial columns.
const lookaheadRows = 100

// Options override what Open otherwise detects from the file.
type Options struct {
	Format    Format
	Encoding  string
	Delimiter rune
	Sheet     string
	// NoHeader names the columns 1, 2, 3 and so on.
	NoHeader bool
	// ExpectedColumns distinguishes the header from title rows above it. A row matches only if it contains the
	// first name.
	ExpectedColumns []string
	// MaxBytes limits the uncompressed size of the file.
	MaxBytes int64
}

// Record is one row. It is valid until the next call to Table.Next.
type Record struct {
	Line  int
	Cells []string
	// IsLiteral marks the cells that are unquoted JSON values, whose decimal separator is always a point.
	IsLiteral []bool
	// Err is the reason that this row is invalid; later rows remain readable. Its text is stored data: see
	// row_errors.go.
	Err error
}

// Cell returns the cell at index column, or "" if column is out of range.
func (r *Record) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

func (r *Record) isEmpty() bool {
	return r.Err == nil && !slices.ContainsFunc(r.Cells, func(cell string) bool { return cell != "" })
}

// Table is an open file.
type Table struct {
	Format    Format
	Gzip      bool
	Delimiter rune
	// Sheet is the worksheet being read, and Sheets lists the visible worksheets.
	Sheet  string
	Sheets []string
	// Columns holds the column names. For JSON, it grows as objects introduce new fields.
	Columns []string
	// HeaderLine is 0 if there is no header.
	HeaderLine int
	// Uses1904Epoch reports that a workbook's serial dates start in 1904.
	Uses1904Epoch bool
	// DurationColumns marks the columns that a workbook displays as durations, and therefore stores in days.
	DurationColumns map[int]bool

	readRecord   func(*Record) error
	bufferedRows []Record
	record       Record
	contentHash  hash.Hash
	cleanup      func()
}

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zipMagic  = []byte("PK\x03\x04")
	oleMagic  = []byte{0xd0, 0xcf, 0x11, 0xe0}
	// jsonStartPattern also matches JSON below a comment or a code fence, so that such a file is rejected as
	// invalid JSON, with a line number.
	jsonStartPattern = regexp.MustCompile(`^(\s*(//|\x60{3}).*)*\s*(\{\s*["}]|\[\s*([{\[\]]|$))`)
)

// Open reads file up to its header. The caller must close the table.
func Open(file io.Reader, opts Options) (*Table, error) {
	t := &Table{Format: opts.Format, contentHash: sha256.New(), cleanup: func() {}}
	if err := t.openFile(file, &opts); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) openFile(file io.Reader, opts *Options) error {
	input := &limitedReader{r: file, maxBytes: opts.MaxBytes}
	in := bufio.NewReader(input)
	var content io.Reader = in
	if t.Gzip = hasPrefix(in, gzipMagic); t.Gzip {
		decompressed, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("the gzip file is corrupt: %w", err)
		}
		content = &limitedReader{r: decompressed, maxBytes: opts.MaxBytes, compressed: input}
	}
	in = bufio.NewReaderSize(io.TeeReader(content, t.contentHash), 64<<10)
	switch {
	case hasPrefix(in, oleMagic):
		return errors.New("the file is an .xls workbook, or has a password; save it as xlsx or CSV without a password")
	case t.Format == XLSX || t.Format == "" && hasPrefix(in, zipMagic):
		return t.openWorkbook(in, opts)
	}
	text, head, err := decodeText(in, opts.Encoding)
	if err != nil {
		return err
	}
	if t.Format == JSON || t.Format == JSONL || t.Format == "" && jsonStartPattern.Match(head) {
		return t.openJSON(text, head, opts)
	}
	return t.openDelimited(text, head, opts)
}

// hasPrefix reports whether in starts with magic. It ignores a read error, which the next read returns again.
func hasPrefix(in *bufio.Reader, magic []byte) bool {
	start, _ := in.Peek(len(magic))
	return bytes.Equal(start, magic)
}

// Close removes the table's temporary files.
func (t *Table) Close() { t.cleanup() }

// Sum returns the SHA-256 hash of the uncompressed file. It is valid once the file has been read to its end.
func (t *Table) Sum() []byte { return t.contentHash.Sum(nil) }

// Next returns the next row, skipping empty rows and repeated headers. It returns io.EOF after the last row.
func (t *Table) Next() (*Record, error) {
	r := &t.record
	for {
		if len(t.bufferedRows) > 0 {
			*r, t.bufferedRows = t.bufferedRows[0], t.bufferedRows[1:]
		} else if err := t.readRecord(r); err != nil {
			return nil, err
		}
		if r.isEmpty() || t.HeaderLine > 0 && slices.Equal(r.Cells, t.Columns) {
			continue
		}
		if n := len(t.Columns); t.Delimiter != 0 && len(r.Cells) > n && !(&Record{Cells: r.Cells[n:]}).isEmpty() {
			r.Err = newExtraCellsError(len(r.Cells), n, t.Delimiter)
		}
		return r, nil
	}
}
