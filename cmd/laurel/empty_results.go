package main

import (
	"context"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

// reportEmptyRanking writes a message that the ranking at period and scope is empty, and lists rankings that
// have entries.
func (a *app) reportEmptyRanking(ctx context.Context, board *client.Board, period, scope string) error {
	const maxListed = 10
	// Prefer the rankings of the same period, which are the most useful after a mistyped scope.
	list, err := board.Rankings(ctx, laurel.RankingsQuery{Period: period})
	if err == nil && len(list.Rankings) == 0 {
		list, err = board.Rankings(ctx, laurel.RankingsQuery{})
	}
	if err != nil {
		return err
	}
	if len(list.Rankings) == 0 {
		a.reportEmptyBoard(board.Name())
		return nil
	}
	a.printer.Messagef("%s has no entries in %s. These rankings have entries:", board.Name(), output.FormatRanking(period, scope))
	// Period ids sort chronologically, so the last rankings are the most recent.
	for _, ranking := range list.Rankings[max(0, len(list.Rankings)-maxListed):] {
		a.printer.Messagef("  %s: %s", output.FormatRanking(ranking.Period.ID, ranking.Scope), output.FormatCount(ranking.Total, "entry", "entries"))
	}
	a.printer.Messagef("Select one with --period and --scope. For the full list: laurel rankings %s", board.Name())
	return nil
}

// reportIfRankingEmpty calls reportEmptyRanking if r has no entries. It returns the first page of r, which
// identifies the period and the scope.
func (a *app) reportIfRankingEmpty(ctx context.Context, r connect.Ranking) (laurel.Page, error) {
	page, err := r.Top(ctx, 1)
	if err == nil && page.Total == 0 {
		err = a.reportEmptyRanking(ctx, r.Board, page.Period.ID, page.Scope)
	}
	return page, err
}

func (a *app) reportEmptyBoard(board string) {
	a.printer.Messagef("%s has no entries yet. Add some with laurel submit or laurel import.", board)
}
