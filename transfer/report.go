package transfer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

const sampleRowCount = 5

// describeFile reports the file's detected format and the source of each field.
func (j *importJob) describeFile() File {
	t := j.table
	file := File{
		Format: string(t.Format), Gzip: t.Gzip, Sheet: t.Sheet, HeaderLine: t.HeaderLine,
		Columns: append([]string{}, t.Columns...), Fields: []Field{},
	}
	if t.Delimiter != 0 {
		file.Delimiter = string(t.Delimiter)
	}
	formatDescriptions := map[*fieldBinding]string{j.bindings.time: j.describeTimeFormat()}
	for _, binding := range j.bindings.numbers {
		if formatDescriptions[binding.fieldBinding] = "decimal point"; binding.format.Separator == tabular.Comma {
			formatDescriptions[binding.fieldBinding] = "decimal comma"
		}
		if binding.isDuration {
			formatDescriptions[binding.fieldBinding] = "length of time, in seconds"
		}
	}
	for _, binding := range j.bindings.all {
		if binding.constant != "" {
			file.Fields = append(file.Fields, Field{Name: binding.field, Constant: binding.constant})
		} else if binding.isPresent() {
			file.Fields = append(file.Fields, Field{Name: binding.field, Column: binding.header, Spelling: formatDescriptions[binding]})
		}
	}
	return file
}

func (j *importJob) describeTimeFormat() string {
	parser := &j.analysis.timeParser
	formats := slices.DeleteFunc([]string{string(parser.Order), string(parser.NumericFormat)}, func(format string) bool { return format == "" })
	return strings.Join(append(formats, "in "+j.spec.Timezone+" unless it says otherwise"), ", ")
}

// collectNotes returns the warnings that do not stop the import.
func (j *importJob) collectNotes() (notes []string) {
	hasCalendarPeriod := slices.ContainsFunc(j.spec.Periods, func(kind string) bool { return kind != "all" })
	if !j.analysis.hasTimes && hasCalendarPeriod && !j.bindings.period.isPresent() && j.analysis.rowCount > 0 {
		notes = append(notes, "The rows have no times, so they count for the current period. Specify a time column with --time.")
		if j.isNewBoard && j.spec.Op == laurel.Add && !j.opts.DryRun {
			notes = append(notes, "Delete the board before importing the file that way, or its rows count twice.")
		}
	}
	for _, binding := range j.bindings.numbers {
		if !binding.isPresent() && j.analysis.rowCount > 0 {
			notes = append(notes, fmt.Sprintf("The file has no values for the board's column %q, which is left unchanged. Specify its source with %s.", binding.name, binding.flag))
		}
	}
	if j.createsBoardFromExport() && (slices.Contains(j.table.Columns, "values") || !j.isJSON() && len(j.table.Columns) > len(buildExportHeader(nil))) {
		notes = append(notes, "The exported board has columns, but the new board has only their score. To keep them, import with that board's --spec.")
	}
	if t := j.table; len(t.Sheets) > 1 && j.opts.Sheet == "" {
		notes = append(notes, fmt.Sprintf("Of the sheets %s, only %q was read. Choose another with --sheet.", tabular.FormatNames(t.Sheets), t.Sheet))
	}
	return j.analysis.confusableScopes.appendNote(j.analysis.confusableMembers.appendNote(notes, "members"), "scopes")
}

// collectSample returns the first sampleRowCount valid rows, for a dry run.
func (j *importJob) collectSample(badRows []laurel.BadRow) (sample []SampleRow, err error) {
	for row, err := range j.iterateRows {
		if err != nil || len(sample) == sampleRowCount {
			return sample, err
		}
		if row.Err != nil || slices.ContainsFunc(badRows, func(b laurel.BadRow) bool { return b.Line == row.Line }) {
			continue
		} else if len(badRows) == laurel.MaxListedRows && row.Line > badRows[len(badRows)-1].Line {
			break // badRows is truncated, so this row may be invalid too
		}
		submission := row.Submission
		submission.Values, submission.Scopes, submission.Data = maps.Clone(row.Values), slices.Clone(row.Scopes), slices.Clone(row.Data)
		sample = append(sample, SampleRow{Line: row.Line, Period: row.Period, Submission: submission})
	}
	return sample, nil
}
