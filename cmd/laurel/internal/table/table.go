// Package table prints aligned text tables, and escapes untrusted text for display on a terminal.
package table

import (
	"bufio"
	"io"
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Column is a column's title and layout.
type Column struct {
	Title string
	// AlignRight aligns the cells to the right, as is usual for numbers.
	AlignRight bool
	// Optional omits the column if all its cells are empty.
	Optional bool
}

// Table buffers rows until Print aligns them.
type Table struct {
	columns []Column
	// widths holds the display width of each column's widest cell. It excludes the title, so 0 means an empty
	// column.
	widths []int
	rows   [][]string
}

// New returns a table without rows.
func New(columns ...Column) *Table {
	return &Table{columns: columns, widths: make([]int, len(columns))}
}

// AddRow appends a row, with at most one cell per column, and escapes the cells.
func (t *Table) AddRow(cells ...string) {
	row := make([]string, len(t.columns))
	for i, cell := range cells {
		row[i] = Escape(cell)
		t.widths[i] = max(t.widths[i], displaywidth.String(row[i]))
	}
	t.rows = append(t.rows, row)
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.rows) }

// Print writes the titles and the rows.
func (t *Table) Print(w io.Writer) error {
	titles, widths := make([]string, len(t.columns)), make([]int, len(t.columns))
	for i, column := range t.columns {
		if t.widths[i] > 0 || !column.Optional {
			titles[i] = Escape(column.Title)
			widths[i] = max(t.widths[i], displaywidth.String(titles[i]))
		}
	}
	out := bufio.NewWriter(w)
	for _, row := range append([][]string{titles}, t.rows...) {
		if _, err := out.WriteString(t.formatRow(row, widths)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (t *Table) formatRow(row []string, widths []int) string {
	cells := make([]string, 0, len(row))
	for i, cell := range row {
		if widths[i] == 0 {
			continue
		}
		padding := strings.Repeat(" ", widths[i]-displaywidth.String(cell))
		if t.columns[i].AlignRight {
			cells = append(cells, padding+cell)
		} else {
			cells = append(cells, cell+padding)
		}
	}
	return strings.TrimRight(strings.Join(cells, "  "), " ") + "\n"
}
