// Package settings sets the flags that the command line omits, from environment variables and a YAML config file,
// in that order of precedence.
package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// FileFlag is the name of the flag that specifies the config file.
const FileFlag = "config"

// commandLineOnlyAnnotation marks a flag that RequireCommandLine was called for.
const commandLineOnlyAnnotation = "command-line-only"

// confirmationFlags override a safety check or reverse a command's effect, in every command that has them.
var confirmationFlags = []string{"force", "yes", "lift", "again", "move", "prune", "accept-loss", "aside", "new-sql"}

// RequireCommandLine prevents the environment and the config file from setting the named flags of cmd. Use it for
// flags that decide what the command destroys, because a setting that was meant for other commands is easily forgotten.
func RequireCommandLine(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.Flags().SetAnnotation(name, commandLineOnlyAnnotation, []string{}))
	}
}

func requiresCommandLine(flag *pflag.Flag) bool {
	return flag.Annotations[commandLineOnlyAnnotation] != nil || slices.Contains(confirmationFlags, flag.Name)
}

// Apply sets each unset flag of cmd from its LAUREL_* variable or, failing that, from the config file. A flag set
// in this way is marked as changed.
func Apply(cmd *cobra.Command, getenv func(string) string) (err error) {
	flags := cmd.Flags()
	visitUnsetFlags(flags, func(flag *pflag.Flag) {
		name := "LAUREL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if text := getenv(name); text != "" && err == nil {
			err = setFlag(flags, flag, name, splitEnvValue(flag, text))
		}
	})
	path := flags.Lookup(FileFlag).Value.String()
	if err != nil || path == "" {
		return err
	}
	settings, err := readFile(path, cmd)
	visitUnsetFlags(flags, func(flag *pflag.Flag) {
		if s, ok := settings[flag.Name]; ok && err == nil {
			err = setFlag(flags, flag, s.origin, s.values)
		}
	})
	return err
}

func visitUnsetFlags(flags *pflag.FlagSet, visit func(*pflag.Flag)) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed && isSettable(flag) && !requiresCommandLine(flag) {
			visit(flag)
		}
	})
}

// isSettable excludes the flags that cobra adds, --help and --version.
func isSettable(flag *pflag.Flag) bool {
	return flag != nil && flag.Annotations[cobra.FlagSetByCobraAnnotation] == nil
}

func isRepeatable(flag *pflag.Flag) bool {
	_, ok := flag.Value.(pflag.SliceValue)
	return ok
}

func splitEnvValue(flag *pflag.Flag, text string) []string {
	if isRepeatable(flag) {
		return strings.Split(text, ",")
	}
	return []string{text}
}

func setFlag(flags *pflag.FlagSet, flag *pflag.Flag, origin string, values []string) error {
	if len(values) > 1 && !isRepeatable(flag) {
		return fmt.Errorf("%s: is a list; specify one value", origin)
	}
	for _, value := range values {
		if err := flags.Set(flag.Name, value); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	return nil
}
