package main

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
	"github.com/laurel/laurel/transfer"
)

func (a *app) printImportReport(report transfer.Report, format output.Format) error {
	for _, row := range report.BadRows {
		a.printer.Messagef("Skipped %s", row)
	}
	if omittedCount := report.Bad - len(report.BadRows); omittedCount > 0 {
		a.printer.Messagef("Skipped %d more.", omittedCount)
	}
	for _, note := range report.Notes {
		a.printer.Messagef("%s", note)
	}
	if report.Earlier > 0 && report.Earlier+report.Bad == report.Rows {
		a.printer.Messagef("This file was already imported into %s, so nothing is added. To count its rows again, pass --again.", report.Board)
	}
	if format == output.JSON {
		return a.printer.PrintJSON(report)
	}
	if report.DryRun {
		if err := a.printFileAnalysis(report); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(a.printer.Stdout, formatImportSummary(report))
	return err
}

func formatImportSummary(report transfer.Report) string {
	var parts []string
	for _, part := range []struct {
		rowCount int
		label    string
	}{{report.Applied, "applied"}, {report.Unchanged, "unchanged"}, {report.Duplicate, "duplicate"}, {report.Earlier, "already imported"}, {report.Bad, "skipped"}} {
		if part.rowCount > 0 {
			parts = append(parts, fmt.Sprint(part.rowCount, " ", part.label))
		}
	}
	board := report.Board
	if report.Created {
		board = "the new board " + board
	}
	summary := fmt.Sprintf("%s for %s: %s.", output.FormatCount(report.Rows, "row", "rows"), board, cmp.Or(strings.Join(parts, ", "), "nothing to add"))
	if report.DryRun {
		return "Dry run, nothing written. " + summary
	}
	return summary
}

func (a *app) printFileAnalysis(report transfer.Report) error {
	file := report.File
	description := "Format: " + file.Format
	for _, part := range [][2]string{{", delimiter %q", file.Delimiter}, {", sheet %q", file.Sheet}} {
		if part[1] != "" {
			description += fmt.Sprintf(part[0], part[1])
		}
	}
	if file.HeaderLine > 0 {
		description += fmt.Sprintf(", header on line %d", file.HeaderLine)
	}
	spec, err := json.Marshal(report.Spec, output.JSONOptions)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.printer.Stdout, "%s\nSpec:   %s\n\n", table.Escape(description), table.Escape(string(spec)))
	fields := table.New(table.Column{Title: "FIELD"}, table.Column{Title: "FROM"}, table.Column{Title: "READ AS", Optional: true})
	for _, field := range file.Fields {
		if field.Constant != "" {
			field.Column = "always " + field.Constant
		}
		fields.AddRow(field.Name, field.Column, field.Spelling)
	}
	for _, t := range []*table.Table{fields, newSampleTable(report)} {
		if err := t.Print(a.printer.Stdout); err != nil {
			return err
		}
		fmt.Fprintln(a.printer.Stdout)
	}
	return nil
}

func newSampleTable(report transfer.Report) *table.Table {
	columns := []table.Column{{Title: "LINE", AlignRight: true}, {Title: "MEMBER"}, {Title: "SCORE", AlignRight: true, Optional: true}}
	for _, c := range report.Spec.Columns {
		columns = append(columns, table.Column{Title: strings.ToUpper(c.Name), AlignRight: true})
	}
	for _, title := range []string{"TIME", "PERIOD", "SCOPES", "ID", "DATA"} {
		columns = append(columns, table.Column{Title: title, Optional: true})
	}
	rows := table.New(columns...)
	for _, row := range report.Sample {
		cells, timeText := []string{strconv.Itoa(row.Line), row.Member, row.Score.String()}, ""
		for _, c := range report.Spec.Columns {
			cells = append(cells, row.Values[c.Name].String())
		}
		if !row.Time.IsZero() {
			timeText = row.Time.Format(output.TimeLayout)
		}
		rows.AddRow(append(cells, timeText, row.Period, strings.Join(row.Scopes, ", "), row.ID, string(row.Data))...)
	}
	return rows
}
