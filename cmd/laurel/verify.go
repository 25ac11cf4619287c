package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

func (a *app) newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify BOARD",
		Short: "Compare a board with its source or its backup",
		Long: `Report the changes that rebuild would make, without writing. Without a source, compare Redis with its backup in --sql.
The exit status is 1 if there is a difference.`,
		Example: `  laurel verify points --source sqlite:shop.db --query-file points.sql
  laurel verify points --store redis://localhost --sql postgres://localhost/laurel`,
	}
	var f rebuildFlags
	f.register(cmd)
	cmd.Flags().BoolVar(&f.options.Backup, "backup", false, "compare with the backup, even if there is a source")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.options.Backup {
			a.connector.Store.Source = flags.Source{}
		}
		report, err := a.runReconcile(cmd.Context(), args[0], &f, client.View.Verify)
		if err == nil && report.Differs() {
			differences := output.FormatDifferences(&report)
			if report.Orphaned > 0 {
				differences += ", " + output.FormatCount(report.Orphaned, "ranking", "rankings") + " pruned"
			}
			return fmt.Errorf("%s differs; to match, it would need %s", args[0], differences)
		}
		return err
	}
	return a.withSourceFlags(cmd)
}
