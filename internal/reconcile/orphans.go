package reconcile

import (
	"context"
	"fmt"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// rankingClass is a kind of ranking that a source either describes or not, such as the monthly overall ones.
type rankingClass struct {
	periodKind period.Kind
	isScoped   bool
}

// sourceCoverage is what the rows of a source have named.
type sourceCoverage struct {
	tables  map[string]bool
	classes map[rankingClass]bool
}

// add records the ranking of entry, even if its row is invalid. A row with an explicit empty scope shows that
// the source describes scopes too.
func (c *sourceCoverage) add(entry *ExpectedEntry) {
	if c.tables == nil {
		c.tables, c.classes = map[string]bool{}, map[rankingClass]bool{}
	}
	if ranking := entry.ranking; !c.tables[ranking.Table.Name] {
		c.tables[ranking.Table.Name] = true
		c.classes[rankingClass{ranking.Period.Kind, ranking.Scope != ""}] = true
		if entry.specifiesScope {
			c.classes[rankingClass{ranking.Period.Kind, true}] = true
		}
	}
}

func (c *sourceCoverage) isEmpty() bool { return len(c.tables) == 0 }

// lacks reports whether the source has no row for ranking, although it describes rankings of that class. An empty
// source lacks every ranking.
func (c *sourceCoverage) lacks(ranking *board.Ranking) bool {
	return c.isEmpty() || !c.tables[ranking.Table.Name] && c.classes[rankingClass{ranking.Period.Kind, ranking.Scope != ""}]
}

// reportOrphans reports and returns the orphans among the rankings that the call selects: those that have entries
// from before this run, and that the source lacks.
func (r *Reconciler) reportOrphans(ctx context.Context) (orphans []*board.Ranking, err error) {
	request := r.sourceRequest
	for keys, err := range r.board.StateKeyPages(ctx, request.selectedKeyPrefix, schema.FirstPeriodKey) {
		if err != nil {
			return nil, err
		}
		for _, ranking := range r.board.ParseRankingKeys(keys) {
			isSelected := !ranking.IsAssignments() && (request.Scope == "" || request.Scope == ranking.Scope)
			if !isSelected || r.countsByTable[ranking.Table.Name] != nil || !r.coverage.lacks(ranking) {
				continue
			}
			total, err := r.board.CountEntries(ctx, ranking)
			if err == nil && total > 0 {
				err = r.writes.catchUp(ctx)
			}
			if err != nil {
				return nil, fmt.Errorf("looking for rankings that the source lacks: %w", err)
			}
			if total <= r.writes.countWrites(ranking) {
				continue
			}
			orphans = append(orphans, ranking)
			if r.report.Orphaned++; len(r.report.Orphans) < maxReportedErrors {
				r.report.Orphans = append(r.report.Orphans, laureltype.Ranking{Period: r.board.DescribePeriod(ranking), Scope: ranking.Scope, Total: total})
			}
		}
	}
	return orphans, nil
}

// reconcileOrphans reports the orphans and, with RebuildOptions.Prune, removes their entries.
func (r *Reconciler) reconcileOrphans(ctx context.Context) error {
	orphans, err := r.reportOrphans(ctx)
	if err != nil || len(orphans) == 0 || !r.options.Prune {
		return err
	}
	if r.coverage.isEmpty() && r.mode == WriteChanges && !r.options.Force {
		return laureltype.Invalidf("force", "the source has no rows, so prune would empty %d rankings; check the source, or pass force", len(orphans))
	}
	return r.removeMissingFrom(ctx, orphans)
}
