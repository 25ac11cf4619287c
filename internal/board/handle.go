package board

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Handle refers to a board by name. It keeps working when any process changes the spec, or deletes and
// recreates the board.
type Handle struct {
	Name string
	// Public is the *laurel.Board that wraps the handle.
	Public any
	// LastEnqueuedPeriodStart belongs to package write. On a board with a league, it is the start of the
	// period of the last Enqueue.
	LastEnqueuedPeriodStart atomic.Int64

	catalog    *Catalog
	current    atomic.Pointer[Compiled]
	reloadLock *semaphore.Weighted
}

// Load returns the latest version that this process knows. The store may have a later one.
func (h *Handle) Load() *Compiled { return h.current.Load() }

// Run calls operation with the current version, and again for as long as it fails because the spec has
// changed. Its error has an API error code.
func (h *Handle) Run(ctx context.Context, operation func(*Compiled) error) error {
	for {
		b := h.Load()
		err := operation(b)
		if err == nil {
			return nil
		}
		if err = h.ClassifyError(ctx, b, err); !errors.Is(err, apierror.ErrSpecChanged) {
			return err
		}
	}
}

// ReloadSpec updates the handle to the store's current version.
func (h *Handle) ReloadSpec(ctx context.Context) error {
	return h.Run(ctx, func(b *Compiled) error { return b.CheckVersion(ctx) })
}

// specDependentErrors can result from a stale spec without any store call having detected that.
var specDependentErrors = []error{laureltype.ErrInvalid, laureltype.ErrOverflow, laureltype.ErrPeriodClosed, laureltype.ErrGuard, laureltype.ErrBusy}

// ClassifyError takes err, the error of an operation on b. If b is stale, it reloads the handle and returns
// apierror.ErrSpecChanged. Otherwise it returns err with an API error code.
func (h *Handle) ClassifyError(ctx context.Context, b *Compiled, err error) error {
	if slices.ContainsFunc(specDependentErrors, func(code error) bool { return errors.Is(err, code) }) {
		err = cmp.Or(b.CheckVersion(ctx), err)
	}
	if mismatch, ok := errors.AsType[*store.VersionError](err); ok {
		err = cmp.Or(h.reload(ctx, b, mismatch), apierror.ErrSpecChanged)
	}
	if errors.Is(err, apierror.ErrSpecChanged) {
		return err
	}
	return apierror.Convert(err)
}

// reload resolves a shard's rejection of the version stale. If it returns nil, the operation can be retried.
func (h *Handle) reload(ctx context.Context, stale *Compiled, cause *store.VersionError) error {
	if err := h.reloadLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.reloadLock.Release(1)
	if h.Load() != stale {
		return nil
	}
	entry, err := h.catalog.LoadExistingEntry(ctx, h.Name)
	switch {
	case err != nil:
		return err
	case entry.ID != stale.ID || entry.Version != stale.Version:
		return h.setVersion(entry)
	case system.IsShardLost(cause.Actual):
		return h.catalog.Hooks.RestoreBoard(ctx, entry)
	case cause.Actual < entry.Version:
		// A failover has rolled the shard back to before the last spec change.
		return apierror.BeforeWrite(h.catalog.raiseShardVersions(ctx, entry))
	}
	// The catalog has been rolled back. Its spec is the only one left, so it gets a version above the shard's.
	pending := newPendingEntry(entry, entry.BoardDefinition)
	pending.Version = cause.Actual + 1
	_, err = h.catalog.replaceEntry(ctx, entry, pending)
	return apierror.BeforeWrite(err)
}

// setVersion makes entry the handle's current version.
func (h *Handle) setVersion(entry *schema.CatalogEntry) error {
	b, err := h.catalog.Compile(entry)
	if err != nil {
		return err
	}
	b.Handle = h
	// Reusing the queues preserves the order of the writes that are waiting in them.
	if previous := h.Load(); previous != nil && previous.ID == b.ID {
		b.Queues = previous.Queues
	} else {
		b.Queues = h.newQueues(b.Shards.Names)
	}
	h.current.Store(b)
	return nil
}
