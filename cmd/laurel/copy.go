package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

type copyFlags struct {
	spec             flags.Spec
	all, force, move bool
	to, toSQL        string
	board, name      string
	format           *output.Format
}

func (a *app) newCopyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "copy [BOARD] [NAME]",
		Short: "Copy a board to another spec, name or store",
		Long: `Copy a board with its past periods, bans, reviews and remembered ids. The spec flags change the copy's spec.
Without NAME or --to, the copy replaces the board. The board is read-only during the copy. The copy is verified
against it at the end, and any failure leaves the board unchanged.`,
		Example: `  laurel copy points --shards 8
  laurel copy laps laps-ms --decimals 3
  laurel copy --all --to redis://localhost --to-sql postgres://localhost/laurel`,
		ValidArgsFunction: a.completeBoardName,
	}
	var f copyFlags
	cmd.Flags().BoolVar(&f.all, "all", false, "copy every board")
	cmd.Flags().BoolVar(&f.force, "force", false, "copy even if entries are lost, deleted or misstated")
	cmd.Flags().StringVar(&f.to, "to", "", "copy into another `store`: a data directory or a Redis URL")
	cmd.Flags().StringVar(&f.toSQL, "to-sql", "", "that store's --sql `URL`")
	cmd.Flags().BoolVar(&f.move, "move", false, "with --to, leave the source read-only, so that no submit misses the copy")
	f.spec.Register(cmd)
	settings.RequireCommandLine(cmd, f.spec.ListFlagNames()...)
	f.format = flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.all == (len(args) > 0) {
			return flags.UsageErrorf("specify either BOARD or --all")
		}
		args = append(args, "", "")
		switch f.board, f.name = args[0], args[1]; {
		case f.all && f.spec.File != "":
			return flags.UsageErrorf("--spec would replace every board's spec; with --all, pass the flags of the fields to change")
		case f.to != "":
			return connect.ExplainMissingBoard(f.board, a.copyToStore(cmd.Context(), &f))
		case f.move:
			return flags.UsageErrorf("--move applies to a copy to another store; specify that store with --to")
		case f.toSQL != "":
			return flags.UsageErrorf("--to-sql is the SQL database of another store; specify that store with --to")
		case f.name == "" && !f.spec.IsSet():
			return flags.UsageErrorf("the copy would be the board itself; specify NAME, --to, --spec or a field's flag")
		}
		return connect.ExplainMissingBoard(f.board, a.copyWithinStore(cmd.Context(), &f))
	}
	return cmd
}

func (a *app) copyWithinStore(ctx context.Context, f *copyFlags) error {
	return a.connector.WithClient(ctx, func(c *client.Client) error {
		boards, err := c.Boards(ctx)
		if err != nil {
			return err
		}
		return a.copyBoards(f, boards, func(board string, options laurel.CopyOptions) (laurel.CopyReport, error) {
			return c.Board(board).Copy(ctx, options)
		})
	})
}

// copyToStore opens both stores directly, because a copy reads and writes data that the HTTP API does not expose.
func (a *app) copyToStore(ctx context.Context, f *copyFlags) (err error) {
	target := &flags.Store{Location: f.to, SQL: f.toSQL, LockTimeout: a.connector.Store.LockTimeout}
	sourceKind, err := a.connector.Store.ParseKind()
	if err != nil {
		return err
	}
	targetKind, err := target.ParseKind()
	switch {
	case err != nil:
		return flags.UsageErrorf("--to accepts the same values as --store: %w", err)
	case sourceKind == flags.RemoteServer || targetKind == flags.RemoteServer:
		return flags.UsageErrorf("a copy between stores opens both; specify data directories or Redis URLs, not a server's URL")
	}
	if err := a.connector.CheckStoreExists(); err != nil {
		return err
	}
	if f.to == a.connector.Store.Location || fsutil.IsSameFile(f.to, a.connector.Store.Location) {
		return flags.UsageErrorf("--to is the store itself; omit the flag")
	}
	if err := connect.ValidateSQLURL(ctx, "--to-sql", f.toSQL); err != nil {
		return err
	}
	sourceDB, err := a.connector.Open(ctx, &a.connector.Store, sourceKind, connect.ForCommand)
	if _, served := errors.AsType[connect.ServedError](err); served {
		return fmt.Errorf("laurel serve has %s open; stop it, or make a copy with laurel backup and pass that as --store", a.connector.Store.Location)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sourceDB.Close()) }()
	boards, err := sourceDB.Boards(ctx)
	if err == nil {
		boards, err = f.selectBoards(boards)
	}
	if err != nil {
		return err
	}
	targetDB, err := a.connector.Open(ctx, target, targetKind, connect.ForCommand)
	if _, served := errors.AsType[connect.ServedError](err); served {
		return fmt.Errorf("laurel serve has %s open; stop it for the copy", f.to)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, targetDB.Close()) }()
	return a.copyBoards(f, boards, func(name string, options laurel.CopyOptions) (laurel.CopyReport, error) {
		board, err := sourceDB.Board(ctx, name)
		if options.To = targetDB.DB; err != nil {
			return laurel.CopyReport{}, err
		}
		return board.Copy(ctx, options)
	})
}

func (f *copyFlags) selectBoards(boards []laurel.BoardInfo) ([]laurel.BoardInfo, error) {
	boards = slices.DeleteFunc(boards, func(info laurel.BoardInfo) bool { return !f.all && info.Name != f.board })
	if len(boards) == 0 && !f.all {
		return nil, laurel.ErrBoardNotFound
	}
	return boards, nil
}

// copyBoards continues after a board fails, so that running the command again copies the remaining boards.
func (a *app) copyBoards(f *copyFlags, boards []laurel.BoardInfo, copyBoard func(string, laurel.CopyOptions) (laurel.CopyReport, error)) error {
	boards, err := f.selectBoards(boards)
	if err != nil {
		return err
	} else if len(boards) == 0 {
		a.printer.Messagef("There are no boards to copy.")
	}
	var failures []error
	for _, info := range boards {
		spec, err := f.spec.BuildSpec(clearInheritedColumnFields(info.Spec))
		if err != nil {
			return err
		}
		options := laurel.CopyOptions{Name: f.name, Spec: &spec, Force: f.force, Move: f.move}
		stop := a.printer.ShowRebuildProgress(&options.Progress)
		report, err := copyBoard(info.Name, options)
		if stop(); err == nil {
			subject := report.From
			if report.Board != report.From {
				subject += " to " + report.Board
			}
			err = a.printer.PrintSummary(*f.format, report, "Copied %s: %s in %s.", subject,
				output.FormatCount(report.Entries, "entry", "entries"), output.FormatCount(report.Rankings, "ranking", "rankings"))
		}
		if err == nil && f.move {
			a.printer.Messagef("%s is now read-only in the source store.", info.Name)
		} else if err == nil && f.to != "" {
			a.printer.Messagef("%s accepts writes in the source store again, and those do not reach the copy; --move prevents that.", info.Name)
		}
		if errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", info.Name, err))
		}
	}
	return errors.Join(failures...)
}
