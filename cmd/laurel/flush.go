package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

func (a *app) newFlushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flush BOARD",
		Short: "Write a ranking to the SQL table laurel_standings",
		Example: `  laurel flush points --top 100
  laurel flush points --period month --ago 1 --force --source sqlite:shop.db --query-file points.sql`,
	}
	var selector flags.Ranking
	var options laurel.FlushOptions
	selector.Register(cmd)
	settings.RequireCommandLine(cmd, flags.RankingFlagNames...)
	cmd.Flags().IntVar(&options.Top, "top", 0, "write only the first `N` entries")
	cmd.Flags().BoolVar(&options.Force, "force", false, "rebuild the ranking from the source first")
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Top < 0 {
			return flags.UsageErrorf("--top is %d; use 1 or more", options.Top)
		}
		if !options.Force {
			a.connector.Store.Source = flags.Source{}
		}
		return a.connector.WithRanking(cmd.Context(), args[0], &selector, func(r connect.Ranking) error {
			report, err := r.Flush(cmd.Context(), options)
			if err != nil {
				return err
			}
			err = a.printer.PrintSummary(*format, report, "Flushed %s of %s, %s.", output.FormatCount(report.Entries, "entry", "entries"), report.Board, output.FormatRanking(report.Period.ID, report.Scope))
			if report.Rebuild == nil {
				return err
			}
			a.printer.Messagef("Rebuilt first: %s.", output.FormatDifferences(report.Rebuild))
			return cmp.Or(err, a.reportRowErrors(*report.Rebuild))
		})
	}
	return a.withSourceFlags(cmd)
}
