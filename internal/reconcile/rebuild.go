package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	// DefaultWorkerCount is the default of RebuildOptions.Workers.
	DefaultWorkerCount = 4
	maxWorkerCount     = 64
	defaultPageSize    = 4000
	maxPageSize        = 100_000
	maxReportedErrors  = 10_000
)

var errNoSource = laureltype.Invalidf("source", "there is none; specify one with --source and --query (in Go, Config.Source)")

func (s *Service) normalizeOptions(options *laureltype.RebuildOptions) error {
	options.Workers, options.PageSize = cmp.Or(options.Workers, DefaultWorkerCount), cmp.Or(options.PageSize, defaultPageSize)
	if options.Workers < 1 || options.Workers > maxWorkerCount {
		return laureltype.Invalidf("workers", "is %d; use 1-%d", options.Workers, maxWorkerCount)
	}
	if options.PageSize < 1 || options.PageSize > maxPageSize {
		return laureltype.Invalidf("page_size", "is %d; use 1-%d", options.PageSize, maxPageSize)
	}
	options.Source = s.selectSource(options)
	return nil
}

func (s *Service) selectSource(options *laureltype.RebuildOptions) laureltype.Source {
	if options.Source != nil {
		return options.Source
	}
	return s.deps.Source
}

func newReport(boardName string) laureltype.RebuildReport {
	return laureltype.RebuildReport{Board: boardName, Errors: []laureltype.RowError{}}
}

// recordFailure adds err to report. member is empty for an error that is not about one row.
func recordFailure(report *laureltype.RebuildReport, member string, err error) {
	report.Failed++
	if len(report.Errors) < maxReportedErrors {
		cause := apierror.AsInvalid(err)
		report.Errors = append(report.Errors, laureltype.RowError{Member: member, Code: cause.Code, Detail: cause.Detail})
	}
}

// Rebuild makes rankings equal to the source: those that its rows name, and that of view for rows that name none.
func (s *Service) Rebuild(ctx context.Context, view *board.View, options laureltype.RebuildOptions) (laureltype.RebuildReport, error) {
	if options.Backup {
		return laureltype.RebuildReport{}, laureltype.Invalidf("backup", "applies to verify; to restore the backup, use restore")
	}
	report := newReport(view.Handle.Name)
	if err := s.normalizeOptions(&options); err != nil {
		return report, err
	}
	if options.Source == nil {
		return report, errNoSource
	}
	err := view.Handle.Run(ctx, func(b *board.Compiled) error {
		request, err := s.newSourceRequest(b, view, options.PageSize)
		if err != nil {
			return err
		}
		if err := b.CheckWritable(); err != nil {
			return err
		}
		err = s.deps.Leases.TryRun(ctx, GetLeaseName(b.ID), func(ctx context.Context) error {
			return s.NewReconciler(b, options, WriteChanges, &report).runSource(ctx, request)
		})
		if err == nil {
			return b.WaitForAllDurable(ctx)
		}
		if errors.Is(err, system.ErrLeaseHeld) {
			return laureltype.ErrBusy.Errorf("board %q is being rebuilt; retry when that has finished, or %s after it crashed", b.Name, system.LeaseDuration)
		}
		return err
	})
	return report, err
}

// RebuildAll rebuilds each board that the source lists. A board that fails stops no other, and has its error
// both in its report and in the result.
func (s *Service) RebuildAll(ctx context.Context, options laureltype.RebuildOptions) ([]laureltype.RebuildReport, error) {
	source := s.selectSource(&options)
	if source == nil {
		return nil, errNoSource
	}
	if options.Spec != nil {
		if _, err := options.Spec.Complete(); err != nil {
			return nil, err
		}
	}
	names, err := source.Boards(ctx)
	if err != nil {
		return nil, convertSourceError(err)
	}
	reports := make([]laureltype.RebuildReport, len(names))
	var errs error
	for i, name := range names {
		reports[i] = laureltype.RebuildReport{Board: name}
		handle, err := s.deps.Catalog.GetHandle(ctx, name)
		isMissing := options.Spec != nil && errors.Is(err, laureltype.ErrBoardNotFound)
		if isMissing {
			handle, err = s.deps.Catalog.EnsureBoard(ctx, name, *options.Spec)
		}
		if err == nil {
			reports[i], err = s.Rebuild(ctx, &board.View{Handle: handle}, options)
			reports[i].Created = isMissing
		}
		if err != nil {
			recordFailure(&reports[i], "", apierror.Convert(err))
			errs = errors.Join(errs, fmt.Errorf("board %q: %w", name, err))
		}
	}
	return reports, errs
}

// Verify reports what Rebuild would change. Without a source, or with options.Backup, it compares with the backup.
func (s *Service) Verify(ctx context.Context, view *board.View, options laureltype.RebuildOptions) (laureltype.RebuildReport, error) {
	report := newReport(view.Handle.Name)
	if err := s.normalizeOptions(&options); err != nil {
		return report, err
	}
	useBackup := options.Backup || options.Source == nil
	if useBackup && !s.deps.Recovery.HasBackup() {
		return report, errNoSource
	}
	err := view.Handle.Run(ctx, func(b *board.Compiled) error {
		reconciler := s.NewReconciler(b, options, CountChanges, &report)
		if useBackup {
			return reconciler.Run(ctx, reconciler.feedBackup)
		}
		request, err := s.newSourceRequest(b, view, options.PageSize)
		if err != nil {
			return err
		}
		return reconciler.runSource(ctx, request)
	})
	return report, err
}

// runSource is Run with the rows of the source in the reconciler's options.
func (r *Reconciler) runSource(ctx context.Context, request *sourceRequest) error {
	r.sourceRequest = request
	return r.Run(ctx, func(ctx context.Context, send func(PageFunc) error) error {
		for rows, err := range r.options.Source.Rows(ctx, request.SourceQuery) {
			if err != nil {
				return convertSourceError(err)
			}
			firstTimestamp := request.reserveTimestamps(rows)
			if err := send(func() []ExpectedEntry { return request.convertRows(rows, firstTimestamp) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// feedBackup is the Feed of the entries in the board's backup.
func (r *Reconciler) feedBackup(ctx context.Context, send func(PageFunc) error) error {
	b := r.board
	if _, err := r.deps.Archive.Get(ctx); err != nil {
		return err
	}
	if err := r.deps.Recovery.SyncBoard(ctx, b.Handle); err != nil {
		return err
	}
	for shard, shardName := range b.Shards.Names {
		rankings, err := b.ListRankingsInStore(ctx, shard, schema.StageFenced)
		if err != nil {
			return err
		}
		for _, ranking := range rankings {
			r.includeRanking(ranking)
		}
		err = r.deps.Recovery.VisitBackupRows(ctx, shardName, func(rows []store.Change) error {
			return send(func() []ExpectedEntry { return convertBackupRows(b, rows) })
		})
		if errors.Is(err, backup.ErrNoBackup) {
			return laureltype.Invalidf("source", "board %q has no backup yet", b.Name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func convertBackupRows(b *board.Compiled, rows []store.Change) (page []ExpectedEntry) {
	var ranking *board.Ranking
	for _, row := range rows {
		rankingKey, isEntry := schema.ParseEntriesTableName(row.Table)
		if !isEntry {
			continue
		}
		if ranking == nil || ranking.Key() != rankingKey {
			ranking = b.ParseRankingKey(rankingKey)
		}
		if ranking != nil {
			page = append(page, NewExactEntry(ranking, string(row.Key), row.Value))
		}
	}
	return page
}
