package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/laurel/laurel/cmd/laurel/internal/suggest"
)

// suggestCommand returns a message suffix with the commands that resemble name. It prefers subcommands with
// exactly that name, such as "board create" for "create".
func suggestCommand(cmd *cobra.Command, name string) string {
	var nested []string
	for _, sub := range cmd.Commands() {
		if found, _, _ := sub.Find([]string{name}); found != sub {
			nested = append(nested, sub.Name()+" "+found.Name())
		}
	}
	if len(nested) > 0 {
		return suggest.FormatSuffix("", nested)
	}
	return suggest.FormatSuffix("", cmd.SuggestionsFor(name))
}

// explainFlagError adds a suggested fix to the flag parser's errors.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				names = append(names, flag.Name)
			}
		})
		return fmt.Errorf("%w%s", err, suggest.FormatSuffix("--", suggest.FindSimilar(unknown.GetSpecifiedName(), names)))
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && strings.HasPrefix(invalid.GetFlag().Value.Type(), "int") {
		return fmt.Errorf("--%s: %q is not a 64-bit integer; use a value such as 10", invalid.GetFlag().Name, invalid.GetValue())
	}
	return err
}
