package flags

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/archive"
)

// Source holds the flags that specify the user's source database. Its JSON encoding is sent in the
// Laurel-Source header.
type Source struct {
	URL       string `json:"url"`
	Query     string `json:"query"`
	queryFile string
}

// Register adds --source, --query and --query-file to cmd.
func (f *Source) Register(cmd *cobra.Command) {
	flagSet := cmd.Flags()
	flagSet.StringVar(&f.URL, "source", "", "the `URL` of your own database, as for --sql; LAUREL_SOURCE keeps a password out of the process list")
	flagSet.StringVar(&f.Query, "query", "", "a `SELECT` on the source that returns member, score and optionally time, data, board, period and scope")
	flagSet.StringVar(&f.queryFile, "query-file", "", "`file` with that query, or - for standard input")
}

// IsSet reports whether a source was specified.
func (f *Source) IsSet() bool { return f.URL != "" }

// Normalize validates the flags, reads --query-file into Query, and makes a SQLite path in URL absolute.
func (f *Source) Normalize(cmd *cobra.Command) error {
	switch hasQuery := f.Query != "" || f.queryFile != ""; {
	case f.Query != "" && f.queryFile != "":
		return UsageErrorf("--query and --query-file are mutually exclusive; pass only one")
	case f.IsSet() && !hasQuery:
		return UsageErrorf("--source requires a query; pass --query or --query-file")
	case !f.IsSet() && hasQuery:
		return UsageErrorf("the query requires a source database; pass --source")
	case !f.IsSet():
		return nil
	case f.queryFile != "":
		text, err := readTextFile(cmd, f.queryFile)
		if err != nil {
			return fmt.Errorf("--query-file: %w", err)
		}
		f.Query = string(text)
	}
	f.URL = ResolveSQLURL(f.URL)
	source, err := f.Open()
	if err != nil {
		return UsageErrorf("--source: %w", err)
	}
	return source.Close()
}

// Open opens the source database.
func (f *Source) Open() (*archive.Source, error) { return archive.OpenSource(f.URL, f.Query) }

// ResolveSQLURL makes the path in a sqlite: URL absolute, so that the URL does not depend on the working
// directory. It returns any other URL unchanged.
func ResolveSQLURL(url string) string {
	if path, ok := strings.CutPrefix(url, "sqlite:"); ok && path != "" {
		if path, err := filepath.Abs(strings.TrimPrefix(path, "//")); err == nil {
			return "sqlite:" + path
		}
	}
	return url
}
