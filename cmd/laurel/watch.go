package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/server"
)

func (a *app) newWatchCommand() *cobra.Command {
	var selector flags.Ranking
	var query laurel.PageQuery
	var maxUpdates int
	cmd := &cobra.Command{
		Use:   "watch BOARD",
		Short: "Print the top of a ranking whenever it changes",
		Example: `  laurel watch points
  laurel watch points --around ada --format json | jq .me.rank`,
	}
	selector.Register(cmd)
	format := flags.AddFormat(cmd)
	cmd.Flags().IntVar(&query.Limit, "limit", 10, "print at most `N` entries")
	cmd.Flags().StringVar(&query.Around, "around", "", "keep this `member` in the middle")
	cmd.Flags().IntVar(&maxUpdates, "updates", 0, "stop after `N` pages (default never)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if query.Me = query.Around; query.Limit < 1 || query.Limit > laurel.MaxLimit {
			return flags.UsageErrorf("--limit is %d; use 1-%d", query.Limit, laurel.MaxLimit)
		} else if maxUpdates < 0 {
			return flags.UsageErrorf("--updates is %d; use 0 or more", maxUpdates)
		}
		// Holding the data directory's lock would block every command that could change the ranking.
		if a.connector.Store.IsEmbedded() {
			if _, served := server.FindLocalEndpoint(ctx, a.connector.Store.Location); !served {
				return errors.New("to watch a data directory, start laurel serve on it first")
			}
		}
		return a.connector.WithRanking(ctx, args[0], &selector, func(r connect.Ranking) error { return a.runWatch(ctx, r, query, *format, maxUpdates) })
	}
	return cmd
}

func (a *app) runWatch(ctx context.Context, r connect.Ranking, query laurel.PageQuery, format output.Format, maxUpdates int) error {
	for page, err := range r.Live(ctx, query) {
		if ctx.Err() != nil {
			return nil // an interrupt is the normal way to end a watch
		}
		if err == nil && format == output.Table {
			prefix := "\n"
			if a.printer.Stdout.IsTerminal() {
				prefix = "\x1b[H\x1b[J" // clears the screen
			}
			_, err = fmt.Fprintf(a.printer.Stdout, "%s%s in %s\n", prefix, output.FormatCount(page.Total, "entry", "entries"), output.FormatRanking(page.Period.ID, page.Scope))
		}
		if err == nil {
			err = a.printer.PrintPage(page, r.Spec, format)
		}
		if maxUpdates--; err != nil || maxUpdates == 0 {
			return err
		}
	}
	return nil
}
