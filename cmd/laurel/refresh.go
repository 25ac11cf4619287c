package main

import (
	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

func (a *app) newRefreshCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "refresh BOARD MEMBER",
		Short:   "Reload one member's entries from your own database",
		Long:    "Read one member from the source again. Use it instead of submit where the source already counts the event.",
		Example: "  laurel refresh points ada --source sqlite:shop.db --query-file points.sql",
	}
	var selector flags.Ranking
	selector.Register(cmd)
	settings.RequireCommandLine(cmd, flags.RankingFlagNames...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[1] == "" {
			return flags.UsageErrorf("MEMBER is empty")
		}
		return a.connector.WithRanking(cmd.Context(), args[0], &selector, func(r connect.Ranking) error {
			err := r.Refresh(cmd.Context(), args[1])
			if err == nil {
				a.printer.Messagef("Refreshed %q.", args[1])
			}
			return err
		})
	}
	return a.withSourceFlags(cmd)
}
