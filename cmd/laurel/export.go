package main

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
)

type exportFlags struct {
	flags.Ranking
	format, outputPath string
}

var formatByExtension = map[string]string{".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"}

// unsupportedExtensions are file extensions that imply a format which export cannot write.
var unsupportedExtensions = []string{".json", ".tsv", ".xls", ".xlsm", ".ods", ".xml", ".html", ".pdf", ".parquet", ".gz", ".zip"}

func (a *app) newExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export BOARD",
		Short: "Write a board's rankings to a file that import restores",
		Long:  "Write every ranking of a board, or the one that --period, --scope, --at and --ago select, with ranks and times.",
		Example: `  laurel export points > points.csv
  laurel export points --period 2026-03 --scope jp --output march.xlsx`,
		RunE: func(cmd *cobra.Command, args []string) error {
			extension := strings.ToLower(filepath.Ext(f.outputPath))
			if f.format == "" && slices.Contains(unsupportedExtensions, extension) {
				return flags.UsageErrorf("--output: the extension %s is not supported; use .csv, .jsonl or .xlsx, or pass --format", extension)
			}
			f.format = cmp.Or(f.format, formatByExtension[extension], "csv")
			return a.runExport(cmd.Context(), args[0], &f)
		},
	}
	f.Register(cmd)
	flags.AddChoice(cmd, &f.format, "format", "the file format (default: from the extension of --output, else csv)", "csv", "jsonl", "xlsx")
	cmd.Flags().StringVarP(&f.outputPath, "output", "o", "", "write this `file` instead of standard output")
	return cmd
}

// runExport writes no output until the download has completed, so that a partial export is never mistaken for a
// complete one.
func (a *app) runExport(ctx context.Context, board string, f *exportFlags) error {
	fetch := func(w io.Writer) error {
		return a.connector.WithRanking(ctx, board, &f.Ranking, func(r connect.Ranking) error { return a.fetchExport(ctx, r, f, w) })
	}
	if f.outputPath != "" && f.outputPath != "-" {
		return replaceFileAtomically(f.outputPath, fetch)
	}
	if f.format == "xlsx" && a.printer.Stdout.IsTerminal() {
		return flags.UsageErrorf("a workbook cannot be shown on a terminal; pass --output FILE")
	}
	file, err := spoolToTempFile(fetch)
	if err != nil {
		return err
	}
	defer file.Close()
	out := a.printer.Stdout.NewTextWriter()
	_, err = io.Copy(out, file)
	return cmp.Or(err, out.Close())
}

func (a *app) fetchExport(ctx context.Context, r connect.Ranking, f *exportFlags, w io.Writer) error {
	if !f.IsSet() {
		if err := a.reportIfNoRankings(ctx, r.Board); err != nil {
			return err
		}
		return r.Board.Export(ctx, w, f.format)
	}
	if _, err := a.reportIfRankingEmpty(ctx, r); err != nil {
		return err
	}
	return r.Export(ctx, w, f.format)
}

func (a *app) reportIfNoRankings(ctx context.Context, board *client.Board) error {
	list, err := board.Rankings(ctx, laurel.RankingsQuery{Limit: 1})
	if err == nil && len(list.Rankings) == 0 {
		a.reportEmptyBoard(board.Name())
	}
	return err
}
