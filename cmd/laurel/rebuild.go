package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

// rebuildFlags holds the flags that rebuild and verify share.
type rebuildFlags struct {
	flags.Ranking
	options laurel.RebuildOptions
	format  *output.Format
}

func (f *rebuildFlags) register(cmd *cobra.Command) {
	f.Register(cmd)
	cmd.Flag("period").Usage = "for rows without a period: a period's `id` (2026-W10), or a kind (week) for the current one"
	cmd.Flags().IntVar(&f.options.Workers, "workers", 4, "process `N` pages concurrently, 1-64")
	cmd.Flags().IntVar(&f.options.PageSize, "page-size", 4000, "read `N` rows per page, 1-100000")
	f.format = flags.AddFormat(cmd)
}

func (a *app) newRebuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild [BOARD]",
		Short: "Rebuild a board from your own database",
		Long: `Reconcile rankings with their source: those that its rows specify and, for other rows, the one that the flags select.
Only differences are written, and readers never see an empty board. The exit status is 1 if any row failed.`,
		Example: `  laurel rebuild points --source sqlite:shop.db --query 'SELECT customer AS member, SUM(points) AS score FROM orders GROUP BY customer'
  laurel rebuild --all --source postgres://reader@localhost/shop --query-file boards.sql`,
		ValidArgsFunction: a.completeBoardName,
	}
	var f rebuildFlags
	f.register(cmd)
	settings.RequireCommandLine(cmd, flags.RankingFlagNames...)
	all := cmd.Flags().Bool("all", false, "rebuild every board in the query's board column")
	cmd.Flags().BoolVar(&f.options.Force, "force", false, "allow removing more than half of a ranking, and pruning with an empty source")
	cmd.Flags().BoolVar(&f.options.Prune, "prune", false, "also empty the rankings that the source has no rows for")
	specFile := cmd.Flags().String("spec", "", "with --all, create missing boards from the spec in this JSON `file`, or - for standard input")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *all == (len(args) > 0):
			return flags.UsageErrorf("specify either BOARD or --all")
		case *all && f.IsSet():
			return flags.UsageErrorf("--all takes periods and scopes from the rows; omit --period, --scope, --at and --ago")
		case !*all && cmd.Flags().Changed("spec"):
			return flags.UsageErrorf("--spec applies to --all; create one board with laurel board create")
		case *all:
			if *specFile != "" {
				spec, err := flags.ReadSpecFile(cmd, *specFile)
				if err != nil {
					return err
				}
				f.options.Spec = &spec
			}
			return a.rebuildAll(cmd.Context(), &f)
		}
		_, err := a.runReconcile(cmd.Context(), args[0], &f, client.View.Rebuild)
		return err
	}
	return a.withSourceFlags(cmd)
}

// reconcileFunc is client.View.Rebuild or client.View.Verify.
type reconcileFunc func(client.View, context.Context, laurel.RebuildOptions) (laurel.RebuildReport, error)

func (a *app) runReconcile(ctx context.Context, board string, f *rebuildFlags, reconcile reconcileFunc) (report laurel.RebuildReport, err error) {
	err = a.connector.WithRanking(ctx, board, &f.Ranking, func(r connect.Ranking) (err error) {
		stop := a.printer.ShowRebuildProgress(&f.options.Progress)
		report, err = reconcile(r.View, ctx, f.options)
		if stop(); err != nil && report.Rows+report.Rankings == 0 {
			return err
		}
		a.reportOrphans(report, f.options.Prune && err == nil)
		printErr := a.printer.PrintResult(*f.format, report, newReportTable(report))
		return cmp.Or(errors.Join(a.reportRowErrors(report), err), printErr)
	})
	return report, err
}

func (a *app) rebuildAll(ctx context.Context, f *rebuildFlags) error {
	withClient := a.connector.WithClient
	if f.options.Spec != nil {
		if _, err := f.options.Spec.Complete(); err != nil {
			return err
		}
		withClient = a.connector.WithClientCreatingStore
	}
	return withClient(ctx, func(c *client.Client) error {
		stop := a.printer.ShowRebuildProgress(&f.options.Progress)
		reports, err := c.RebuildAll(ctx, f.options)
		if stop(); err != nil && len(reports) == 0 {
			return err
		} else if len(reports) == 0 {
			a.printer.Messagef("The source lists no boards.")
		}
		for _, report := range reports {
			if report.Created {
				a.printer.Messagef("Created board %s.", report.Board)
			}
			a.reportOrphans(report, f.options.Prune && report.Removed > 0)
		}
		printErr := a.printer.PrintResult(*f.format, map[string]any{"reports": reports}, newReportTable(reports...))
		return cmp.Or(a.reportRowErrors(reports...), err, printErr)
	})
}

func newReportTable(reports ...laurel.RebuildReport) *table.Table {
	columns := []table.Column{{Title: "BOARD"}}
	for _, title := range []string{"ROWS", "RANKINGS", "ADDED", "CHANGED", "REMOVED", "SKIPPED", "FAILED"} {
		columns = append(columns, table.Column{Title: title, AlignRight: true})
	}
	rows := table.New(columns...)
	for _, r := range reports {
		cells := []string{r.Board}
		for _, n := range []int{r.Rows, r.Rankings, r.Added, r.Changed, r.Removed, r.Skipped, r.Failed} {
			cells = append(cells, strconv.Itoa(n))
		}
		rows.AddRow(cells...)
	}
	return rows
}

// maxListed is how many orphans, and how many row errors, are printed for a board.
const maxListed = 20

// reportOrphans writes the first orphans of report to standard error.
func (a *app) reportOrphans(report laurel.RebuildReport, isPruned bool) {
	for _, orphan := range report.Orphans[:min(len(report.Orphans), maxListed)] {
		name := output.FormatRanking(orphan.Period.ID, orphan.Scope)
		a.printer.Messagef("%s, %s: %s, but no source row.", report.Board, name, output.FormatCount(orphan.Total, "entry", "entries"))
	}
	switch rankings := output.FormatCount(report.Orphaned, "ranking", "rankings"); {
	case report.Orphaned == 0:
	case isPruned:
		a.printer.Messagef("%s: pruned %s.", report.Board, rankings)
	default:
		a.printer.Messagef("%s: the source lacks %s, which rebuild --prune would empty.", report.Board, rankings)
	}
}

// reportRowErrors writes the first row errors of each report to standard error. It returns an error if any row
// failed.
func (a *app) reportRowErrors(reports ...laurel.RebuildReport) error {
	failedCount := 0
	for _, report := range reports {
		listed := report.Errors[:min(len(report.Errors), maxListed)]
		for _, e := range listed {
			if e.Member == "" {
				a.printer.Messagef("%s: %s", report.Board, e.Detail)
			} else {
				a.printer.Messagef("%s, member %q: %s", report.Board, e.Member, e.Detail)
			}
		}
		if omittedCount := report.Failed - len(listed); omittedCount > 0 {
			a.printer.Messagef("%s: and %d more, which --format json lists.", report.Board, omittedCount)
		}
		failedCount += report.Failed
	}
	if failedCount == 0 {
		return nil
	}
	return errors.New(output.FormatCount(failedCount, "error", "errors"))
}
