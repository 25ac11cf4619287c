// Package flush writes the standings of a ranking to a sink, on request or on a schedule.
package flush

import (
	"cmp"
	"context"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/internal/reconcile"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Catalog   *board.Catalog
	Queries   *query.Service
	Reconcile *reconcile.Service
	Archive   *system.ArchiveProvider
	Leases    *system.Leases
	// ProgressShard has schema.FlushesTable.
	ProgressShard *system.Shard
	Clock         *clock.Clock

	// Sink, which may be nil, and Schedules come from the Config.
	Sink      laureltype.Sink
	Schedules []laureltype.FlushSchedule
}

// Service flushes rankings.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }

// Flush writes the ranking of view to a sink.
func (s *Service) Flush(ctx context.Context, view board.View, options laureltype.FlushOptions) (report laureltype.FlushReport, err error) {
	if options.Sink == nil {
		options.Sink = s.deps.Sink
	}
	if options.Sink == nil {
		return report, laureltype.Invalidf("sql", "a flush needs a destination; configure SQL for the store, or pass a Sink")
	}
	if options.Top < 0 {
		return report, laureltype.Invalidf("top", "is %d; use 1 or more, or omit it for all entries", options.Top)
	}
	firstPage, err := s.deps.Queries.ReadPage(ctx, &view, laureltype.PageQuery{Limit: 1})
	if err != nil {
		return report, err
	}
	view = board.View{Handle: view.Handle, Period: firstPage.Period.ID, Scope: view.Scope}
	if options.Force {
		rebuildReport, err := s.deps.Reconcile.Rebuild(ctx, &view, laureltype.RebuildOptions{})
		report.Rebuild = &rebuildReport
		if err != nil {
			return report, err
		}
	}
	// An erasure reaches the standings in SQL only if the store has been paired with that database.
	if s.deps.Archive.IsConfigured() && any(options.Sink) == any(s.deps.Archive.GetUnverified()) {
		if _, err := s.deps.Archive.Get(ctx); err != nil {
			return report, apierror.Convert(err)
		}
	}
	report.Flushed = laureltype.Flushed{Board: view.Handle.Name, Period: firstPage.Period, Scope: view.Scope, Time: s.deps.Clock.Now().UTC()}
	// The ranking is read after the sink has started, so that the sink can exclude a member who is erased meanwhile.
	var readErr error
	err = options.Sink.Flush(ctx, report.Flushed, func(yield func([]laureltype.Entry, error) bool) {
		report.Entries = 0
		for page, err := range s.deps.Queries.ReadSorted(ctx, &view, options.Top) {
			report.Entries, readErr = report.Entries+len(page), err
			if !yield(page, err) {
				return
			}
		}
	})
	return report, apierror.Convert(cmp.Or(readErr, err))
}
