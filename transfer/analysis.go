package transfer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// literalPrefix marks a spooled number in JSON syntax, which is independent of its column's decimal separator.
const literalPrefix = "\x00"

// A fileAnalysis holds the statistics gathered while reading the file, except those in each numberBinding.
type fileAnalysis struct {
	rowCount     int
	timeDetector tabular.TimeDetector
	timeParser   tabular.TimeParser
	hasTimes     bool
	// duplicates is nil if duplicate members are allowed.
	duplicates *duplicateDetector
	// periodKinds lists the kinds of the period ids in the file.
	periodKinds                         []string
	lastPeriod                          string
	confusableMembers, confusableScopes confusableDetector
	// lastMember is the member cell of the last row.
	lastMember tabular.LocatedCell
}

// spoolFile reads the whole file, analyzes it, and writes the bound cells to the spool.
func (j *importJob) spoolFile(ctx context.Context) error {
	if err := j.createBindings(); err != nil {
		return err
	}
	if j.isNewBoard && j.spec.Op == "" {
		j.analysis.duplicates = newDuplicateDetector()
	}
	row, columnCount := &spooledRow{cells: make([]string, len(j.bindings.all))}, -1
	for {
		record, err := j.table.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if columns := j.table.Columns; len(columns) > columnCount {
			if err := j.updateBindings(columnCount < 0); err != nil {
				return err
			}
			columnCount = len(columns)
		}
		if record == nil {
			break
		}
		j.extractRow(row, record)
		if err := j.spool.addRow(row); err != nil {
			return err
		}
		if j.analysis.rowCount++; j.analysis.rowCount%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if j.analysis.rowCount == 0 && len(j.table.Columns) == 0 {
		return j.spool.flush()
	}
	return cmp.Or(j.checkRequiredColumns(), j.spool.flush())
}

// updateBindings binds the table's current columns. It checks a header for required columns immediately. For JSON,
// that check is deferred, because later objects may add fields.
func (j *importJob) updateBindings(isFirstCall bool) error {
	if err := j.bindings.bindColumns(j.table.Columns); err != nil || !isFirstCall || j.isJSON() {
		return err
	}
	for _, binding := range j.bindings.numbers {
		binding.isDuration = j.table.DurationColumns[binding.columnIndex]
	}
	return j.checkRequiredColumns()
}

// extractRow copies the bound cells of record to row, and adds them to the analysis.
func (j *importJob) extractRow(row *spooledRow, record *tabular.Record) {
	if row.line, row.errorMessage = record.Line, ""; record.Err != nil {
		row.errorMessage = record.Err.Error()
		clear(row.cells)
		return
	}
	bindings, analysis := &j.bindings, &j.analysis
	for i, binding := range bindings.all {
		row.cells[i] = record.Cell(binding.columnIndex)
	}
	row.cells[bindings.period.spoolIndex] = strings.TrimSpace(row.cells[bindings.period.spoolIndex])
	period := cmp.Or(bindings.period.constant, row.cells[bindings.period.spoolIndex])
	j.normalizeTextCell(row.cells, bindings.member, period != "")
	analysis.confusableMembers.observe(row.cells[bindings.member.spoolIndex])
	for _, scope := range bindings.scopes {
		j.normalizeTextCell(row.cells, scope, period != "")
		analysis.confusableScopes.observe(row.cells[scope.spoolIndex])
	}
	for _, number := range bindings.numbers {
		if cell := &row.cells[number.spoolIndex]; *cell != "" {
			*cell = j.extractNumber(number, record, period != "")
		}
	}
	if cell := &row.cells[bindings.time.spoolIndex]; *cell != "" {
		*cell, analysis.hasTimes = strings.TrimSpace(*cell), true
		analysis.timeDetector.Observe(row.line, *cell)
	}
	if analysis.lastMember = (tabular.LocatedCell{Line: row.line, Cell: row.cells[bindings.member.spoolIndex]}); period == "" && analysis.duplicates != nil {
		analysis.duplicates.observe(analysis.lastMember.Cell)
	} else if period != "" && period != analysis.lastPeriod {
		analysis.recordPeriod(period)
	}
}

// normalizeTextCell removes formula escaping or padding from a member or scope. isFinishedEntry means that the row
// has a period.
func (j *importJob) normalizeTextCell(cells []string, binding *fieldBinding, isFinishedEntry bool) {
	switch cell := &cells[binding.spoolIndex]; {
	case j.table.Delimiter != 0:
		*cell = tabular.UnescapeFormula(*cell)
	case j.table.Format == tabular.XLSX && !isFinishedEntry:
		// A workbook has no quotes to distinguish padding from content. Only the spaces in an export are
		// intentional.
		*cell = strings.TrimSpace(*cell)
	}
}

// extractNumber adds a number cell to its column's detector, and returns its spooled form.
func (j *importJob) extractNumber(binding *numberBinding, record *tabular.Record, isFinishedEntry bool) string {
	cell := record.Cells[binding.columnIndex]
	isLiteral := binding.columnIndex < len(record.IsLiteral) && record.IsLiteral[binding.columnIndex]
	if j.table.Format == tabular.XLSX {
		cell, isLiteral = j.normalizeWorkbookNumber(binding, cell, isFinishedEntry)
	}
	if isLiteral {
		binding.detector.ObserveLiteral(cell)
		return literalPrefix + cell
	}
	cell = strings.ReplaceAll(cell, literalPrefix, " ")
	binding.detector.Observe(record.Line, cell)
	return cell
}

// normalizeWorkbookNumber removes the rounding error of a workbook's double, and converts a duration to seconds.
// An export stores long numbers as text, so those of a finished entry are not rounded.
func (j *importJob) normalizeWorkbookNumber(binding *numberBinding, cell string, isFinishedEntry bool) (text string, isLiteral bool) {
	_, fraction, _ := strings.Cut(cell, ".")
	if binding.isDuration {
		return tabular.ConvertDaysToSeconds(cell), tabular.IsDouble(cell)
	} else if !isFinishedEntry || len(fraction) > laurel.MaxDecimals {
		cell = tabular.RoundDouble(cell)
	}
	// A number with three decimals could also be text with a thousands separator.
	return cell, tabular.IsDouble(cell) && len(fraction) != 3
}

func (a *fileAnalysis) recordPeriod(id string) {
	a.lastPeriod = id
	if kind := detectPeriodKind(id); kind != "" && !slices.Contains(a.periodKinds, kind) {
		a.periodKinds = append(a.periodKinds, kind)
	}
}
