package archive

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed migrations/001.sql
var initialMigration string

// migrations[i] upgrades the schema to version i+1. MySQL commits each DDL statement separately, so a migration
// must be safe to run again after a crash.
var migrations = []string{initialMigration}

// isAlreadyCreated reports whether err is MySQL's error for an existing index or view. Neither has IF NOT EXISTS,
// and CREATE OR REPLACE VIEW would require the DROP privilege.
func isAlreadyCreated(err error) bool {
	const tableExists, duplicateIndex = 1050, 1061
	return errors.Is(err, &mysql.MySQLError{Number: tableExists}) || errors.Is(err, &mysql.MySQLError{Number: duplicateIndex})
}

// migrateSchema applies pending migrations. If there are none, it needs no lock and no CREATE privilege.
func (d *database) migrateSchema(ctx context.Context) error {
	if err := d.prepareSQLiteFile(ctx); err != nil {
		return d.wrapError(err)
	}
	version := 0
	err := d.runTransaction(ctx, queryTimeout, false, func(tx *transaction) error {
		version, _ = tx.readSchemaVersion() // The table may not exist. Any other error recurs below.
		return nil
	})
	if err == nil && version < len(migrations) {
		err = d.runTransaction(ctx, queryTimeout, true, func(tx *transaction) (err error) {
			version, err = tx.applyMigrations()
			return err
		})
	}
	return cmp.Or(err, d.wrapError(rejectNewerSchema(version)))
}

func rejectNewerSchema(version int) error {
	if version > len(migrations) {
		return fmt.Errorf("laurel_schema is at version %d, but this Laurel supports only up to %d; upgrade Laurel", version, len(migrations))
	}
	return nil
}

// checkSchema returns an error if a newer Laurel has migrated the database since this process opened it.
func (tx *transaction) checkSchema() error {
	version, err := tx.readSchemaVersion()
	return cmp.Or(err, rejectNewerSchema(version))
}

func (tx *transaction) readSchemaVersion() (version int, err error) {
	_, err = tx.queryRow("SELECT COALESCE(MAX(version), 0) FROM laurel_schema", nil, &version)
	return version, err
}

// applyMigrations runs the pending migrations under the schema lock, and returns the resulting version.
func (tx *transaction) applyMigrations() (version int, err error) {
	if tx.lockSchema != "" {
		if _, err := tx.queryRow(tx.lockSchema, nil, new(int)); err != nil {
			return 0, err
		}
	}
	if tx.unlockSchema != "" {
		defer func() { err = errors.Join(err, tx.exec(tx.unlockSchema)) }()
	}
	if err := tx.exec("CREATE TABLE IF NOT EXISTS laurel_schema (version INTEGER PRIMARY KEY) {table}"); err != nil {
		return 0, err
	}
	for version, err = tx.readSchemaVersion(); err == nil && version < len(migrations); version++ {
		for statement := range strings.SplitSeq(strings.TrimSpace(migrations[version]), ";\n") {
			if err := tx.exec(statement); err != nil && !isAlreadyCreated(err) {
				return 0, fmt.Errorf("migrating to schema version %d: %w", version+1, err)
			}
		}
		err = tx.exec("INSERT INTO laurel_schema (version) VALUES (?)", version+1)
	}
	return version, err
}

// prepareSQLiteFile creates the SQLite file, if it is missing, with mode 0600, and enables WAL mode.
func (d *database) prepareSQLiteFile(ctx context.Context) error {
	if d.filePath == "" {
		return nil
	}
	if err := createPrivateFile(d.filePath); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for {
		// When two connections change the mode concurrently, one fails without waiting for the busy timeout.
		_, err := d.pool.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if sqliteErr, ok := errors.AsType[*sqlite.Error](err); !ok || sqliteErr.Code()&0xff != sqlite3.SQLITE_BUSY {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// createPrivateFile creates an empty file with mode 0600. It never opens an existing file, because closing that
// file would release SQLite's POSIX locks on it.
func createPrivateFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
