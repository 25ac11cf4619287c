package tabular

import (
	"errors"
	"io"
	"slices"
	"strconv"
)

// readAhead returns up to lookaheadRows non-empty rows. On an error, it also returns the rows before it.
func readAhead(read func(*Record) error) (rows []Record, err error) {
	var r Record
	for size := 0; len(rows) < lookaheadRows && size < MaxRowBytes; {
		if err := read(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		if !r.isEmpty() {
			rows = append(rows, Record{r.Line, slices.Clone(r.Cells), slices.Clone(r.IsLiteral), r.Err})
		}
		for _, cell := range r.Cells {
			size += len(cell)
		}
	}
	return rows, nil
}

// findHeader returns the index and score of the most likely header in rows. A row that contains the first of
// expectedColumns scores by how many of them it contains. Any other row scores lower, by its number of non-empty
// cells.
func findHeader(rows []Record, expectedColumns []string) (index, bestScore int) {
	for i := range rows {
		cellCount, matchCount := 0, 0
		for _, cell := range rows[i].Cells {
			if cell != "" {
				cellCount++
			}
		}
		for n, name := range expectedColumns {
			if len(FindColumns(rows[i].Cells, name)) > 0 {
				matchCount++
			} else if n == 0 {
				break
			}
		}
		if score := max(matchCount*columnMatchScore, min(cellCount, columnMatchScore-1)); score > bestScore {
			index, bestScore = i, score
		}
	}
	return index, bestScore
}

// columnMatchScore is what each expected column adds to a header's score. It exceeds any score by cell count.
const columnMatchScore = 1 << 16

func (t *Table) applyHeader(rows []Record, opts *Options) error {
	if len(rows) == 0 {
		return errors.New("the file is empty")
	}
	i, _ := findHeader(rows, opts.ExpectedColumns)
	if !opts.NoHeader {
		t.Columns, t.HeaderLine, t.bufferedRows = rows[i].Cells, rows[i].Line, rows[i+1:]
		return nil
	}
	for n := range rows[0].Cells {
		t.Columns = append(t.Columns, strconv.Itoa(n+1))
	}
	t.bufferedRows = rows
	return nil
}
