package importing

import "github.com/laurel/laurel"

// Report describes how a file was interpreted, and the result of its import.
type Report struct {
	laurel.ImportReport
	DryRun bool `json:"dry_run"`
	// Spec is the board's spec or, in a dry run, the spec that a new board would have.
	Spec laurel.Spec `json:"spec"`
	File File        `json:"file"`
	// Sample holds the first valid rows of a dry run.
	Sample []SampleRow `json:"sample,omitempty"`
	// Notes are warnings that did not stop the import.
	Notes []string `json:"notes,omitempty"`
}

// File describes how a file was parsed.
type File struct {
	Format    string `json:"format"`
	Gzip      bool   `json:"gzip,omitempty"`
	Delimiter string `json:"delimiter,omitempty"`
	Sheet     string `json:"sheet,omitempty"`
	// HeaderLine is 0 for a file without a header.
	HeaderLine int      `json:"header_line,omitempty"`
	Columns    []string `json:"columns"`
	Fields     []Field  `json:"fields"`
}

// Field describes the source of one field of each row.
type Field struct {
	// Name is member, score, time, scopes, id, period, data, or values.NAME.
	Name string `json:"name"`
	// One of Column and Constant is set.
	Column   string `json:"column,omitempty"`
	Constant string `json:"constant,omitempty"`
	// Spelling describes the number or time format of the column.
	Spelling string `json:"spelling,omitempty"`
}

// SampleRow is a parsed row.
type SampleRow struct {
	Line   int    `json:"line"`
	Period string `json:"period,omitempty"`
	laurel.Submission
}
