package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newBanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ban BOARD [MEMBER]",
		Short: "Ban a member, lift a ban, or list the bans",
		Long: `Hide a member from every ranking of a board, including past ones, and reject their submits. Lifting the ban
restores every entry. Without MEMBER, list the bans.`,
		Example: `  laurel ban points mallory
  laurel ban points mallory --lift
  laurel ban points`,
	}
	lift := cmd.Flags().Bool("lift", false, "lift the ban")
	query, format := flags.AddPagination(cmd), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *lift && len(args) == 1 {
			return flags.UsageErrorf("MEMBER is missing; specify whose ban to lift")
		}
		return a.connector.WithBoard(cmd.Context(), args[0], func(board *client.Board, _ laurel.Spec) error {
			if len(args) == 1 {
				return a.printBans(cmd.Context(), board, *query, *format)
			}
			setBan, state := board.Ban, "now"
			if *lift {
				setBan, state = board.Unban, "no longer"
			}
			err := setBan(cmd.Context(), args[1])
			if err == nil {
				a.printer.Messagef("%q is %s banned from %s.", args[1], state, args[0])
			}
			return err
		})
	}
	return cmd
}

func (a *app) printBans(ctx context.Context, board *client.Board, query laurel.ListQuery, format output.Format) error {
	list, err := board.Bans(ctx, query)
	if err != nil {
		return err
	}
	rows := table.New(table.Column{Title: "MEMBER"}, table.Column{Title: "SINCE"})
	for _, ban := range list.Bans {
		rows.AddRow(ban.Member, ban.Since.Format(output.TimeLayout))
	}
	return a.printer.PrintList(format, list, rows, list.Next, "No member is banned from "+board.Name()+".")
}
