package main

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

const (
	exitSuccess = iota
	exitFailure
	exitUsage
)

// app is one invocation of the program. Its streams and environment are injected, so that tests can run it in
// process.
type app struct {
	stdin     io.Reader
	getenv    func(string) string
	printer   *output.Printer
	connector connect.Connector
	// commandStarted is set once the arguments, flags and settings have been parsed. Any error before that is
	// a usage error.
	commandStarted bool
}

func newApp(stdin io.Reader, stdout, stderr io.Writer, getenv func(string) string) *app {
	printer := output.NewPrinter(stdout, stderr)
	logger := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return &app{
		stdin: stdin, getenv: getenv, printer: printer,
		connector: connect.Connector{Logger: logger, Messagef: printer.Messagef, Version: getVersion()},
	}
}

// run executes the command line args and returns the exit status.
func (a *app) run(ctx context.Context, args []string) int {
	root := a.newRootCommand()
	root.SetArgs(maskNegativeNumbers(root, args))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil || a.printer.Stdout.IsClosedPipeError(err) {
		return exitSuccess
	}
	switch {
	case ctx.Err() == nil:
	case errors.Is(err, laurel.ErrOutcomeUnknown):
		err = errors.New("interrupted; the write may have been applied")
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	a.printer.Messagef("laurel: %v", err)
	if _, isUsageError := errors.AsType[flags.UsageError](err); isUsageError || !a.commandStarted {
		a.printUsageHint(cmd)
		return exitUsage
	}
	return exitFailure
}

func (a *app) printUsageHint(cmd *cobra.Command) {
	if !cmd.HasSubCommands() {
		a.printer.Messagef("Usage: %s", cmd.UseLine())
	}
	a.printer.Messagef("See %s --help.", cmd.CommandPath())
}
