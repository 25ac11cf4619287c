package archive

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"modernc.org/sqlite"
)

// initialPagesPerStep is the number of pages that a snapshot copies while it holds the file's shared lock.
const initialPagesPerStep = 256

// runScan runs work, which may take long, in a read-only transaction. A reader of a SQLite file that is not in WAL
// mode blocks the application's commits, so work then runs on a temporary copy.
func (s *Source) runScan(ctx context.Context, timeout time.Duration, work func(*transaction) error) error {
	if s.db.filePath == "" {
		return s.db.runTransaction(ctx, timeout, false, work)
	}
	var journalMode string
	err := s.db.runTransaction(ctx, queryTimeout, false, func(tx *transaction) error {
		_, err := tx.queryRow("PRAGMA journal_mode", nil, &journalMode)
		return err
	})
	if err != nil {
		return err
	}
	if journalMode == "wal" {
		return s.db.runTransaction(ctx, timeout, false, work)
	}
	// SQLite unlinks a database with an empty name as soon as it creates it. It belongs to one connection.
	pool, err := openSQLitePool("")
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return s.db.wrapError(err)
	}
	err = conn.Raw(func(driverConn any) error { return copySnapshot(ctx, driverConn, buildSQLiteURI(s.db.filePath, true)) })
	if err = cmp.Or(err, conn.Close()); err != nil {
		return s.db.wrapError(fmt.Errorf("copying the source to a temporary file: %w", err))
	}
	snapshot := &database{dialect: s.db.dialect, pool: pool, name: s.db.name, filePath: s.db.filePath}
	return snapshot.runTransaction(ctx, timeout, false, work)
}

// copySnapshot copies the database at sourceURI into driverConn, and releases the source's lock between steps.
// SQLite restarts the copy after each write to the source, so the step size doubles until the copy completes.
func copySnapshot(ctx context.Context, driverConn any, sourceURI string) error {
	backup, err := driverConn.(interface {
		NewRestore(sourceURI string) (*sqlite.Backup, error)
	}).NewRestore(sourceURI)
	if err != nil {
		return err
	}
	pagesPerStep, remainingPages := int32(initialPagesPerStep), math.MaxInt
	for hasMore := true; hasMore && err == nil; err = cmp.Or(err, ctx.Err()) {
		hasMore, err = backup.Step(pagesPerStep)
		if restarted := backup.Remaining() > remainingPages-int(pagesPerStep); restarted {
			pagesPerStep = min(pagesPerStep, math.MaxInt32/2) * 2
		}
		remainingPages = backup.Remaining()
	}
	return cmp.Or(err, backup.Finish())
}
