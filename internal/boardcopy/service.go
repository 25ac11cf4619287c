// Package boardcopy copies a board, to give it another name, spec, number of shards or store.
//
//  1. The copy takes the rebuild leases of both boards, and sets WriteLocked on the source.
//  2. It creates the destination as Partial and WriteLocked. A copy in place uses a temporary name.
//  3. It copies the markers, and then the rankings through a reconcile.Reconciler, which also verifies them.
//     Evicted rankings pass through the store one at a time.
//  4. It copies the board's other tables, each row to the shard where it now belongs.
//  5. One commit to the catalog puts the destination into service, and in place also discards the source.
//
// After a failure the destination is deleted and the source unlocked. If the process dies, CleanUpAbandoned does that.
package boardcopy

import (
	"cmp"
	"context"
	"errors"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/lifecycle"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/internal/reconcile"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Catalog   *board.Catalog
	Leases    *system.Leases
	Limiter   *commit.Limiter
	Profiles  *profile.Service
	Lifecycle *lifecycle.Service
	Reconcile *reconcile.Service
	Recovery  *recovery.Service
	Clock     *clock.Clock
	Logger    *background.Logger
}

// Service copies the boards of one DB, and receives copies from others.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }

// Options are laurel.CopyOptions, with the destination DB as its Service.
type Options struct {
	Destination *Service
	Name        string
	Spec        *laureltype.Spec
	Force, Move bool
	Progress    func(laureltype.RebuildReport)
}

// Copy copies the board called sourceName.
func (s *Service) Copy(ctx context.Context, sourceName string, options Options) (laureltype.CopyReport, error) {
	options.Name = cmp.Or(options.Name, sourceName)
	job := &copyJob{
		sourceDB: &s.deps, destinationDB: &options.Destination.deps, options: options, stagedName: options.Name,
		inPlace: options.Destination == s && options.Name == sourceName,
		report:  laureltype.CopyReport{From: sourceName, Board: options.Name},
	}
	if options.Move && options.Destination == s {
		return job.report, laureltype.Invalidf("move", "applies to a copy to another store; specify that store, or omit move")
	}
	err := job.run(ctx)
	if errors.Is(err, system.ErrLeaseHeld) {
		err = laureltype.ErrBusy.Errorf("board %q is being rebuilt or copied; retry when that has finished", sourceName)
	}
	return job.report, apierror.Convert(err)
}

// CleanUpAbandoned deletes a partial destination, or unlocks a source, if the process of its copy has died.
// While that is alive, it returns system.ErrLeaseHeld.
func (s *Service) CleanUpAbandoned(ctx context.Context, name string, definition *schema.BoardDefinition) error {
	return s.deps.Leases.TryRun(ctx, reconcile.GetLeaseName(definition.ID), func(ctx context.Context) error {
		if definition.Partial {
			return deleteIfPartial(ctx, s.deps.Catalog, name, definition.ID)
		}
		_, err := setWriteLock(ctx, s.deps.Catalog, name, definition.ID, false)
		return err
	})
}

// setWriteLock locks or unlocks the board called name, if it still has boardID, and returns its entry.
func setWriteLock(ctx context.Context, catalog *board.Catalog, name, boardID string, locked bool) (*schema.CatalogEntry, error) {
	return catalog.UpdateDefinition(ctx, name, func(definition *schema.BoardDefinition) bool {
		if definition.ID != boardID || definition.WriteLocked == locked {
			return false
		}
		definition.WriteLocked, definition.Partial = locked, false
		return true
	})
}

func deleteIfPartial(ctx context.Context, catalog *board.Catalog, name, boardID string) error {
	entry, err := catalog.LoadEntry(ctx, name)
	if err != nil || entry == nil || entry.ID != boardID || !entry.Partial {
		return err
	}
	return catalog.DeleteBoard(ctx, name, "")
}
