package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/backup"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
)

func (a *app) newBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup DIRECTORY",
		Short: "Copy a data directory, even while it is being served",
		Long: `Copy the data directory and its SQLite archive consistently to DIRECTORY, a new directory that only you can read.
Open the copy with --store DIRECTORY. Redis is instead backed up continuously to --sql.`,
		Example: `  laurel backup /backups/laurel-monday
  laurel backup ./copy --store https://boards.example.com`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.runBackup(cmd.Context(), args[0]) },
	}
}

func (a *app) runBackup(ctx context.Context, outputDirectory string) error {
	kind, err := a.connector.Store.ParseKind()
	switch {
	case err != nil:
		return err
	case kind == flags.RedisStore:
		return flags.UsageErrorf("backup copies a data directory; laurel serve backs up Redis to the database that --sql specifies")
	case outputDirectory == "":
		return flags.UsageErrorf("DIRECTORY is empty")
	case fsutil.Exists(outputDirectory):
		return fmt.Errorf("%s exists; specify a new directory", outputDirectory)
	}
	err = a.connector.WithClient(ctx, func(c *client.Client) error {
		return backup.CreateDirectory(outputDirectory, func(directory *os.Root) error {
			err := backup.Unpack(directory, func(w io.Writer) error { return c.Backup(ctx, w) })
			// A server never sends its admin key, which would outlive the key that requested the backup, so the
			// file is copied locally.
			if keyPath := filepath.Join(a.connector.Store.Location, adminKeyFile); err == nil && kind == flags.EmbeddedStore && fsutil.Exists(keyPath) {
				err = backup.AddFile(directory, keyPath)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	a.printer.Messagef("Backed up to %s.", outputDirectory)
	if fsutil.Exists(filepath.Join(outputDirectory, connect.ExternalArchiveMarker)) {
		a.printer.Messagef("The archive is not included. Next, back up the database that --sql specifies with its own tools.")
	}
	return nil
}
