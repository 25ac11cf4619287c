package main

import (
	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

func (a *app) newLeagueCommand() *cobra.Command {
	var selector flags.Ranking
	cmd := &cobra.Command{
		Use:   "league BOARD MEMBER",
		Short: "Print a member's league group, with its promotion and demotion zones",
		Example: `  laurel league weekly ada
  laurel league weekly ada --ago 1`,
	}
	selector.Register(cmd)
	cmd.Flag("scope").Hidden = true // a league has no scopes, and the server's error explains that
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithRanking(cmd.Context(), args[0], &selector, func(r connect.Ranking) error {
			group, err := r.League(cmd.Context(), args[1])
			if err != nil {
				return err
			} else if *format == output.JSON {
				return a.printer.PrintJSON(group)
			}
			a.printer.Messagef("Division %s, group %d, in period %s.", group.Division, group.Group, group.Period.ID)
			return a.printer.PrintPage(group.Page, r.Spec, *format)
		})
	}
	return cmd
}
