package connect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/server"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
	"github.com/laurel/laurel/webhook"
)

const (
	lockPollInterval = 25 * time.Millisecond
	// lockMessageDelay is how long a command waits for the lock before it tells the user.
	lockMessageDelay = time.Second
)

// OpenMode selects whether a Database runs background maintenance.
type OpenMode int

const (
	// ForCommand is for a short-lived process, which starts no background work.
	ForCommand OpenMode = iota
	// ForServer is for a long-lived process.
	ForServer
)

// Database is an open DB with the resources that it was built from.
type Database struct {
	*laurel.DB
	// embeddedStore and dataDirectory are unset on Redis.
	embeddedStore *embedded.Store
	dataDirectory string
	// sql and source are nil if they are not configured.
	sql    *archive.SQL
	source *archive.Source
	mode   OpenMode
}

// Close closes the DB and then, for a command, the source. A server keeps its source until the process exits.
func (db *Database) Close() error {
	if db.source != nil && db.mode == ForCommand {
		defer db.source.Close()
	}
	return db.DB.Close()
}

// Open opens the embedded or Redis store that target specifies. If a server has locked the data directory, the
// error is a ServedError.
func (c *Connector) Open(ctx context.Context, target *flags.Store, kind flags.StoreKind, mode OpenMode) (_ *Database, err error) {
	if err := ValidateSQLURL(ctx, "--sql", target.SQL); err != nil {
		return nil, err
	}
	if len(target.Flushes) > 0 && (target.SQL == flags.NoSQL || target.SQL == "" && kind == flags.RedisStore) {
		return nil, flags.UsageErrorf("--flush requires a SQL database; pass --sql")
	}
	db := &Database{mode: mode}
	var liveStore store.Store
	if kind == flags.RedisStore {
		liveStore, err = redisstore.Open(ctx, target.Location, redisstore.WithLogger(c.Logger))
	} else {
		db.embeddedStore, err = c.openEmbeddedStore(ctx, target.Location)
		db.dataDirectory, liveStore = target.Location, db.embeddedStore
	}
	if err != nil {
		return nil, err
	}
	config := laurel.Config{
		Reads: target.Reads, MaxStaleness: target.MaxStaleness, ReadThrough: target.ReadThrough, Flushes: target.Flushes,
		Caps: c.Limits.Caps, Webhooks: webhook.Sender{}, Logger: c.Logger, Manual: mode == ForCommand,
	}
	if db.sql, err = openArchive(ctx, target.SQL, db.dataDirectory); db.sql != nil {
		config.Archive = db.sql
	}
	if err == nil {
		err = recordArchive(ctx, db.sql, db.dataDirectory)
	}
	if err == nil && target.Source.IsSet() {
		db.source, err = target.Source.Open()
		config.Source = db.source
	}
	if err != nil {
		return nil, errors.Join(err, liveStore.Close())
	}
	if mode == ForServer && kind == flags.EmbeddedStore {
		config.Source = requestSource{fallback: config.Source}
	}
	if db.DB, err = laurel.Open(ctx, liveStore, config); err != nil {
		return nil, err
	}
	return db, nil
}

// ServedError means that a running server has locked the data directory.
type ServedError struct {
	dataDirectory string
	endpoint      server.LocalEndpoint
}

func (e ServedError) Error() string {
	return fmt.Sprintf("another laurel serve has %s open; stop it, or use another --store", e.dataDirectory)
}

// openEmbeddedStore opens dataDirectory, and waits for its lock unless a server holds it.
func (c *Connector) openEmbeddedStore(ctx context.Context, dataDirectory string) (*embedded.Store, error) {
	if err := checkDataDirectory(dataDirectory); err != nil {
		return nil, err
	}
	limitHeap()
	start, notified := time.Now(), false
	for {
		embeddedStore, err := embedded.Open(dataDirectory)
		if err == nil {
			server.RemoveEndpointFile(dataDirectory)
			return embeddedStore, nil
		} else if !errors.Is(err, embedded.ErrLocked) {
			return nil, err
		}
		if endpoint, ok := server.FindLocalEndpoint(ctx, dataDirectory); ok {
			return nil, ServedError{dataDirectory, endpoint}
		}
		if elapsed := time.Since(start); elapsed >= c.Store.LockTimeout {
			return nil, fmt.Errorf("%w; stop the process that holds the lock, or increase --wait", err)
		} else if elapsed >= lockMessageDelay && !notified {
			c.Messagef("Waiting for %s, which another process has open.", dataDirectory)
			notified = true
		}
		if !wait.SleepContext(ctx, lockPollInterval) {
			return nil, ctx.Err()
		}
	}
}

// limitHeap sets the Go memory limit, unless GOMEMLIMIT has. Without one, the heap grows to twice the size of the
// loaded rankings before it is collected, which can exceed the available memory.
func limitHeap() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(embedded.DetectMemoryLimit() / 10 * 9)
	}
}

// IsNewDataDirectory reports whether opening the store would create it.
func (c *Connector) IsNewDataDirectory() bool {
	return c.Store.IsEmbedded() && !containsStore(c.Store.Location)
}

// CheckStoreExists returns ErrNoDataDirectory if opening the store would create it.
func (c *Connector) CheckStoreExists() error {
	if c.IsNewDataDirectory() {
		return fmt.Errorf("%w at %s", ErrNoDataDirectory, c.Store.Location)
	}
	return nil
}
