package transfer

import (
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/laurel/laurel"
)

// An xlsxWriter writes entries to one sheet. Its text cells have the text type, which spreadsheets never evaluate.
type xlsxWriter struct {
	out      io.Writer
	file     *excelize.File
	sheet    *excelize.StreamWriter
	rowCount int
	cells    []any
}

func newXLSXWriter(w io.Writer, columns []string) (x *xlsxWriter, err error) {
	x = &xlsxWriter{out: w, file: excelize.NewFile()}
	if x.sheet, err = x.file.NewStreamWriter(x.file.GetSheetName(0)); err != nil {
		return nil, err
	}
	for _, name := range buildExportHeader(columns) {
		x.cells = append(x.cells, name)
	}
	return x, x.addRow()
}

func (x *xlsxWriter) addRow() error {
	if x.rowCount++; x.rowCount > excelize.TotalRows {
		return laurel.ErrTooLarge.FieldErrorf("format", "a sheet holds at most 1,048,575 entries; export one ranking, or use csv or jsonl")
	}
	for _, cell := range x.cells {
		if text, ok := cell.(string); ok && strings.ContainsAny(text, "\uFFFE\uFFFF") {
			return laurel.ErrInvalid.FieldErrorf("format", "%+.40q has a character that XML cannot represent; export as csv or jsonl", text)
		}
	}
	return x.sheet.SetRow("A"+strconv.Itoa(x.rowCount), x.cells)
}

// writeEntry stores the time as text, because spreadsheet times have only millisecond precision.
func (x *xlsxWriter) writeEntry(period, scope string, e *laurel.Entry) error {
	x.cells = append(x.cells[:0], period, scope, e.Rank, e.Member, encodeNumberCell(e.Score), e.Time.UTC().Format(time.RFC3339Nano))
	for _, value := range e.Values {
		x.cells = append(x.cells, encodeNumberCell(value.Number))
	}
	x.cells = append(x.cells, string(e.Data))
	return x.addRow()
}

// encodeNumberCell returns n as a float, or as text if it has more than a spreadsheet's 15 significant digits.
func encodeNumberCell(n laurel.Number) any {
	text := n.String()
	if len(strings.TrimPrefix(text, "-"))-min(n.Decimals(), 1) > 15 {
		return text
	}
	return n.Float64()
}

func (x *xlsxWriter) finish() error {
	if err := x.sheet.Flush(); err != nil {
		return err
	}
	return x.file.Write(x.out)
}
