package recovery

import (
	"context"
	"errors"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// Restore restores the whole store from its backup, as options specify, and waits until that has finished.
func (s *Service) Restore(ctx context.Context, options laureltype.RestoreOptions) (laureltype.RestoreReport, error) {
	report := laureltype.RestoreReport{Restored: []string{}}
	var err error
	switch {
	case options.AcceptLoss:
		err = s.acceptLoss(ctx, options, &report)
	case options.NewSQL:
		err = s.switchToNewSQL(ctx, options, &report)
	default:
		err = s.restoreStore(ctx, options, &report)
	}
	return report, apierror.Convert(err)
}

func (s *Service) acceptLoss(ctx context.Context, options laureltype.RestoreOptions, report *laureltype.RestoreReport) (err error) {
	if s.HasBackup() || options != (laureltype.RestoreOptions{AcceptLoss: true}) {
		return laureltype.Invalidf("accept_loss", "applies only to a store without a backup, and takes no other option; omit it to restore from the backup")
	}
	if err = s.deps.SystemShards.AcceptLoss(ctx); err == nil {
		report.Boards, err = s.deps.Catalog.CountBoards(ctx)
	}
	return err
}

// switchToNewSQL pairs the store with an empty database, and starts its backup there.
func (s *Service) switchToNewSQL(ctx context.Context, options laureltype.RestoreOptions, report *laureltype.RestoreReport) error {
	if options.Force || options.Aside {
		return laureltype.Invalidf("new_sql", "keeps the store as it is; omit force and aside")
	}
	if !s.deps.Archive.IsConfigured() {
		return laureltype.Invalidf("sql", "is missing; specify the new database")
	}
	err := s.deps.Archive.VerifyOwner(ctx)
	if errors.Is(err, system.ErrUnpairedArchive) {
		if err = s.deps.Archive.PairAgain(ctx); err == nil {
			err = s.SyncAll(ctx)
		}
	}
	if err == nil {
		report.Boards, err = s.deps.Catalog.CountBoards(ctx)
	}
	return err
}

func (s *Service) restoreStore(ctx context.Context, options laureltype.RestoreOptions, report *laureltype.RestoreReport) error {
	request, err := s.newRestoreRequest(ctx, options)
	if err != nil {
		return err
	}
	var entriesBefore []*schema.CatalogEntry
	if options.Force || options.Aside {
		if entriesBefore, err = s.deps.Catalog.ReadRawEntries(ctx); err != nil {
			return err
		}
	}
	if err := s.restoreSystemShards(ctx, request); err != nil {
		return err
	}
	// The restored catalog already has the owner's identity, unless the store was lost before its first backup.
	if options.Force {
		if err := s.deps.Archive.AdoptOwnerIdentity(ctx); err != nil {
			return err
		}
	}
	if err := s.deps.Archive.VerifyOwner(ctx); err != nil {
		return err
	}
	restoredIDs, err := s.restoreAllBoards(ctx, request, report)
	if err != nil {
		return err
	}
	for _, entry := range entriesBefore {
		if !restoredIDs[entry.ID] {
			if err := s.deps.Catalog.Discard(ctx, &entry.BoardDefinition); err != nil {
				return err
			}
		}
	}
	return nil
}

// restoreAllBoards applies request to every board in the catalog, and returns their ids. A board that fails
// does not stop the others.
func (s *Service) restoreAllBoards(ctx context.Context, request backup.RestoreRequest, report *laureltype.RestoreReport) (boardIDs map[string]bool, errs error) {
	entries, err := s.deps.Catalog.ReadRawEntries(ctx)
	if err != nil {
		return nil, err
	}
	boardIDs = map[string]bool{}
	for _, entry := range entries {
		boardIDs[entry.ID] = true
		if entry.Deleting {
			continue
		}
		report.Boards++
		if restored, err := s.restoreBoardShards(ctx, entry, request); err != nil {
			errs = errors.Join(errs, err)
		} else if restored {
			report.Restored = append(report.Restored, entry.Name)
		}
	}
	return boardIDs, errs
}

// newRestoreRequest returns the part of the request that is the same for every shard.
func (s *Service) newRestoreRequest(ctx context.Context, options laureltype.RestoreOptions) (request backup.RestoreRequest, err error) {
	if !s.HasBackup() {
		return request, laureltype.Invalidf("sql", "there is no backup to restore from: only a Redis store with SQL has one; specify both")
	}
	if owner, err := s.deps.Archive.GetUnverified().Owner(ctx); err != nil {
		return request, err
	} else if owner == "" {
		return request, laureltype.Invalidf("sql", "this database has no backup; specify the one that the store was run with")
	}
	request.Replace = options.Force
	if !options.Aside {
		return request, nil
	}
	// No process may have detected the rollback yet.
	if err = s.SyncAll(ctx); err == nil {
		request.AsideSince, err = s.replicator.FindLastRewind(ctx)
	}
	if errors.Is(err, backup.ErrNoBackup) {
		err = laureltype.Invalidf("aside", "no backup has been set aside, because the store has not been rolled back; omit it")
	}
	return request, err
}
