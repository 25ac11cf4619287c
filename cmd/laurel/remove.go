package main

import (
	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

func (a *app) newRemoveCommand() *cobra.Command {
	var selector flags.Ranking
	cmd := &cobra.Command{
		Use:   "remove BOARD MEMBER",
		Short: "Remove a member from a board",
		Long: `Remove a member from every open ranking of a board or, with --period, --scope, --at or --ago, from that one
ranking, open or closed. A member without an entry is not an error.`,
		Example: `  laurel remove points mallory
  laurel remove points mallory --period 2026-03 --scope jp`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.connector.WithRanking(cmd.Context(), args[0], &selector, func(r connect.Ranking) error {
				remove, rankingText := r.Board.Remove, "any open ranking"
				if selector.IsSet() {
					remove, rankingText = r.Remove, "that ranking"
				}
				if err := remove(cmd.Context(), args[1]); err != nil {
					return err
				}
				a.printer.Messagef("%q now has no entry in %s of %s.", args[1], rankingText, args[0])
				return nil
			})
		},
	}
	selector.Register(cmd)
	settings.RequireCommandLine(cmd, flags.RankingFlagNames...)
	return cmd
}
