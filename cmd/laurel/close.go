package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

func (a *app) newCloseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "close BOARD",
		Short: "Close a period or a scope now",
		Long: `Permanently close a period in every scope, a scope in every period or, with both flags, one ranking. With neither,
close the current period; on a terminal, this asks for confirmation. The final ranks are archived to SQL and remain
readable.`,
		Example: `  laurel close points --scope season5
  laurel close points --period month --ago 1`,
	}
	var selector flags.Ranking
	selector.Register(cmd)
	settings.RequireCommandLine(cmd, flags.RankingFlagNames...)
	cmd.Flag("scope").Usage = "the `scope` to close"
	skipConfirmation, format := flags.AddYes(cmd), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if selector.HasEmptyScope() {
			return flags.UsageErrorf("--scope is empty; specify the scope to close, or omit the flag to close the period in every scope")
		}
		// Without flags, the command is easily mistaken for one that closes only overdue periods.
		if !*skipConfirmation && !selector.IsSet() && !a.confirmOnTerminal(ctx, fmt.Sprintf("Permanently close the current period of %q?", args[0])) {
			return errors.New("nothing was closed")
		}
		return a.connector.WithRanking(ctx, args[0], &selector, func(r connect.Ranking) error {
			report, err := r.Close(ctx)
			if err != nil {
				return err
			}
			name, archiveState := output.FormatRanking(report.Period, report.Scope), "archived"
			if report.Period == "" {
				name = fmt.Sprintf("scope %q", report.Scope)
			}
			if !report.Archived {
				archiveState = "kept in the store"
			}
			return a.printer.PrintSummary(*format, report, "Closed %s of %s: %s, %s.", name, report.Board, output.FormatCount(report.Rankings, "ranking", "rankings"), archiveState)
		})
	}
	return cmd
}
