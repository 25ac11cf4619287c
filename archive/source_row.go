package archive

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel"
)

// A rowDecoder converts the result rows of a Source for one board.
type rowDecoder struct {
	boardName string
	boardZone *time.Location
	// timeIsInstant means that the driver returns the time column in UTC. probe is nil unless it is needed.
	timeIsInstant bool
	probe         *zoneProbe
	// columns lists the columns to select. Each index field refers to it, and is -1 for an absent column.
	columns                                                                []sourceColumn
	memberIndex, timeIndex, dataIndex, boardIndex, periodIndex, scopeIndex int
	numberColumns                                                          []numberColumn
	boardHasColumns                                                        bool
}

type numberColumn struct {
	name            string
	index, decimals int
}

func (s *Source) newRowDecoder(ctx context.Context, q laurel.SourceQuery) (*rowDecoder, error) {
	available, err := s.loadColumns(ctx)
	if err != nil {
		return nil, err
	}
	d := &rowDecoder{boardName: q.Board, boardHasColumns: len(q.Spec.Columns) > 0}
	if d.boardZone, err = loadZone(q.Spec.Timezone); err != nil {
		return nil, err
	}
	selectColumn := func(name string, required bool) int {
		index, findErr := findColumn(available, name, required)
		if err == nil {
			err = findErr
		}
		// A column that is already selected, such as a board column called "time", is not reused for an optional
		// field.
		if index < 0 || !required && slices.Contains(d.columns, available[index]) {
			return -1
		}
		d.columns = append(d.columns, available[index])
		return len(d.columns) - 1
	}
	d.memberIndex = selectColumn("member", true)
	if !d.boardHasColumns {
		d.numberColumns = []numberColumn{{"score", selectColumn("score", true), q.Spec.Decimals}}
	}
	for _, column := range q.Spec.Columns {
		decimals := q.Spec.Decimals
		if column.Decimals != nil {
			decimals = *column.Decimals
		}
		d.numberColumns = append(d.numberColumns, numberColumn{column.Name, selectColumn(column.Name, true), decimals})
	}
	d.timeIndex, d.dataIndex = selectColumn("time", false), selectColumn("data", false)
	d.boardIndex, d.periodIndex, d.scopeIndex = selectColumn("board", false), selectColumn("period", false), selectColumn("scope", false)
	d.timeIsInstant = d.timeIndex >= 0 && s.db.instantType != "" && d.columns[d.timeIndex].typeName == s.db.instantType
	return d, err
}

func (d *rowDecoder) buildSelectClause(sqlDialect *dialect) string {
	names := make([]string, len(d.columns))
	for i, column := range d.columns {
		names[i] = sqlDialect.rawValuePrefix + sqlDialect.quoteIdentifier(column.name)
		if sqlDialect == mysqlDialect && column.typeName == "FLOAT" {
			names[i] += " + 0e0" // Converts to DOUBLE. The text protocol rounds a FLOAT to 6 digits.
		}
	}
	return "SELECT " + strings.Join(names, ", ")
}

// decodeRow returns false for a row of another board, whose numbers follow a different spec.
func (d *rowDecoder) decodeRow(cells []any) (row laurel.SourceRow, forBoard bool) {
	textAt := func(index int) string {
		if index < 0 {
			return ""
		}
		return formatCell(cells[index], d.columns[index].typeName)
	}
	if row.Board = textAt(d.boardIndex); row.Board != "" && row.Board != d.boardName {
		return row, false
	}
	row.Member, row.Period = textAt(d.memberIndex), textAt(d.periodIndex)
	if d.scopeIndex >= 0 {
		row.Scope = new(textAt(d.scopeIndex))
	}
	row.Err = d.decodeEntry(cells, &row)
	return row, true
}

func (d *rowDecoder) decodeEntry(cells []any, row *laurel.SourceRow) (err error) {
	if row.Member == "" {
		return errors.New("member is NULL or empty; exclude such rows with WHERE")
	}
	if d.boardHasColumns {
		row.Values = make(map[string]laurel.Number, len(d.numberColumns))
	}
	for _, column := range d.numberColumns {
		n, err := parseNumberCell(cells[column.index], d.columns[column.index].typeName, column.decimals)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", column.name, err)
		case d.boardHasColumns:
			row.Values[column.name] = n
		default:
			row.Score = n
		}
	}
	if d.timeIndex >= 0 {
		cell := cells[d.timeIndex]
		if row.Time, err = parseTimeCell(cell, d.columns[d.timeIndex].typeName, d.resolveZone(row.Member, cell)); err != nil {
			return fmt.Errorf("time: %w", err)
		}
	}
	if d.dataIndex >= 0 {
		data := strings.TrimSpace(formatCell(cells[d.dataIndex], ""))
		if data == "" {
			data = "null"
		}
		if data != "null" && (data[0] != '{' || !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))) {
			return fmt.Errorf("data: %.40q is not a JSON object; select an object or NULL", data)
		}
		row.Data = jsontext.Value(data)
	}
	return nil
}
