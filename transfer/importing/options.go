// Package importing defines the options and the report of an import, which clients and servers exchange. Unlike
// package transfer, it does not depend on the file parsers.
package importing

import (
	"github.com/laurel/laurel"
)

// Options control how a file is imported. Each field is named after its flag, and the zero value suits most files.
type Options struct {
	// Member, Score, Time and Scopes are column names. The defaults are member, score, time and scope.
	Member, Score, Time string
	Scopes              []string
	// ID is the name of a column of submit ids. There is no default.
	ID string
	// Values maps the board's columns to the file's, each as NAME=COLUMN, or as NAME=1 to count rows. By default,
	// a board column is read from the file column with the same name.
	Values []string
	// Ignore lists columns that must not be used as a default.
	Ignore []string
	// IntoPeriod is a period id that makes every row a finished entry of that period. IntoScope is a scope for
	// every row.
	IntoPeriod, IntoScope string

	// FileFormat is csv, tsv, jsonl, json or xlsx. By default, it is detected from the content.
	FileFormat string
	// Encoding is required for text that is not UTF-8 and has no byte-order mark.
	Encoding string
	// Delimiter is one character, or "tab". Sheet is the name of a worksheet. By default, both are detected from
	// the header.
	Delimiter, Sheet string
	// NoHeader names the columns 1, 2, 3 and so on.
	NoHeader bool
	// Decimal is the decimal separator, "point" or "comma". DateFormat is dmy, mdy, ymd, excel, unix, unix-ms,
	// unix-us or unix-ns. By default, both are detected per column.
	Decimal, DateFormat string
	// Round rounds numbers that have more decimals than the board, half away from zero.
	Round bool

	// Spec creates the board if it does not exist. Otherwise, the fields that are set must match the board's spec.
	Spec laurel.Spec
	// Decimals, if set, overrides Spec.Decimals, whose zero value means the number of decimals detected in the
	// file.
	Decimals *int

	// SkipBad reports invalid rows and imports the others. DryRun only validates. Again applies the rows again
	// even if an import of the same file has finished.
	SkipBad, DryRun, Again bool
	// MaxBytes defaults to transfer.DefaultMaxBytes.
	MaxBytes int64
}
