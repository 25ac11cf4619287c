package laureltype

import (
	"fmt"
	"iter"
	"strings"
)

// MaxListedRows is the maximum number of invalid rows that an ImportReport lists.
const MaxListedRows = 1000

// Import is a sequence of rows to load into a board, and the options for loading them.
type Import struct {
	// Rows is iterated up to three times, to validate and then to write, and must yield the same rows each
	// time. It may reuse the row that it yields. An error from it aborts the import.
	Rows iter.Seq2[*ImportRow, error]
	// Columns maps a field (member, score, values.NAME and so on) to the column name for error messages.
	Columns map[string]string
	// Fingerprint identifies the rows, for example by a hash of their file and its parsing options. An
	// import with the fingerprint of an earlier one writes only the rows that the earlier one did not.
	Fingerprint string
	// Subject, if set, identifies only the members and numbers of the rows. Unless Again is set, a board that
	// sums rejects the Subject of an earlier import with a different Fingerprint, which would count them twice.
	Subject string
	// Again rewrites the rows of a completed import. An interrupted import is only resumed.
	Again bool
	// Spec, if set, is used to create the board if it does not exist.
	Spec *Spec
	// SkipBad reports invalid rows and continues. Otherwise the first invalid row aborts the import.
	SkipBad bool
	// DryRun validates the rows without writing them.
	DryRun bool
}

// ImportRow is one row of an import: a submission that may also write to closed periods.
type ImportRow struct {
	Submission
	// Period, if set, is a period id. The row is then a final entry, which replaces the member's entry in
	// that period and in the row's scope, or in the overall ranking if it has no scope.
	Period string
	// Line is the line number of the row in its file.
	Line int
	// Err, if set, is the reason why the row could not be read.
	Err error
}

// ImportReport is the result of an import.
type ImportReport struct {
	Board   string `json:"board"`
	Created bool   `json:"created"`
	// Rows is the sum of the five counts that follow. A dry run reports the counts that an import would
	// currently produce.
	Rows      int `json:"rows"`
	Applied   int `json:"applied"`
	Unchanged int `json:"unchanged"`
	// Duplicate counts the rows whose id had already been used, and Earlier those that an earlier run processed.
	Duplicate int `json:"duplicate"`
	Earlier   int `json:"earlier"`
	Bad       int `json:"bad"`
	// BadRows lists the first 1,000 invalid rows.
	BadRows []BadRow `json:"bad_rows,omitempty"`
}

// BadRow is a row that an import rejected.
type BadRow struct {
	Line   int    `json:"line"`
	Column string `json:"column,omitempty"`
	Code   Code   `json:"code"`
	Field  string `json:"field,omitempty"`
	Detail string `json:"detail"`
}

// String returns the error message, prefixed with the row's line and column.
func (row BadRow) String() string {
	if row.Column == "" {
		return fmt.Sprintf("line %d: %s", row.Line, row.Detail)
	}
	return fmt.Sprintf("line %d, column %q: %s", row.Line, row.Column, strings.TrimPrefix(row.Detail, row.Field+": "))
}
