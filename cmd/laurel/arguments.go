package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

// installCommandHooks adds the shared behavior to cmd and its descendants: flag values from the environment and
// the config file, negative numbers as arguments, and validation and completion of the arguments in the Use line.
func (a *app) installCommandHooks(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.installCommandHooks(sub)
	}
	if cmd.HasSubCommands() {
		cmd.Args, cmd.SuggestionsMinimumDistance = rejectUnknownCommand, 2
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		return
	}
	if cmd.Args == nil {
		cmd.Args = validateArguments
	}
	if names := parseArgumentNames(cmd); cmd.ValidArgsFunction == nil && len(names) > 0 && names[0] == "BOARD" {
		cmd.ValidArgsFunction = a.completeBoardName
	}
	runCommand := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := settings.Apply(cmd, a.getenv); err != nil {
			return err
		}
		a.commandStarted = true
		return runCommand(cmd, unmaskArguments(args))
	}
}

// validateHelpTopics makes "help" with an unknown command a usage error, like the unknown command itself.
func validateHelpTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		if topic, rest, _ := root.Find(args); topic.HasSubCommands() {
			return rejectUnknownCommand(topic, rest)
		}
		return nil
	}
}

func parseArgumentNames(cmd *cobra.Command) []string { return strings.Fields(cmd.Use)[1:] }

func validateArguments(cmd *cobra.Command, args []string) error {
	names := parseArgumentNames(cmd)
	switch {
	case len(args) > len(names):
		return fmt.Errorf("unexpected argument %q", unmaskArguments(args)[len(names)])
	case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
		return fmt.Errorf("%s is missing", names[len(args)])
	}
	return nil
}

func rejectUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	name := unmaskArguments(args)[0]
	return fmt.Errorf("%q is not a command%s", name, suggestCommand(cmd, name))
}

// negativeNumberPrefix hides an argument's leading dash from the flag parser. A real argument cannot contain a NUL
// byte.
const negativeNumberPrefix = "\x00"

var negativeNumberPattern = regexp.MustCompile(`^-\.?[0-9]`)

// maskNegativeNumbers prefixes the negative numbers in args so that they are not parsed as flags. It skips those
// that are a flag's value.
func maskNegativeNumbers(root *cobra.Command, args []string) []string {
	masked := append([]string{}, args...)
	cmd, _, _ := root.Find(args)
	for i := 0; i < len(args); i++ {
		if flagTakesValue(cmd, args[i]) {
			i++
		} else if negativeNumberPattern.MatchString(args[i]) {
			masked[i] = negativeNumberPrefix + args[i]
		}
	}
	return masked
}

func flagTakesValue(cmd *cobra.Command, arg string) bool {
	flag := cmd.Flag(strings.TrimPrefix(arg, "--"))
	if len(arg) == 2 && arg[0] == '-' {
		flag = cmd.Flags().ShorthandLookup(arg[1:])
	}
	return strings.HasPrefix(arg, "-") && flag != nil && flag.NoOptDefVal == ""
}

func unmaskArguments(args []string) []string {
	unmasked := make([]string, len(args))
	for i, arg := range args {
		unmasked[i] = strings.TrimPrefix(arg, negativeNumberPrefix)
	}
	return unmasked
}

// withSourceFlags adds the source flags to cmd, and validates them before cmd runs.
func (a *app) withSourceFlags(cmd *cobra.Command) *cobra.Command {
	source, runCommand := &a.connector.Store.Source, cmd.RunE
	source.Register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := source.Normalize(cmd); err != nil {
			return err
		}
		return runCommand(cmd, args)
	}
	return cmd
}
