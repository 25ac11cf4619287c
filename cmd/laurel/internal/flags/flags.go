// Package flags defines and validates the flags that several commands share: the store, the source database,
// the ranking selector, a board's spec, limits and the output format. Each group is a struct whose Register
// method adds its flags to a command. Invalid values are reported as a UsageError.
package flags

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

// UsageError is an invalid command line that was detected after flag parsing. The exit status is 2.
type UsageError struct{ error }

// UsageErrorf returns a UsageError with a message formatted as by fmt.Errorf.
func UsageErrorf(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// AddFormat adds --format, which accepts table (the default), json and extraFormats.
func AddFormat(cmd *cobra.Command, extraFormats ...output.Format) *output.Format {
	choices := []string{string(output.Table), string(output.JSON)}
	for _, format := range extraFormats {
		choices = append(choices, string(format))
	}
	format := new(output.Table)
	AddChoice(cmd, format, "format", "the output format; json is the HTTP response body", choices...)
	return format
}

// AddPagination adds --limit and --cursor, which select a page of a list.
func AddPagination(cmd *cobra.Command) *laurel.ListQuery {
	query := &laurel.ListQuery{Limit: 100}
	cmd.Flags().Var(Count(&query.Limit), "limit", "the maximum number of items, up to 1,000")
	cmd.Flags().StringVar(&query.Cursor, "cursor", "", "continue from the `cursor` of the previous page")
	return query
}

// AddYes adds --yes, which skips a confirmation prompt.
func AddYes(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("yes", false, "do not ask for confirmation")
}

// RegisterCompletions makes shell completion offer values for the flag with this name.
func RegisterCompletions(cmd *cobra.Command, name string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// readTextFile reads the small text file at path, or standard input if path is "-".
func readTextFile(cmd *cobra.Command, path string) (text []byte, err error) {
	file := io.NopCloser(cmd.InOrStdin())
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	defer file.Close()
	return settings.ReadText(file)
}
