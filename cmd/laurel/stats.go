package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newStatsCommand() *cobra.Command {
	var selector flags.Ranking
	cmd := &cobra.Command{
		Use:   "stats BOARD",
		Short: "Print the percentiles and a histogram of a ranking's scores",
		Example: `  laurel stats points
  laurel stats points --period week --ago 1 --buckets 20`,
	}
	selector.Register(cmd)
	buckets := cmd.Flags().Int("buckets", 10, "draw at most `N` bars, up to 200")
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return a.connector.WithRanking(ctx, args[0], &selector, func(r connect.Ranking) error {
			stats, err := r.Stats(ctx, *buckets)
			if err == nil && stats.Count == 0 {
				err = a.reportEmptyRanking(ctx, r.Board, stats.Period.ID, stats.Scope)
			}
			switch {
			case err != nil:
				return err
			case *format == output.JSON:
				return a.printer.PrintJSON(stats)
			case stats.Count == 0:
				return nil
			}
			return a.printStats(stats, r.Spec)
		})
	}
	return cmd
}

func (a *app) printStats(stats laurel.Stats, spec laurel.Spec) error {
	const maxBarWidth = 40
	scores := table.New(table.Column{Title: "PERCENTILE"}, table.Column{Title: "SCORE", AlignRight: true})
	scores.AddRow("min", output.FormatScore(stats.Min, spec))
	for _, p := range stats.Percentiles {
		scores.AddRow(strconv.Itoa(p.Percent), output.FormatScore(p.Score, spec))
	}
	scores.AddRow("max", output.FormatScore(stats.Max, spec))

	maxCount := 1
	for _, bucket := range stats.Histogram {
		maxCount = max(maxCount, bucket.Count)
	}
	bars := table.New(table.Column{Title: "FROM", AlignRight: true}, table.Column{Title: "TO", AlignRight: true}, table.Column{Title: "ENTRIES", AlignRight: true}, table.Column{})
	for _, bucket := range stats.Histogram {
		bar := strings.Repeat("#", (bucket.Count*maxBarWidth+maxCount-1)/maxCount)
		bars.AddRow(output.FormatScore(bucket.Min, spec), output.FormatScore(bucket.Max, spec), strconv.Itoa(bucket.Count), bar)
	}
	if err := scores.Print(a.printer.Stdout); err != nil {
		return err
	}
	fmt.Fprintln(a.printer.Stdout)
	if err := bars.Print(a.printer.Stdout); err != nil {
		return err
	}
	a.printer.Messagef("%s in %s.", output.FormatCount(stats.Count, "entry", "entries"), output.FormatRanking(stats.Period.ID, stats.Scope))
	return nil
}
