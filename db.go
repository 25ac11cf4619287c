package laurel

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// DB is the boards, profiles, keys and webhooks of one store.
type DB struct {
	components
	config    Config
	closeOnce func() error
}

// Open returns a DB on a store. The DB takes ownership of the store, and closes it even if Open fails.
func Open(ctx context.Context, st store.Store, config Config) (*DB, error) {
	if st == nil {
		return nil, laureltype.Invalidf("store", "is nil; pass the result of embedded.Open or redisstore.Open")
	}
	db := &DB{config: config.withDefaults()}
	db.wire(st)
	db.closeOnce = sync.OnceValue(db.shutDown)
	err := db.config.validate()
	if err == nil && !config.Manual {
		err = db.startBackgroundWork(ctx)
	}
	if err != nil {
		_ = db.Close() // err is the more useful error
		return nil, err
	}
	return db, nil
}

func (db *DB) startBackgroundWork(ctx context.Context) error {
	err := db.Ping(ctx)
	if err != nil && !errors.Is(err, system.ErrRestoring) {
		return err
	}
	if err == nil && db.recovery.HasBackup() {
		// If SQL is down the boards still work, and its owner is verified when it is back.
		if err := db.archive.VerifyOwner(ctx); errors.Is(err, system.ErrForeignArchive) || errors.Is(err, system.ErrUnpairedArchive) {
			return err
		}
	}
	db.scheduler.Start()
	return nil
}

// Close refuses new writes, waits for those in flight and for their callbacks, brings the backup up to date,
// and closes the store and the archive.
func (db *DB) Close() error { return db.closeOnce() }

func (db *DB) shutDown() (err error) {
	db.jobs.Stop()
	db.limiter.Close()
	db.writeTasks.Stop()
	if db.limiter.WasUsed() {
		err = db.recovery.SyncBeforeClose()
	}
	err = errors.Join(err, db.store.Close())
	if db.config.Archive != nil {
		err = errors.Join(err, db.config.Archive.Close())
	}
	return err
}

// Ping returns an error unless the store responds and, if it is embedded, can write to its disk.
func (db *DB) Ping(ctx context.Context) error {
	if disk, ok := db.store.(store.DiskErrorReporter); ok {
		if err := disk.DiskError(); err != nil {
			return laureltype.ErrUnavailable.Errorf("%v", err)
		}
	}
	_, err := db.systemShards.Catalog.Get(ctx, schema.BoardsTable, "-")
	return apierror.Convert(err)
}

// Maintain does, once, the due work that a DB otherwise does in the background: it closes, archives, evicts
// and deletes periods, expires members, finishes erasures, runs scheduled flushes, delivers events and brings
// the backup up to date. It skips work that another process is doing.
func (db *DB) Maintain(ctx context.Context) error { return db.scheduler.RunOnce(ctx) }

// Figures returns the metrics of this process, of the Redis nodes and of the boards. If ctx ends or the store
// is down, it returns what it has, and the collection over the boards continues for a later call. With more
// than 1,000 boards, that collection is cached for 5 ms per board.
func (db *DB) Figures(ctx context.Context) Figures { return db.monitor.Collect(ctx) }

// Watchers returns the number of watchers of live pages in this DB.
func (db *DB) Watchers() int { return db.live.CountWatchers() }

// SyncBackup returns when the backup has every write that was acknowledged before the call. The embedded
// store, and a store without an Archive, has no such backup, and the call then does nothing.
func (db *DB) SyncBackup(ctx context.Context) error { return db.recovery.SyncAll(ctx) }

// BackupLag returns how far the backup is behind. It is 0 in every process but the one that maintains the backup.
func (db *DB) BackupLag() time.Duration { return db.recovery.GetLag() }

// Restore restores the store from its backup, and waits until that has finished. A DB does this by itself
// when it detects that the store has lost data, and refuses calls on a board until that board is restored.
func (db *DB) Restore(ctx context.Context, options RestoreOptions) (RestoreReport, error) {
	return db.recovery.Restore(ctx, options)
}
