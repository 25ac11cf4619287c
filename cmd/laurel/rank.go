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
)

func (a *app) newRankCommand() *cobra.Command {
	const maxNeighbours = (laurel.MaxLimit - 1) / 2
	var f pageFlags
	var neighbourCount int
	cmd := &cobra.Command{
		Use:   "rank BOARD MEMBER",
		Short: "Print a member's rank, with the neighbours",
		Example: `  laurel rank points ada
  laurel rank points ada --scope jp --neighbours 5
  laurel rank points ada --format json | jq .me.rank`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case neighbourCount < 0 || neighbourCount > maxNeighbours:
				return flags.UsageErrorf("--neighbours is %d; use 0-%d", neighbourCount, maxNeighbours)
			case args[1] == "":
				return flags.UsageErrorf("MEMBER is empty")
			}
			return a.runRank(cmd.Context(), args[0], &f, laurel.PageQuery{Around: args[1], Me: args[1], Limit: 2*neighbourCount + 1})
		},
	}
	f.register(cmd)
	cmd.Flags().IntVar(&neighbourCount, "neighbours", 2, "show `N` entries on each side")
	return cmd
}

func (a *app) runRank(ctx context.Context, board string, f *pageFlags, query laurel.PageQuery) error {
	return a.connector.WithRanking(ctx, board, &f.Ranking, func(r connect.Ranking) error {
		page, err := f.readPage(ctx, r.View, query)
		if errors.Is(err, laurel.ErrMemberNotFound) {
			return a.explainMissingEntry(ctx, r, query.Me)
		} else if err != nil {
			return err
		}
		if err := a.printer.PrintPage(page, r.Spec, *f.format); err != nil {
			return err
		}
		if *f.format == output.Table && page.Me != nil {
			a.printer.Messagef("Rank %d of %d in %s.", page.Me.Rank, page.Total, output.FormatRanking(page.Period.ID, page.Scope))
		}
		return nil
	})
}

// explainMissingEntry returns the error for a member without an entry. If the ranking is empty, it also lists the
// rankings that have entries.
func (a *app) explainMissingEntry(ctx context.Context, r connect.Ranking, member string) error {
	page, err := a.reportIfRankingEmpty(ctx, r)
	if err != nil {
		return err
	}
	return fmt.Errorf("%q has no entry on %s in %s", member, r.Board.Name(), output.FormatRanking(page.Period.ID, page.Scope))
}
