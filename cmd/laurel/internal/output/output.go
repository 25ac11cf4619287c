// Package output formats what commands print. Results go to standard output, as a table, JSON or CSV, and
// messages go to standard error. Members, scopes and data are untrusted, so terminal control characters in
// them are escaped.
package output

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"

	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

// Format is a value of the --format flag.
type Format string

// The output formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// JSONOptions fixes the encoding of printed JSON, which scripts parse: map keys are sorted, nil slices are
// null, and users' data passes through even with duplicate names.
var JSONOptions = jsonv1.DefaultOptionsV1()

// Printer writes a command's results and messages.
type Printer struct {
	Stdout *Stream
	Stderr io.Writer
}

// NewPrinter returns a Printer for the process's output streams.
func NewPrinter(stdout, stderr io.Writer) *Printer {
	return &Printer{Stdout: &Stream{destination: stdout}, Stderr: stderr}
}

// Messagef writes an escaped message and a newline to standard error.
func (p *Printer) Messagef(format string, args ...any) {
	// Database drivers indent multi-line errors with tabs, which would be printed as escapes.
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n\t", "\n  ")
	fmt.Fprintln(p.Stderr, table.EscapeLines(text))
}

// PrintJSON prints value as one line of JSON.
func (p *Printer) PrintJSON(value any) error {
	encoded, err := json.Marshal(value, JSONOptions, jsontext.EscapeForHTML(false))
	if err != nil {
		return err
	}
	return p.PrintLine(string(encoded))
}

// PrintLine prints text, escaped, and a newline.
func (p *Printer) PrintLine(text string) error {
	_, err := fmt.Fprintln(p.Stdout, table.Escape(text))
	return err
}

// PrintResult prints result if format is JSON. Otherwise it prints rows, unless that table is empty.
func (p *Printer) PrintResult(format Format, result any, rows *table.Table) error {
	switch {
	case format == JSON:
		return p.PrintJSON(result)
	case rows.Len() == 0:
		return nil
	}
	return rows.Print(p.Stdout)
}

// PrintSummary prints result if format is JSON. Otherwise it prints one line, formatted from summary and args.
func (p *Printer) PrintSummary(format Format, result any, summary string, args ...any) error {
	if format == JSON {
		return p.PrintJSON(result)
	}
	return p.PrintLine(fmt.Sprintf(summary, args...))
}

// PrintSecret prints result if format is JSON. Otherwise it prints only secret, for a script to capture.
func (p *Printer) PrintSecret(format Format, result any, secret string) error {
	return p.PrintSummary(format, result, "%s", secret)
}

// PrintList is PrintResult for one page of a list. It also writes emptyMessage if rows is empty, or the flag
// that fetches the next page if nextCursor is set.
func (p *Printer) PrintList(format Format, result any, rows *table.Table, nextCursor, emptyMessage string) error {
	err := p.PrintResult(format, result, rows)
	if rows.Len() == 0 {
		p.Messagef("%s", emptyMessage)
	} else if nextCursor != "" && err == nil {
		p.Messagef("For the next page, add --cursor=%s", nextCursor)
	}
	return err
}
