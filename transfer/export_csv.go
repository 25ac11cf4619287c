package transfer

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// valuePrefix distinguishes a board column from an entry field with the same name.
const valuePrefix = "values."

// buildExportHeader returns the column names of an export: the entry's fields, the board's columns, and data.
func buildExportHeader(columns []string) []string {
	header := []string{"period", "scope", "rank", "member", "score", "time"}
	reserved := append([]string{"data", "scopes"}, header...)
	for _, name := range columns {
		normalized := tabular.NormalizeName(name)
		if slices.Contains(reserved, normalized) || normalized == "" || strings.HasPrefix(normalized, valuePrefix) || tabular.StartsFormula(name) {
			name = valuePrefix + name
		}
		header = append(header, name)
	}
	return append(header, "data")
}

// WritePageCSV writes the entries of page to w in the CSV format of Export.
func WritePageCSV(w io.Writer, page laurel.Page) error {
	var columns []string
	if len(page.Entries) > 0 {
		for _, value := range page.Entries[0].Values {
			columns = append(columns, value.Name)
		}
	}
	out := newCSVWriter(w, columns)
	for i := range page.Entries {
		if err := out.writeEntry(page.Period.ID, page.Scope, &page.Entries[i]); err != nil {
			return err
		}
	}
	return out.finish()
}

type csvWriter struct{ out *bufio.Writer }

func newCSVWriter(w io.Writer, columns []string) csvWriter {
	var line []byte
	for _, name := range buildExportHeader(columns) {
		line = append(tabular.AppendCSVCell(line, name), ',')
	}
	line[len(line)-1] = '\n'
	out := bufio.NewWriterSize(w, bufferBytes)
	_, _ = out.Write(line) // bufio.Writer returns the error again from every later call
	return csvWriter{out}
}

func (c csvWriter) writeEntry(period, scope string, e *laurel.Entry) error {
	line := append(append(c.out.AvailableBuffer(), period...), ',')
	line = append(tabular.AppendCSVCell(line, scope), ',')
	line = append(strconv.AppendInt(line, int64(e.Rank), 10), ',')
	line = append(tabular.AppendCSVCell(line, e.Member), ',')
	line = append(e.Score.AppendJSON(line), ',')
	line = append(e.Time.UTC().AppendFormat(line, time.RFC3339Nano), ',')
	for _, value := range e.Values {
		line = append(value.Number.AppendJSON(line), ',')
	}
	_, err := c.out.Write(append(tabular.AppendCSVCell(line, string(e.Data)), '\n'))
	return err
}

func (c csvWriter) finish() error { return c.out.Flush() }
