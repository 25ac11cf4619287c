package transfer

import (
	"cmp"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
	"github.com/laurel/laurel/transfer/importing"
)

// DefaultMaxBytes is the default of Options.MaxBytes, the limit on a file's uncompressed size.
const DefaultMaxBytes = 4 << 30

// The options and report of an import are defined in package importing.
type (
	// Options control how a file is imported.
	Options = importing.Options
	// Report describes how a file was interpreted, and the result of its import.
	Report = importing.Report
	// File describes how a file was parsed.
	File = importing.File
	// Field describes the source of one field of each row.
	Field = importing.Field
	// SampleRow is a parsed row.
	SampleRow = importing.SampleRow
)

// SpecParameters is [importing.SpecParameters].
var SpecParameters = importing.SpecParameters

// ParseQuery is [importing.ParseQuery].
func ParseQuery(query url.Values) (Options, error) { return importing.ParseQuery(query) }

// parsedOptions holds the parsed form of the options that have their own syntax.
type parsedOptions struct {
	fileOptions      tabular.Options
	decimalSeparator tabular.DecimalSeparator
	dateFormat       tabular.DateFormat
	valueSources     []valueSource
}

type valueSource struct{ name, column string }

var decimalSeparators = map[string]tabular.DecimalSeparator{"": 0, ".": tabular.Point, "point": tabular.Point, "dot": tabular.Point, ",": tabular.Comma, "comma": tabular.Comma}

func parseOptions(o *Options) (parsed parsedOptions, err error) {
	parsed.fileOptions = tabular.Options{
		Format: tabular.Format(o.FileFormat), Encoding: o.Encoding, Sheet: o.Sheet, NoHeader: o.NoHeader,
		MaxBytes:        cmp.Or(o.MaxBytes, DefaultMaxBytes),
		ExpectedColumns: append([]string{cmp.Or(o.Member, "member"), cmp.Or(o.Score, "score"), cmp.Or(o.Time, "time")}, o.Scopes...),
	}
	switch parsed.fileOptions.Format {
	case "", tabular.CSV, tabular.TSV, tabular.JSONL, tabular.JSON, tabular.XLSX:
	default:
		return parsed, withField("file_format", laurel.ErrInvalid.Errorf("--file-format: %.40q is not one of csv, tsv, jsonl, json, xlsx", o.FileFormat))
	}
	if parsed.fileOptions.Delimiter, err = parseDelimiter(o.Delimiter); err != nil {
		return parsed, err
	}
	var known bool
	if parsed.decimalSeparator, known = decimalSeparators[o.Decimal]; !known {
		return parsed, withField("decimal", laurel.ErrInvalid.Errorf("--decimal: %.40q is not point or comma; for the number of decimals, use --decimals", o.Decimal))
	}
	if parsed.dateFormat, err = tabular.ParseDateFormat(o.DateFormat); err != nil {
		return parsed, withField("date_format", laurel.ErrInvalid.Errorf("--date-format: %v", err))
	}
	for _, value := range o.Values {
		name, column, _ := strings.Cut(value, "=")
		if name == "" || column == "" {
			return parsed, withField("value", laurel.ErrInvalid.Errorf("--value: %.80q is not NAME=COLUMN, or NAME=1 to count rows", value))
		} else if parsed.findValueSource(name) != "" {
			return parsed, withField("value", laurel.ErrInvalid.Errorf("--value: %.70q appears twice; specify each of the board's columns once", name))
		}
		parsed.valueSources, parsed.fileOptions.ExpectedColumns = append(parsed.valueSources, valueSource{name, column}), append(parsed.fileOptions.ExpectedColumns, column)
	}
	return parsed, nil
}

func (parsed *parsedOptions) findValueSource(name string) string {
	for _, value := range parsed.valueSources {
		if value.name == name {
			return value.column
		}
	}
	return ""
}

func parseDelimiter(text string) (rune, error) {
	switch delimiter, size := utf8.DecodeRuneInString(text); {
	case text == "":
		return 0, nil
	case text == "tab" || text == `\t`:
		return '\t', nil
	case size == len(text) && !strings.ContainsRune("\"\r\n\x00\uFFFD", delimiter):
		return delimiter, nil
	}
	return 0, withField("delimiter", laurel.ErrInvalid.Errorf("--delimiter: %.40q is not a valid delimiter; use one character, or tab", text))
}
