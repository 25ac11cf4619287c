package main

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

// pageFlags holds the flags that top and rank share.
type pageFlags struct {
	flags.Ranking
	profiles bool
	format   *output.Format
}

func (f *pageFlags) register(cmd *cobra.Command) {
	f.Register(cmd)
	cmd.Flags().BoolVar(&f.profiles, "profiles", false, "add each member's profile")
	f.format = flags.AddFormat(cmd, output.CSV)
}

// readPage returns the entries that query selects, whose Limit may exceed laurel.MaxLimit.
func (f *pageFlags) readPage(ctx context.Context, view client.View, query laurel.PageQuery) (laurel.Page, error) {
	if f.profiles {
		view = view.WithProfiles()
	}
	firstQuery := query
	firstQuery.Limit = min(query.Limit, laurel.MaxLimit)
	page, err := view.Page(ctx, firstQuery)
	if err != nil || page.Next == "" || len(page.Entries) == 0 || query.Limit <= laurel.MaxLimit {
		return page, err
	}
	// Following cursors would skip or repeat a member whose score changes, so a longer list comes from one scan.
	// Pin the period by id, so that a period change between two requests does not switch rankings.
	view = view.Ago(0).At(time.Time{}).Period(page.Period.ID)
	entries, err := collectEntries(ctx, view, query)
	if err != nil {
		return page, err
	}
	start := min(query.Offset, len(entries))
	if query.Cursor != "" || query.Around != "" {
		start = findEntryIndex(entries, page.Entries[0], query.Reverse)
	}
	end := start + min(query.Limit, len(entries)-start)
	page.Entries, page.Next = entries[start:end], ""
	if end < len(entries) {
		var lastPage laurel.Page
		lastPage, err = view.Page(ctx, laurel.PageQuery{Limit: 1, Offset: end - 1, Min: query.Min, Max: query.Max, Reverse: query.Reverse})
		page.Next = lastPage.Next
	}
	return page, err
}

// collectEntries returns the entries from query.Min to query.Max in the order of query. If query.Offset determines
// the start, it stops one entry past query.Limit.
func collectEntries(ctx context.Context, view client.View, query laurel.PageQuery) (entries []laurel.Entry, err error) {
	startsAtOffset := query.Cursor == "" && query.Around == "" && !query.Reverse
	for entry, err := range view.All(ctx) {
		if err != nil {
			return nil, err
		}
		if (query.Min.IsZero() || entry.Score.Compare(query.Min) >= 0) && (query.Max.IsZero() || entry.Score.Compare(query.Max) <= 0) {
			entries = append(entries, entry)
		}
		if startsAtOffset && len(entries)-query.Offset > query.Limit {
			break
		}
	}
	if query.Reverse {
		slices.Reverse(entries)
	}
	return entries, nil
}

// findEntryIndex returns the index of target or, if its score has changed since it was read, that of its rank.
func findEntryIndex(entries []laurel.Entry, target laurel.Entry, isReversed bool) int {
	if index := slices.IndexFunc(entries, func(e laurel.Entry) bool { return e.Member == target.Member && e.Score == target.Score }); index >= 0 {
		return index
	}
	return sort.Search(len(entries), func(i int) bool {
		return entries[i].Rank == target.Rank || (entries[i].Rank < target.Rank) == isReversed
	})
}

func (a *app) newTopCommand() *cobra.Command {
	var f pageFlags
	var query laurel.PageQuery
	cmd := &cobra.Command{
		Use:   "top BOARD",
		Short: "Print a ranking from the top",
		Example: `  laurel top points
  laurel top points --limit 100 --period 2026-03 --scope jp
  laurel top points --period week --ago 1 --me ada
  laurel top points --min 1000 --limit 5000 --format csv > winners.csv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case query.Limit < 1:
				return flags.UsageErrorf("--limit is %d; use 1 or more", query.Limit)
			case query.Offset < 0:
				return flags.UsageErrorf("--offset is %d; use 0 or more", query.Offset)
			case query.Offset > 0 && query.Cursor != "":
				return flags.UsageErrorf("--offset and --cursor are mutually exclusive; pass only one")
			}
			return a.runTop(cmd.Context(), args[0], &f, query)
		},
	}
	f.register(cmd)
	cmd.Flags().IntVar(&query.Limit, "limit", 10, "print at most `N` entries")
	cmd.Flags().IntVar(&query.Offset, "offset", 0, "skip `N` entries")
	cmd.Flags().StringVar(&query.Cursor, "cursor", "", "continue from this `cursor`, the next or prev of --format json")
	cmd.Flags().BoolVar(&query.Reverse, "reverse", false, "start from the last rank")
	cmd.Flags().Var(flags.Number(&query.Min), "min", "only scores of at least this")
	cmd.Flags().Var(flags.Number(&query.Max), "max", "only scores of at most this")
	cmd.Flags().StringVar(&query.Me, "me", "", "also show this `member`, at any rank")
	return cmd
}

func (a *app) runTop(ctx context.Context, board string, f *pageFlags, query laurel.PageQuery) error {
	var page laurel.Page
	var spec laurel.Spec
	err := a.connector.WithRanking(ctx, board, &f.Ranking, func(r connect.Ranking) (err error) {
		spec = r.Spec
		if page, err = f.readPage(ctx, r.View, query); err != nil || page.Total > 0 {
			return err
		}
		return a.reportEmptyRanking(ctx, r.Board, page.Period.ID, page.Scope)
	})
	if err != nil {
		return err
	}
	// Print after the store is closed, so that a pager does not block other commands.
	if err := a.printer.PrintPage(page, spec, *f.format); err != nil || page.Total == 0 {
		return err
	}
	if *f.format == output.Table || len(page.Entries) == 0 {
		a.printer.Messagef("%d of %s in %s.", len(page.Entries), output.FormatCount(page.Total, "entry", "entries"), output.FormatRanking(page.Period.ID, page.Scope))
	}
	if query.Me != "" && page.Me == nil {
		a.printer.Messagef("%q has no entry there.", query.Me)
	}
	return nil
}
