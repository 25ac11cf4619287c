package boardcopy

import (
	"cmp"
	"context"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/reconcile"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// copyJob is one call of Service.Copy.
type copyJob struct {
	sourceDB, destinationDB *Deps
	options                 Options
	inPlace                 bool
	report                  laureltype.CopyReport

	// stagedName and definition are those of the destination until it is published.
	stagedName string
	definition schema.BoardDefinition
	converter
	// archivedAs is the destination under its final name, which the archive stores with each ranking.
	archivedAs *board.Compiled
	// sourceStates has the merged state of each ranking that is copied, by key.
	sourceStates map[string]schema.RankingState
}

func (j *copyJob) isSameDB() bool { return j.sourceDB == j.destinationDB }

func (j *copyJob) run(ctx context.Context) error {
	source, err := j.sourceDB.Catalog.LoadExistingEntry(ctx, j.report.From)
	if err != nil {
		return err
	}
	spec, err := cmp.Or(j.options.Spec, &source.Spec).Complete()
	if err != nil {
		return err
	}
	if err := cmp.Or(validate.BoardName(j.options.Name), board.InheritSecret(&spec, source)); err != nil {
		return err
	}
	j.definition = board.DeriveDefinition(source.BoardDefinition, spec, j.destinationDB.Clock.Now())
	j.definition.ID, j.definition.WriteLocked, j.definition.Partial, j.definition.Moved = schema.NewID(), true, true, false
	if j.inPlace {
		j.stagedName = "copy-" + j.definition.ID
	}
	// The authoritative check follows the write lock. This one spares the writers that for a copy that would be refused.
	if err := j.checkDataLoss(ctx, source); err != nil && !apierror.IsVersionMismatch(err) {
		return err
	}
	return j.sourceDB.Leases.TryRun(ctx, reconcile.GetLeaseName(source.ID), func(ctx context.Context) error {
		return j.destinationDB.Leases.TryRun(ctx, reconcile.GetLeaseName(j.definition.ID), func(ctx context.Context) error {
			return j.lockAndCopy(ctx, source.ID)
		})
	})
}

func (j *copyJob) lockAndCopy(ctx context.Context, sourceID string) (err error) {
	sourceName, cleanupCtx := j.report.From, context.WithoutCancel(ctx)
	if err := j.checkNameIsFree(ctx); err != nil {
		return err
	}
	defer func() {
		_, unlockErr := setWriteLock(cleanupCtx, j.sourceDB.Catalog, sourceName, sourceID, false)
		j.sourceDB.Logger.Report(cleanupCtx, "unlock board "+sourceName, unlockErr)
	}()
	locked, err := setWriteLock(ctx, j.sourceDB.Catalog, sourceName, sourceID, true)
	if err != nil {
		return err
	}
	if locked.ID != sourceID {
		return laureltype.ErrBusy.Errorf("board %q has just been recreated; retry the copy", sourceName)
	}
	if err := j.checkDataLoss(ctx, locked); err != nil {
		return err
	}
	// The source's spec may have changed since the definition was derived, and the copied reviews depend on its counter epoch.
	j.definition.CounterEpoch = board.DeriveDefinition(locked.BoardDefinition, j.definition.Spec, j.destinationDB.Clock.Now()).CounterEpoch
	j.definition.HasBans = false
	if created, err := j.destinationDB.Catalog.CreateBoard(ctx, j.stagedName, j.definition); !created {
		return cmp.Or[error](err, laureltype.ErrBusy.Errorf("board %q has just been created; use another name for the copy", j.stagedName))
	}
	defer func() {
		if err != nil {
			j.sourceDB.Logger.Report(cleanupCtx, "delete an unfinished copy", deleteIfPartial(cleanupCtx, j.destinationDB.Catalog, j.stagedName, j.definition.ID))
		}
	}()
	if err := j.compileBoards(ctx, locked); err != nil {
		return err
	}
	if err := j.copyAllRankings(ctx); err != nil {
		return err
	}
	if !j.isSameDB() {
		if err := j.sourceDB.Profiles.CopyTombstones(ctx, j.destinationDB.Profiles); err != nil {
			return err
		}
	}
	if err := j.copyTables(ctx); err != nil {
		return err
	}
	if err := j.publish(ctx, locked); err != nil || !j.options.Move {
		return err
	}
	// The source is still locked, so no write lands between the copy and this.
	_, err = j.sourceDB.Catalog.UpdateDefinition(cleanupCtx, sourceName, func(definition *schema.BoardDefinition) bool {
		if definition.ID != sourceID || definition.Moved {
			return false
		}
		definition.Moved = true
		return true
	})
	j.sourceDB.Recovery.SyncCatalog(cleanupCtx, nil)
	return apierror.AfterPartialWrite(err)
}

// checkNameIsFree returns an error if the destination's name is taken, except by a copy whose process has died.
func (j *copyJob) checkNameIsFree(ctx context.Context) error {
	existing, err := j.destinationDB.Catalog.LoadEntry(ctx, j.stagedName)
	switch {
	case err != nil || existing == nil:
		return err
	case existing.Partial:
		return j.options.Destination.CleanUpAbandoned(ctx, j.stagedName, &existing.BoardDefinition)
	}
	return laureltype.ErrSpecConflict.FieldErrorf("board", "%q exists already; delete it, or use another name for the copy", j.stagedName)
}

func (j *copyJob) compileBoards(ctx context.Context, locked *schema.CatalogEntry) (err error) {
	if j.source, err = j.sourceDB.Catalog.Compile(locked); err != nil {
		return err
	}
	catalog := j.destinationDB.Catalog
	entry, err := catalog.LoadExistingEntry(ctx, j.stagedName)
	if err != nil {
		return err
	}
	handle, err := catalog.OpenHandle(ctx, entry)
	if err != nil {
		return err
	}
	j.destination, entry.Name = handle.Load(), j.options.Name
	j.archivedAs, err = catalog.Compile(entry)
	return err
}

// publish puts the destination into service.
func (j *copyJob) publish(ctx context.Context, locked *schema.CatalogEntry) error {
	db, final := j.destinationDB, j.definition
	final.WriteLocked, final.Partial, final.HasBans = false, false, locked.HasBans
	if err := j.source.RecordAddedKinds(ctx, &final); err != nil {
		return err
	}
	var replaced *schema.CatalogEntry
	if j.inPlace {
		replaced = locked
	}
	// The backup must have the destination before it loses the board that the destination replaces.
	if err := db.Recovery.SyncBoard(ctx, j.destination.Handle); err != nil {
		return err
	}
	if err := db.Catalog.PublishCopy(ctx, j.destination, final, replaced); err != nil {
		return err
	}
	published, err := db.Catalog.LoadExistingEntry(ctx, j.options.Name)
	if err == nil {
		var handle *board.Handle
		if handle, err = db.Catalog.OpenHandle(ctx, published); err == nil {
			db.Catalog.RollUpAddedKinds(ctx, handle)
		}
	}
	db.Recovery.SyncCatalog(ctx, nil)
	if err == nil && j.inPlace {
		db.Logger.Report(ctx, "garbage collection", db.Recovery.PurgeDeletedBoards(ctx))
	}
	return err
}
