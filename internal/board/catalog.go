// Package board provides what every operation on a board builds on: the catalog of boards, a board's compiled
// spec, its rankings and their states, and reads of its shards.
//
// A Handle is a board's name, and points to the latest Compiled version that this process knows. Operations
// run inside Handle.Run, which retries them when the version turns out to be stale.
//
// # Changing a spec
//
// Every store call names the version that it was built for, and each shard checks it. A change takes these
// steps, which any process that reads the catalog entry completes, so a crash leaves none half done:
//
//  1. The new definition is stored as CatalogEntry.Next, with a higher Version.
//  2. The shards are raised to that version, which stops all writes under the old spec.
//  3. Only then is the change checked against the board's entries, and Next is accepted or rejected.
//
// A deletion sets CatalogEntry.Deleting and is completed in the same way. Shards are named by a random id,
// so a recreated board inherits nothing.
package board

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/etag"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Deps are the dependencies of a Catalog.
type Deps struct {
	Store store.Store
	// Shard is the catalog shard.
	Shard   *system.Shard
	Archive *system.ArchiveProvider
	Limiter *commit.Limiter
	// Counters count the commits of all boards.
	Counters *commit.Counters
	// Tasks runs the background work that in-flight writes wait for.
	Tasks  *background.Group
	Clock  *clock.Clock
	Logger *background.Logger

	// Scorers, MaxBoards, ReadFromReplicas and MaxStaleness come from the Config.
	Scorers          map[string]laureltype.Scorer
	MaxBoards        int
	ReadFromReplicas bool
	MaxStaleness     time.Duration
}

// Hooks are the calls from this package into the layers above it.
type Hooks struct {
	// NewPublicBoard returns the value of Handle.Public.
	NewPublicBoard func(*Handle) any
	// Reopen makes a closed ranking writable for holdOpen. Package lifecycle implements it.
	Reopen func(ctx context.Context, b *Compiled, ranking *Ranking, holdOpen time.Duration) error
	// DrainOutbox moves a board's events to the receivers' queues. Package lifecycle implements it.
	DrainOutbox func(context.Context, *Compiled) error
	// RestoreBoard restores a board whose shards are lost. Package recovery implements it.
	RestoreBoard func(context.Context, *schema.CatalogEntry) error
	// RollUp computes the period kinds that a change has added. Package rollup implements it.
	RollUp func(context.Context, *Catalog, *Handle) error
	// SyncBackup backs up created, unless it is nil, and then the catalog, on a best-effort basis. Package
	// recovery implements it.
	SyncBackup func(ctx context.Context, created *Handle)
}

// Catalog creates, finds, changes and deletes the boards of a store.
type Catalog struct {
	// Hooks must be set before the first call.
	Hooks Hooks

	deps    Deps
	handles sync.Map // board name to *Handle
}

// NewCatalog returns the catalog of a store. It does not access the store.
func NewCatalog(deps Deps) *Catalog { return &Catalog{deps: deps} }

// NewNotFoundError returns the error for a board that does not exist.
func NewNotFoundError(name string) error {
	return laureltype.ErrBoardNotFound.Errorf("there is no board %q; create it first", name)
}

// GetHandle returns the handle of an existing board. It reads the store only the first time.
func (c *Catalog) GetHandle(ctx context.Context, name string) (*Handle, error) {
	if handle, ok := c.handles.Load(name); ok {
		return handle.(*Handle), nil
	}
	if err := validate.BoardName(name); err != nil {
		return nil, err
	}
	entry, err := c.LoadExistingEntry(ctx, name)
	if err != nil {
		return nil, apierror.Convert(err)
	}
	return c.OpenHandle(ctx, entry)
}

// OpenHandle returns the one handle for the name of entry, at the version of entry or a later one.
func (c *Catalog) OpenHandle(ctx context.Context, entry *schema.CatalogEntry) (*Handle, error) {
	created := &Handle{Name: entry.Name, catalog: c, reloadLock: semaphore.NewWeighted(1)}
	if err := created.setVersion(entry); err != nil {
		return nil, err
	}
	created.Public = c.Hooks.NewPublicBoard(created)
	cached, _ := c.handles.LoadOrStore(entry.Name, created)
	handle := cached.(*Handle)
	if !bytes.Equal(handle.Load().CatalogRow, entry.Row) {
		if err := handle.ReloadSpec(ctx); err != nil {
			return nil, err
		}
	}
	return handle, nil
}

// ForEachBoard visits every board, with its handle or else the error that prevented opening it. It decodes
// only the entries that have changed since they were cached.
func (c *Catalog) ForEachBoard(ctx context.Context, visit func(name string, handle *Handle, err error)) error {
	return c.deps.Shard.ForEachRow(ctx, schema.BoardsTable, func(row store.Row) error {
		name := string(row.Key)
		if cached, ok := c.handles.Load(name); ok && bytes.Equal(cached.(*Handle).Load().CatalogRow, row.Value) {
			visit(name, cached.(*Handle), nil)
		} else if entry, err := c.LoadEntry(ctx, name); err != nil {
			visit(name, nil, err)
		} else if entry != nil {
			handle, err := c.OpenHandle(ctx, entry)
			visit(name, handle, err)
		}
		return ctx.Err()
	})
}

// ReadRawEntry returns a board's entry as it is stored, or nil if there is no such board.
func (c *Catalog) ReadRawEntry(ctx context.Context, name string) (*schema.CatalogEntry, error) {
	row, err := c.deps.Shard.Get(ctx, schema.BoardsTable, name)
	if err != nil || len(row) == 0 {
		return nil, err
	}
	return schema.DecodeCatalogEntry(name, row)
}

// ReadRawEntries returns the entries of all boards as they are stored, by name.
func (c *Catalog) ReadRawEntries(ctx context.Context) (entries []*schema.CatalogEntry, err error) {
	err = c.deps.Shard.ForEachRow(ctx, schema.BoardsTable, func(row store.Row) error {
		entry, err := schema.DecodeCatalogEntry(string(row.Key), bytes.Clone(row.Value))
		entries = append(entries, entry)
		return err
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func hasPendingChange(entry *schema.CatalogEntry) bool { return entry.Next != nil || entry.Deleting }

// LoadEntry is ReadRawEntry, after completing any pending change or deletion.
func (c *Catalog) LoadEntry(ctx context.Context, name string) (*schema.CatalogEntry, error) {
	var failedRow []byte
	var lastErr error
	for {
		entry, err := c.ReadRawEntry(ctx, name)
		switch {
		case err != nil || entry == nil || !hasPendingChange(entry):
			return entry, err
		case bytes.Equal(entry.Row, failedRow):
			// A failure counts only if no other process has advanced the entry since.
			return nil, apierror.BeforeWrite(lastErr)
		case entry.Deleting:
			lastErr = c.completeDeletion(ctx, entry)
		default:
			lastErr = c.completeChange(ctx, entry)
		}
		if lastErr != nil {
			failedRow = entry.Row
		}
	}
}

// LoadExistingEntry is LoadEntry, but returns ErrBoardNotFound in place of nil.
func (c *Catalog) LoadExistingEntry(ctx context.Context, name string) (*schema.CatalogEntry, error) {
	entry, err := c.LoadEntry(ctx, name)
	if err == nil && entry == nil {
		c.handles.Delete(name)
		return nil, NewNotFoundError(name)
	}
	return entry, err
}

// replaceEntry stores next in place of current, and reports whether current was still the stored entry.
func (c *Catalog) replaceEntry(ctx context.Context, current *schema.CatalogEntry, next schema.CatalogEntry) (bool, error) {
	return c.deps.Shard.CompareAndSwap(ctx, schema.BoardsTable, current.Name, current.Row, next.Encode())
}

// CountBoards returns the number of boards.
func (c *Catalog) CountBoards(ctx context.Context) (int, error) {
	return c.deps.Shard.CountRows(ctx, schema.BoardsTable)
}

func describeBoard(entry *schema.CatalogEntry) laureltype.BoardInfo {
	return laureltype.BoardInfo{Name: entry.Name, Spec: WithoutSecret(entry.Spec)}
}

// GetInfo returns the name and the current spec of a board.
func (c *Catalog) GetInfo(ctx context.Context, name string) (laureltype.BoardInfo, error) {
	entry, err := c.LoadExistingEntry(ctx, name)
	if err != nil {
		return laureltype.BoardInfo{}, apierror.Convert(err)
	}
	info := describeBoard(entry)
	info.ETag = computeETag(entry)
	return info, nil
}

// computeETag returns the entity tag of entry, which may be nil. It does not depend on the spec's secret fields.
func computeETag(entry *schema.CatalogEntry) string {
	if entry == nil {
		return ""
	}
	return etag.New(fmt.Append(nil, entry.ID, " ", entry.Version))
}

// ListBoards returns all boards, by name.
func (c *Catalog) ListBoards(ctx context.Context) ([]laureltype.BoardInfo, error) {
	entries, err := c.ReadRawEntries(ctx)
	if err != nil {
		return nil, apierror.Convert(err)
	}
	boards := []laureltype.BoardInfo{}
	for _, entry := range entries {
		if hasPendingChange(entry) {
			if entry, err = c.LoadEntry(ctx, entry.Name); err != nil {
				return nil, apierror.Convert(err)
			}
		}
		if entry != nil {
			boards = append(boards, describeBoard(entry))
		}
	}
	return boards, nil
}
