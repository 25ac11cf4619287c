// Package archive connects Laurel to SQLite, PostgreSQL, MySQL and MariaDB. [SQL] stores closed rankings, backups
// and flushed standings. [Source] reads entries from the user's own tables.
//
// A stored ranking is called a copy: one row of laurel_copies and its rows in laurel_rows. A copy can be too large
// for one transaction, so [SQL.Put] writes it in steps:
//
//  1. Insert the copy in the state 'staging', which readers ignore.
//  2. Insert the rows in batches, one transaction each. Every batch updates the copy's heartbeat, and blanks the
//     members that were erased since step 1.
//  3. Verify the row count.
//  4. In one transaction, mark the copy 'current' and its predecessor 'dead', unless the predecessor has an equal
//     or higher revision. While another board with the same name has the ranking, as during an in-place copy of a
//     board, the state is 'standby' instead. Laurel reads such a copy, but the view laurel_history omits it.
//  5. Delete dead copies in batches, including staging copies whose heartbeat is over an hour old.
//
// [SQL.Flush] replaces step 4 with a transaction that copies the staged rows to laurel_standings.
//
// Hiding or erasing a member does not renumber a copy's rows. Reads subtract those gaps from the stored positions.
package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store"
)

// SQL is the database that holds the laurel_* tables. It is safe for concurrent use by multiple processes.
type SQL struct {
	db             *database
	migrated       atomic.Bool
	migrationGroup singleflight.Group
	gapCache       gapCache
	// scrubScheduled wakes scrubLoop, which runs only for SQLite.
	scrubScheduled chan struct{}
	scrubLoop      sync.WaitGroup
	// lifetime is canceled by Close.
	lifetime       context.Context
	cancelLifetime context.CancelFunc
}

var (
	_ store.Archive = (*SQL)(nil)
	_ laurel.Sink   = (*SQL)(nil)
)

// Open returns the archive at url, which is sqlite:PATH, postgres://... or
// mysql://user:password@host:port/database. It only validates url. Each later call connects and migrates the
// schema until that has succeeded once, so an unreachable server does not fail Open, and a SQLite file is not
// created before its first use.
func Open(ctx context.Context, url string) (*SQL, error) {
	db, err := openDatabase(url, false)
	if err != nil {
		return nil, err
	}
	s := &SQL{db: db, gapCache: newGapCache(), scrubScheduled: make(chan struct{}, 1)}
	s.lifetime, s.cancelLifetime = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

// Ping connects to the database and applies any pending schema migrations.
func (s *SQL) Ping(ctx context.Context) error { return s.runRead(ctx, (*transaction).checkSchema) }

// Close completes a pending scrub of a SQLite file, and closes the connections. Later calls fail.
func (s *SQL) Close() error {
	s.cancelLifetime()
	_, _, _ = s.migrationGroup.Do("", func() (any, error) { return nil, s.lifetime.Err() }) // waits for a running migration
	if s.scrubLoop.Wait(); s.IsFile() && s.migrated.Load() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.lifetime), queryTimeout)
		defer cancel()
		_ = s.db.scrubRequestedTables(ctx) // After a failure, the requests remain for the next process.
	}
	return s.db.pool.Close()
}

// ensureMigrated runs one migration for all concurrent callers. The migration does not use ctx, so that one
// canceled caller does not fail the others.
func (s *SQL) ensureMigrated(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	select {
	case <-ctx.Done():
		return s.db.wrapError(ctx.Err())
	case result := <-s.migrationGroup.DoChan("", func() (any, error) {
		if s.lifetime.Err() != nil {
			return nil, s.db.wrapError(errors.New("the archive is closed"))
		}
		err := s.db.migrateSchema(s.lifetime)
		if err == nil && !s.migrated.Swap(true) && s.IsFile() {
			s.scrubLoop.Go(s.runScrubLoop)
		}
		return nil, err
	}):
		return result.Err
	}
}

// runRead runs work in a read-only snapshot.
func (s *SQL) runRead(ctx context.Context, work func(*transaction) error) error {
	if err := s.ensureMigrated(ctx); err != nil {
		return err
	}
	return s.db.runTransaction(ctx, queryTimeout, false, work)
}

// runWrite runs work in a write transaction that first acquires locks.
func (s *SQL) runWrite(ctx context.Context, work func(*transaction) error, locks ...string) error {
	return s.runWriteWithTimeout(ctx, queryTimeout, work, locks...)
}

func (s *SQL) runWriteWithTimeout(ctx context.Context, timeout time.Duration, work func(*transaction) error, locks ...string) error {
	if err := s.ensureMigrated(ctx); err != nil {
		return err
	}
	return s.db.runTransaction(ctx, timeout, true, func(tx *transaction) error {
		for _, name := range locks {
			if err := tx.acquireLock(name); err != nil {
				return err
			}
		}
		if err := tx.checkSchema(); err != nil {
			return err
		}
		return work(tx)
	})
}

// Names of the rows of laurel_locks, in acquisition order. Every update of an indexed column holds the lock for
// its table, because InnoDB deadlocks when two transactions reach a row through different indexes.
const (
	standingsLock = "standings"
	copiesLock    = "copies"
	chainsLock    = "chains"
)

// Owner implements store.Archive.
func (s *SQL) Owner(ctx context.Context) (owner string, err error) {
	err = s.runRead(ctx, func(tx *transaction) error {
		_, err := tx.queryRow("SELECT store_identity FROM laurel_owner", nil, &owner)
		return err
	})
	return owner, err
}

// Claim implements store.Archive.
func (s *SQL) Claim(ctx context.Context, identity string) (string, error) {
	err := s.runWrite(ctx, func(tx *transaction) error {
		return tx.exec("INSERT INTO laurel_owner (id, store_identity) VALUES (1, ?) {unless_present id}", identity)
	})
	if err != nil {
		return "", err
	}
	return s.Owner(ctx)
}

// IsFile reports whether the archive is a SQLite file.
func (s *SQL) IsFile() bool { return s.db.filePath != "" }

// CopyTo writes a consistent snapshot of a SQLite archive to a new file at path. The archive stays usable during
// the copy.
func (s *SQL) CopyTo(ctx context.Context, path string) error {
	if !s.IsFile() {
		return s.db.wrapError(errors.New("only a SQLite archive can be copied to a file; use the server's own backup tools"))
	}
	if err := s.ensureMigrated(ctx); err != nil {
		return err
	}
	path, err := filepath.Abs(path) // SQLite would parse a path that starts with "file:" as a URL.
	if err != nil {
		return err
	}
	if err := createPrivateFile(path); err != nil {
		return err
	}
	// With synchronous=FULL, SQLite syncs the copy.
	if _, err := s.db.pool.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
		return errors.Join(fmt.Errorf("copying %s to %s: %w", s.db.name, path, err), os.Remove(path))
	}
	return nil
}
