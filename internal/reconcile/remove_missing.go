package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// removeMissingMembers removes the members that the feed lacks, but none at all if any ranking would lose too many.
func (r *Reconciler) removeMissingMembers(ctx context.Context) error {
	if r.hasUnidentifiedRow {
		recordFailure(r.report, "", errors.New("no member was removed, because a bad row may belong to a member who appears to be missing"))
		return nil
	}
	var rankings []*board.Ranking
	for _, counts := range r.countsByTable {
		mayShrink, err := r.checkRemovals(ctx, counts)
		if err != nil {
			return err
		}
		if mayShrink {
			rankings = append(rankings, counts.ranking)
		}
	}
	if err := r.removeMissingFrom(ctx, rankings); err != nil || r.sourceRequest == nil {
		return err
	}
	return r.reconcileOrphans(ctx)
}

func (r *Reconciler) removeMissingFrom(ctx context.Context, rankings []*board.Ranking) error {
	for _, ranking := range rankings {
		var scannedMembers hashset.Set // a scan may yield a member twice
		err := r.scanMissingMembers(ctx, ranking, func(removals []replacement) error {
			return r.applyReplacements(ctx, slices.DeleteFunc(removals, func(removal replacement) bool { return !hashset.Add(&scannedMembers, "", removal.member) }))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkRemovals reports whether a ranking may have members that the feed lacks. It returns an error if
// removing them requires RebuildOptions.Force.
func (r *Reconciler) checkRemovals(ctx context.Context, counts *rankingCounts) (mayShrink bool, err error) {
	ranking := counts.ranking
	total, err := r.board.CountEntries(ctx, ranking)
	if err != nil {
		return false, err
	}
	if err := r.writes.catchUp(ctx); err != nil {
		return false, err
	}
	// If no one else has written the ranking, equal counts prove that no member is missing.
	if total == counts.present && r.writes.countWrites(ranking) == counts.written {
		return false, nil
	}
	missingCount := 0
	err = r.scanMissingMembers(ctx, ranking, func(removals []replacement) error {
		removals, err := r.writes.dropWritten(ctx, removals)
		missingCount += len(removals)
		return err
	})
	if previousTotal := total - counts.added; err == nil && 2*missingCount > previousTotal && r.mode == WriteChanges && !r.options.Force {
		return false, laureltype.Invalidf("force", "the source lacks %d of the %d members of period %s, which is more than half, so no member was removed "+
			"(%d were added and %d changed); check the source, or pass force", missingCount, previousTotal, ranking.Period.ID, r.report.Added, r.report.Changed)
	}
	return true, err
}

// scanMissingMembers visits, a page at a time, the removals of the members of ranking that the feed lacks.
func (r *Reconciler) scanMissingMembers(ctx context.Context, ranking *board.Ranking, visit func([]replacement) error) error {
	return r.board.ScanEntries(ctx, ranking, func(rows []store.StoredRow) error {
		var removals []replacement
		for _, row := range rows {
			if !row.Hidden && !hashset.Has(&r.seenEntries, ranking.Table.Name, row.Key) {
				removals = append(removals, replacement{ranking: ranking, member: string(row.Key), oldValue: row.Value})
			}
		}
		return visit(removals)
	})
}
