package tabular

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxWorkbookBytes limits the uncompressed size of all parts of a workbook. The parts other than sheets and
	// shared strings are held in memory, and are limited to maxInMemoryPartBytes.
	maxWorkbookBytes           = 1 << 30
	maxInMemoryPartBytes       = 64 << 20
	maxCompressedWorkbookBytes = 256 << 20
	maxXMLDepth                = 64
)

func (t *Table) openWorkbook(in io.Reader, opts *Options) error {
	t.Format = XLSX
	file, err := os.CreateTemp("", "laurel-*.xlsx")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.Copy(file, &limitedReader{r: in, maxBytes: maxCompressedWorkbookBytes})
	if err == nil {
		err = checkWorkbook(file, size)
	}
	if err != nil {
		return err
	}
	workbook, err := excelize.OpenFile(file.Name(), excelize.Options{UnzipSizeLimit: maxWorkbookBytes})
	if workbook != nil {
		t.cleanup = func() { _ = workbook.Close() } // Close only removes temporary files
	}
	if err != nil {
		return wrapWorkbookError(err)
	}
	if props, err := workbook.GetWorkbookProps(); err == nil && props.Date1904 != nil {
		t.Uses1904Epoch = *props.Date1904
	}
	if err := t.chooseSheet(workbook, opts); err != nil {
		return err
	}
	formatted, err := readFormattedRows(workbook, t.Sheet)
	if err != nil {
		return err
	}
	sheet, err := workbook.Rows(t.Sheet)
	if err != nil {
		return wrapWorkbookError(err)
	}
	t.cleanup = func() { _, _ = sheet.Close(), workbook.Close() }
	t.readRecord = newSheetReader(sheet, true)
	rows, err := readAhead(t.readRecord)
	if err != nil {
		return err
	}
	t.detectDurationColumns(rows, formatted)
	return t.applyHeader(rows, opts)
}

func wrapWorkbookError(err error) error {
	return fmt.Errorf("the file is not a complete xlsx workbook (%w); save it again, or as CSV", err)
}

// checkWorkbook limits the workbook's uncompressed size and validates the XML of its sheets, because excelize
// treats an XML error as the end of the rows, and buffers cells of any size.
func checkWorkbook(file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return wrapWorkbookError(err)
	}
	var totalBytes, inMemoryBytes uint64
	var streamed []*zip.File
	for _, part := range archive.File {
		n := min(part.UncompressedSize64, maxWorkbookBytes+1)
		name := strings.ToLower(part.Name)
		if totalBytes += n; path.Dir(name) == "xl/worksheets" && path.Ext(name) == ".xml" || name == "xl/sharedstrings.xml" {
			streamed = append(streamed, part)
		} else {
			inMemoryBytes += n
		}
	}
	switch {
	case totalBytes > uint64(max(ratioExemptBytes, maxCompressionRatio*size)):
		return errCompressionRatio
	case totalBytes > maxWorkbookBytes || inMemoryBytes > maxInMemoryPartBytes:
		return SizeLimitError("the workbook decompresses to more than 1 GiB, or to more than 64 MiB excluding its cells; save the sheet as CSV")
	}
	for _, part := range streamed {
		if err := checkXML(part); errors.Is(err, errRowTooLong) {
			return SizeLimitError("a row of the workbook exceeds 1 MiB; remove its long cells, or save the sheet as CSV")
		} else if err != nil {
			return wrapWorkbookError(err)
		}
	}
	return nil
}

func checkXML(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	buffer := &rowBuffer{r: content}
	decoder := xml.NewDecoder(buffer)
	for depth, rowDepth := 0, 0; depth <= maxXMLDepth; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; rowDepth == 0 && (token.Name.Local == "row" || token.Name.Local == "si") {
				rowDepth = depth
			}
		case xml.EndElement:
			if depth--; depth < rowDepth {
				rowDepth = 0
			}
		}
		if rowDepth == 0 {
			buffer.consumeTo(decoder.InputOffset())
		}
	}
	return errors.New("its XML is nested too deeply")
}

// chooseSheet selects opts.Sheet or, by default, the first visible sheet with the highest header score.
func (t *Table) chooseSheet(workbook *excelize.File, opts *Options) error {
	names := workbook.GetSheetList()
	t.Sheets = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		visible, err := workbook.GetSheetVisible(name)
		return err != nil || !visible
	})
	if opts.Sheet != "" {
		found := FindColumns(names, opts.Sheet)
		if len(found) == 0 {
			return fmt.Errorf("--sheet: the workbook has no sheet %.40q; it has %s", opts.Sheet, FormatNames(names))
		}
		t.Sheet = names[found[0]]
		return nil
	}
	bestScore := -1
	for _, name := range t.Sheets {
		rows, err := readFormattedRows(workbook, name)
		if err != nil {
			return err
		}
		if _, score := findHeader(rows, opts.ExpectedColumns); score > bestScore {
			t.Sheet, bestScore = name, score
		}
	}
	if bestScore < 0 {
		return wrapWorkbookError(errors.New("it has no visible sheet"))
	}
	return nil
}

// readFormattedRows returns the first rows of a sheet, with cells formatted as a spreadsheet displays them.
func readFormattedRows(workbook *excelize.File, name string) ([]Record, error) {
	sheet, err := workbook.Rows(name)
	if err != nil {
		return nil, wrapWorkbookError(err)
	}
	defer sheet.Close()
	return readAhead(newSheetReader(sheet, false))
}

func newSheetReader(sheet *excelize.Rows, raw bool) func(*Record) error {
	line, ended := 0, false
	return func(r *Record) error {
		if ended = ended || !sheet.Next(); ended {
			if err := sheet.Error(); err != nil {
				return wrapWorkbookError(err)
			}
			return io.EOF
		}
		cells, err := sheet.Columns(excelize.Options{RawCellValue: raw})
		if line++; err != nil {
			return wrapWorkbookError(err)
		}
		*r = Record{Line: line, Cells: cells}
		return nil
	}
}

var durationPattern = regexp.MustCompile(`^\d+(:\d\d){1,2}([.,]\d+)?$`)

// detectDurationColumns marks the columns that have a cell stored as a number but displayed as m:ss or h:mm:ss.
func (t *Table) detectDurationColumns(raw, formatted []Record) {
	t.DurationColumns = map[int]bool{}
	for i := range min(len(raw), len(formatted)) {
		for column, cell := range raw[i].Cells {
			if raw[i].Line == formatted[i].Line && !strings.Contains(cell, ":") && durationPattern.MatchString(formatted[i].Cell(column)) {
				t.DurationColumns[column] = true
			}
		}
	}
}
