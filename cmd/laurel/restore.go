package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

func (a *app) newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Restore Redis from its backup in SQL",
		Long: `Restore the data that a Redis store lacks from its backup in --sql. A server also does this automatically. --force and
--aside replace the store's data, and on a terminal ask for confirmation. The backup of a data directory needs no
restore: open it with --store.`,
		Example: `  laurel restore --store redis://localhost --sql postgres://localhost/laurel
  laurel restore --force --yes`,
	}
	var options laurel.RestoreOptions
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace all of the store's data, and delete the boards that are not in the backup")
	cmd.Flags().BoolVar(&options.Aside, "aside", false, "restore the backup that was set aside when the store rolled back to an older state, replacing what was written since")
	cmd.Flags().BoolVar(&options.NewSQL, "new-sql", false, "after permanent loss of the SQL database: keep the store, and start a new archive and backup in the empty --sql")
	cmd.Flags().BoolVar(&options.AcceptLoss, "accept-loss", false, "after a Redis without SQL was emptied: let its servers continue with the empty store")
	skipConfirmation, format := flags.AddYes(cmd), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if (options.Force || options.Aside) && !*skipConfirmation && !a.confirmOnTerminal(ctx, "Replace the store's boards with the backup's?") {
			return errors.New("nothing was restored")
		}
		return a.connector.WithClient(ctx, func(c *client.Client) error {
			report, err := c.Restore(ctx, options)
			if err != nil {
				return err
			}
			boards := output.FormatCount(report.Boards, "board", "boards")
			if options.AcceptLoss {
				return a.printer.PrintSummary(*format, report, "The store is in service, with %s.", boards)
			}
			if options.NewSQL {
				return a.printer.PrintSummary(*format, report, "This SQL database now backs the store's %s.", boards)
			}
			if len(report.Restored) == 0 {
				return a.printer.PrintSummary(*format, report, "Nothing was missing from %s.", boards)
			}
			return a.printer.PrintSummary(*format, report, "Restored %d of %s: %s.", len(report.Restored), boards, strings.Join(report.Restored, ", "))
		})
	}
	return cmd
}
