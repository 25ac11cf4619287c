package connect

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/backup"
	"github.com/laurel/laurel/store/embedded"
)

// writeBackup writes a tar archive of the embedded store and its SQLite archive to w. It copies the store first,
// so that the archive's copy contains every ranking that the store's copy records as archived.
func (db *Database) writeBackup(ctx context.Context, w io.Writer) error {
	err := db.embeddedStore.Checkpoint(func(checkpointDirectory string) error {
		if err := checkDataDirectory(db.dataDirectory); err != nil {
			return err
		}
		// The copy is outside the data directory, because the store would stop if it filled that disk.
		archiveDirectory, err := os.MkdirTemp("", "laurel-backup-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(archiveDirectory)
		if err := db.copyArchive(ctx, archiveDirectory); err != nil {
			return err
		}
		if err := writeExpectedArchiveMarker(archiveDirectory); err != nil {
			return err
		}
		return backup.Pack(w, checkpointDirectory, archiveDirectory)
	})
	if errors.Is(err, embedded.ErrCheckpointInProgress) {
		return laurel.ErrBusy.Errorf("%v; retry when it has finished", err)
	} else if err != nil {
		return laurel.ErrUnavailable.Errorf("the backup failed: %v", err)
	}
	return nil
}

// copyArchive copies a SQLite archive into directory. For any other archive it writes the marker file instead.
func (db *Database) copyArchive(ctx context.Context, directory string) (err error) {
	sql := db.sql
	if sql == nil { // with --sql none, the default archive may still exist
		if sql, err = openArchive(ctx, "", db.dataDirectory); err != nil {
			return err
		} else if sql != nil {
			defer sql.Close()
		}
	}
	if sql == nil || !sql.IsFile() {
		return writeExternalArchiveMarker(directory)
	}
	return sql.CopyTo(ctx, filepath.Join(directory, ArchiveFile))
}
