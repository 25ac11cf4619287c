package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history BOARD MEMBER",
		Short: "Print a member's ranks, period by period",
		Example: `  laurel history points ada
  laurel history points ada --period week --periods 52`,
	}
	var selector flags.Ranking
	selector.Register(cmd)
	periods, format := cmd.Flags().Int("periods", 30, "search `N` periods, 1-400"), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *periods < 1 || *periods > 400 {
			return flags.UsageErrorf("--periods is %d; use 1-400", *periods)
		} else if args[1] == "" {
			return flags.UsageErrorf("MEMBER is empty")
		}
		return a.connector.WithRanking(cmd.Context(), args[0], &selector, func(r connect.Ranking) error {
			history, err := r.History(cmd.Context(), args[1], *periods)
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "PERIOD"}, table.Column{Title: "RANK", AlignRight: true}, table.Column{Title: "OF", AlignRight: true},
				table.Column{Title: "SCORE", AlignRight: true}, table.Column{Title: "TIER", Optional: true}, table.Column{Title: "STATE"})
			for _, s := range history {
				rows.AddRow(s.Period.ID, strconv.Itoa(s.Rank), strconv.Itoa(s.Total), output.FormatScore(s.Score, r.Spec), s.Tier, output.FormatPeriodState(s.Period))
			}
			if len(history) == 0 {
				a.printer.Messagef("%q has no entry in those periods. List the periods that have entries with: laurel rankings %s", args[1], args[0])
			}
			return a.printer.PrintResult(*format, map[string]any{"history": history}, rows)
		})
	}
	return cmd
}
