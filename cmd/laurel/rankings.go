package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newRankingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rankings BOARD",
		Short:   "List the periods and scopes that have entries",
		Example: "  laurel rankings points",
	}
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		list := laurel.RankingList{Rankings: []laurel.Ranking{}}
		err := a.connector.WithBoard(cmd.Context(), args[0], func(board *client.Board, _ laurel.Spec) error {
			for r, err := range board.AllRankings(cmd.Context()) {
				if err != nil {
					return err
				}
				list.Rankings = append(list.Rankings, r)
			}
			return nil
		})
		if err != nil {
			return err
		}
		rows := table.New(table.Column{Title: "PERIOD"}, table.Column{Title: "SCOPE", Optional: true},
			table.Column{Title: "ENTRIES", AlignRight: true}, table.Column{Title: "STATE"})
		for _, r := range list.Rankings {
			rows.AddRow(r.Period.ID, r.Scope, strconv.Itoa(r.Total), output.FormatPeriodState(r.Period))
		}
		if len(list.Rankings) == 0 {
			a.reportEmptyBoard(args[0])
		}
		return a.printer.PrintResult(*format, list, rows)
	}
	return cmd
}
