package reconcile

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/laureltype"
)

// Mode says what a Reconciler does with the differences that it finds.
type Mode bool

// The modes.
const (
	CountChanges Mode = false
	WriteChanges Mode = true
)

// PageFunc builds a page of expected entries. It runs on a worker.
type PageFunc func() []ExpectedEntry

// Feed calls send for each page of expected entries, and returns the error of send, if any.
type Feed func(ctx context.Context, send func(PageFunc) error) error

// Reconciler makes the rankings that a Feed names equal to its entries, or counts the changes that would take.
type Reconciler struct {
	// IncludeErased also writes erased members, for the copy of a board that they have submitted to since.
	IncludeErased bool

	*Service
	board   *board.Compiled
	options laureltype.RebuildOptions
	mode    Mode
	// sourceRequest is nil unless the feed is a source.
	sourceRequest *sourceRequest
	writes        writeTracker

	mu          sync.Mutex
	report      *laureltype.RebuildReport
	seenEntries hashset.Set
	coverage    sourceCoverage
	// countsByTable has every ranking that is being reconciled.
	countsByTable map[string]*rankingCounts
	// hasUnidentifiedRow means that a bad row had no member or ranking, so any missing member may be that row's.
	hasUnidentifiedRow bool
}

type rankingCounts struct {
	ranking *board.Ranking
	// present counts the expected members who have an entry, and added those of them that this run added.
	present, added int
	// written counts this run's writes.
	written int
}

// NewReconciler returns a Reconciler of b for one run, which resets and fills report.
func (s *Service) NewReconciler(b *board.Compiled, options laureltype.RebuildOptions, mode Mode, report *laureltype.RebuildReport) *Reconciler {
	*report = newReport(b.Name)
	return &Reconciler{Service: s, board: b, options: options, mode: mode, report: report, countsByTable: map[string]*rankingCounts{}}
}

// includeRanking reconciles ranking even if the feed has no entry for it.
func (r *Reconciler) includeRanking(ranking *board.Ranking) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.getCountsLocked(ranking)
}

func (r *Reconciler) getCountsLocked(ranking *board.Ranking) *rankingCounts {
	counts := r.countsByTable[ranking.Table.Name]
	if counts == nil {
		counts = &rankingCounts{ranking: ranking}
		r.countsByTable[ranking.Table.Name] = counts
		if !ranking.IsAssignments() {
			r.report.Rankings++
		}
	}
	return counts
}

// Run reconciles the board with feed.
func (r *Reconciler) Run(ctx context.Context, feed Feed) error {
	stopTracking, err := r.writes.start(ctx, r.board)
	if err != nil {
		return err
	}
	defer stopTracking()
	workers, workerCtx := errgroup.WithContext(ctx)
	workers.SetLimit(r.options.Workers)
	feedErr := feed(workerCtx, func(buildPage PageFunc) error {
		workers.Go(func() error { return r.reconcilePage(workerCtx, buildPage()) })
		return context.Cause(workerCtx)
	})
	// A source may end early on cancellation, without an error.
	if err := cmp.Or(workers.Wait(), feedErr, ctx.Err()); err != nil {
		return err
	}
	if request := r.sourceRequest; request != nil && request.defaultRanking != nil {
		if sourceIsEmpty := len(r.countsByTable) == 0 && r.report.Failed == 0; request.isExplicit || sourceIsEmpty {
			r.includeRanking(request.defaultRanking)
		}
	}
	return r.removeMissingMembers(ctx)
}

func (r *Reconciler) reconcilePage(ctx context.Context, page []ExpectedEntry) error {
	if slices.ContainsFunc(page, func(entry ExpectedEntry) bool { return entry.err == errPeriodRequired }) { //nolint:errorlint // that error, not its code
		return errPeriodRequired
	}
	page = r.recordSeen(page)
	replacements, err := findDifferences(ctx, r.board, page)
	if err != nil {
		return err
	}
	r.mu.Lock()
	for _, entry := range page {
		r.getCountsLocked(entry.ranking).present++
	}
	for _, change := range replacements {
		if change.isInsert() {
			r.getCountsLocked(change.ranking).present--
		}
	}
	r.mu.Unlock()
	return r.applyReplacements(ctx, replacements)
}

// recordSeen marks the entries of page as seen, reports its bad rows, and returns the others.
func (r *Reconciler) recordSeen(page []ExpectedEntry) []ExpectedEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Rows += len(page)
	return slices.DeleteFunc(page, func(entry ExpectedEntry) bool {
		if entry.ranking != nil {
			r.coverage.add(&entry)
		}
		if entry.ranking == nil || entry.Member == "" {
			r.hasUnidentifiedRow = true
		} else if !hashset.Add(&r.seenEntries, entry.ranking.Table.Name, entry.Member) && entry.err == nil {
			entry.err = laureltype.Invalidf("member", "has more than one row in period %s; return one finished entry for each member, with GROUP BY", entry.ranking.Period.ID)
		}
		if entry.err != nil {
			recordFailure(r.report, entry.Member, entry.err)
		}
		return entry.err != nil
	})
}

// applyReplacements writes or counts replacements, whose old values have just been read, except those of
// members who were written during the run. A write after that check makes the compare-and-swap fail instead.
func (r *Reconciler) applyReplacements(ctx context.Context, replacements []replacement) (err error) {
	skippedCount := len(replacements)
	replacements, err = r.writes.dropWritten(ctx, replacements)
	if err == nil && !r.IncludeErased {
		replacements, err = r.dropExcludedInserts(ctx, r.board, replacements)
	}
	if err == nil && r.mode == WriteChanges {
		err = commitReplacements(ctx, r.board, replacements)
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, change := range replacements {
		if r.mode == WriteChanges && !change.committed {
			continue
		}
		skippedCount--
		switch {
		case change.isInsert():
			r.report.Added++
		case len(change.newValue) == 0:
			r.report.Removed++
		default:
			r.report.Changed++
		}
		if change.committed {
			counts := r.getCountsLocked(change.ranking)
			counts.written++
			if change.isInsert() {
				counts.present++
				counts.added++
			}
		}
	}
	r.report.Skipped += skippedCount
	if r.options.Progress != nil {
		r.options.Progress(*r.report)
	}
	return nil
}
