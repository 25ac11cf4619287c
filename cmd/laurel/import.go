package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/transfer"
	"github.com/laurel/laurel/transfer/sortedset"
)

type importFlags struct {
	options   transfer.Options
	spec      flags.Spec
	sortedSet sortedset.Source
	format    *output.Format
}

func (a *app) newImportCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import BOARD FILE",
		Short: "Load a file, or a Redis sorted set, into a board",
		Long: `Load CSV, TSV, JSON Lines, JSON or xlsx, optionally gzip-compressed, into a board. FILE is - for standard input,
or a redis:// URL with --zset.

Nothing is written before every row has been checked. A missing board is created from --spec and the
spec flags, with the file's decimals. Run the same import again to finish one that was interrupted.`,
		Example: `  laurel import points scores.csv --dry-run
  laurel import sellers orders.xlsx --op add --period month --member product --score quantity --time date --scope category
  laurel import films ratings.csv --op add --member film --value stars=rating --value n=1 --formula 'stars / n' --decimals 2
  laurel import points redis://localhost:6379/0 --zset leaderboard --unpack-time`,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range []string{"into-period", "into-scope"} {
				if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
					return flags.UsageErrorf("--%s is empty; specify a value, or omit the flag", name)
				}
			}
			return a.runImport(cmd.Context(), args[0], args[1], &f)
		},
	}
	f.register(cmd)
	return cmd
}

func (f *importFlags) register(cmd *cobra.Command) {
	flagSet := cmd.Flags()
	for _, p := range f.options.Parameters() {
		switch name := strings.ReplaceAll(p.Name, "_", "-"); value := p.Value.(type) {
		case *string:
			flagSet.StringVar(value, name, "", p.Usage)
		case *[]string:
			flagSet.StringArrayVar(value, name, nil, p.Usage)
		case *bool:
			flagSet.BoolVar(value, name, false, p.Usage)
		}
	}
	flagSet.StringVar(&f.sortedSet.Key, "zset", "", "the `key` of the sorted set to read from a redis:// URL")
	flagSet.StringVar(&f.sortedSet.Details, "details", "", "the `key` of a hash with each member's data, in addition to the sorted set")
	flagSet.BoolVar(&f.sortedSet.UnpackTime, "unpack-time", false, "the sorted set's scores are score<<32 | seconds, or score<<32 | 2^32-1-seconds")
	f.format = flags.AddFormat(cmd)
	f.spec.Register(cmd)
	flagSet.Lookup("decimals").Usage += " (default: the file's)"
}

func (a *app) runImport(ctx context.Context, board, source string, f *importFlags) error {
	fromRedis := strings.HasPrefix(source, "redis://") || strings.HasPrefix(source, "rediss://")
	switch {
	case source == "-" && f.spec.File == "-":
		return flags.UsageErrorf("FILE and --spec are both standard input; put one in a file")
	case fromRedis && f.sortedSet.Key == "":
		return flags.UsageErrorf("--zset is missing; specify the sorted set's key")
	case !fromRedis && f.sortedSet != sortedset.Source{}:
		return flags.UsageErrorf("--zset, --details and --unpack-time require a redis:// or rediss:// URL as FILE")
	case !fromRedis && strings.Contains(source, "://"):
		return flags.UsageErrorf("FILE is a URL; download it first, or pipe it in and pass -")
	}
	var err error
	if f.options.Spec, err = f.spec.BuildSpec(laurel.Spec{}); err != nil {
		return err
	}
	if f.spec.HasDecimals() {
		f.options.Decimals = new(f.options.Spec.Decimals)
	}
	if _, err := a.connector.Store.ParseKind(); err != nil {
		return err
	}
	var file inputFile
	if fromRedis {
		file, err = a.readSortedSet(ctx, board, source, f)
	} else {
		file, err = a.openInput(ctx, source)
	}
	if errors.Is(err, fs.ErrNotExist) && fsutil.Exists(board) {
		return fmt.Errorf("%w; the argument order is BOARD FILE", err)
	} else if err != nil {
		return err
	}
	defer file.Close()
	report, err := a.importFile(ctx, board, file, f.options)
	if err != nil && ctx.Err() != nil && !f.options.DryRun {
		return errors.New("interrupted; run the same import again to finish it")
	} else if err != nil {
		return err
	}
	return a.printImportReport(report, *f.format)
}

// maxDryRunBytes is the size up to which a file is first imported as a dry run, so that a rejected file leaves no
// empty data directory behind. Larger files are not worth reading twice.
const maxDryRunBytes = 1 << 20

func (a *app) importFile(ctx context.Context, board string, file inputFile, options transfer.Options) (report transfer.Report, err error) {
	newImportCall := func(options transfer.Options) func(*client.Client) error {
		return func(c *client.Client) error {
			if _, err := file.Seek(0, io.SeekStart); err != nil {
				return err
			}
			body, stop := a.printer.ShowImportProgress(file)
			defer stop()
			report, err = c.Board(board).Import(ctx, body, options)
			return err
		}
	}
	info, err := file.Stat()
	if err != nil {
		return report, err
	}
	if a.connector.IsNewDataDirectory() && (options.DryRun || info.Size() <= maxDryRunBytes) {
		dryRunOptions := options
		dryRunOptions.DryRun = true
		if err := a.connector.DryRunIfNew(ctx, newImportCall(dryRunOptions)); err != nil || options.DryRun {
			return report, err
		}
	}
	err = a.connector.WithClientCreatingStore(ctx, newImportCall(options))
	return report, err
}
