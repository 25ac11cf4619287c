// Package rollup computes the current period of a newly added period kind from the rankings of a shorter kind,
// such as a month from its days, while the board keeps accepting writes.
//
//  1. The spec change records the kind in BoardDefinition.IncompleteKinds. From then on submits reach both
//     kinds, and the new kind's periods carry Period.Since.
//  2. For each member, one commit replaces their entry with the merge of their entries in the source rankings.
//     It reads the open sources itself, so a concurrent submit is counted once. The closed sources, which may be in the
//     archive, are read before the commit and compared again after it.
//  3. Since moves back to the start of the computed period.
//
// Every step is idempotent, so any process resumes an interrupted rollup.
package rollup

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/schema"
)

// IsPending reports whether b has a period kind that is yet to be computed.
func IsPending(b *board.Compiled) bool {
	for _, incomplete := range b.Definition.IncompleteKinds {
		if incomplete.RollupFrom != "" {
			return true
		}
	}
	return false
}

// Run computes the pending period kinds of a board.
func Run(ctx context.Context, catalog *board.Catalog, handle *board.Handle) error {
	return handle.Run(ctx, func(b *board.Compiled) error {
		for _, kind := range b.Kinds {
			if incomplete := b.Definition.IncompleteKinds[kind.String()]; incomplete.RollupFrom != "" {
				if err := computeKind(ctx, catalog, b, kind, incomplete); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func computeKind(ctx context.Context, catalog *board.Catalog, b *board.Compiled, kind period.Kind, incomplete schema.IncompleteKind) error {
	if err := b.CheckWritable(); err != nil {
		return err
	}
	targets := board.ListWritablePeriods(b.Calendar, kind, incomplete.Since.UnixMicro())
	for _, target := range targets {
		if err := computePeriod(ctx, b, incomplete.RollupFrom, target); err != nil {
			return err
		}
	}
	_, err := catalog.UpdateDefinition(ctx, b.Name, func(definition *schema.BoardDefinition) bool {
		if definition.ID != b.ID || definition.IncompleteKinds[kind.String()].RollupFrom == "" {
			return false
		}
		definition.IncompleteKinds = maps.Clone(definition.IncompleteKinds)
		if delete(definition.IncompleteKinds, kind.String()); kind.Unit != period.All {
			definition.IncompleteKinds[kind.String()] = schema.IncompleteKind{Since: clock.ToTime(targets[0].Start)}
		}
		return true
	})
	return err
}

// computePeriod computes target in every scope. If a scope gains a source ranking meanwhile, such as at
// midnight, it is computed again.
func computePeriod(ctx context.Context, b *board.Compiled, sourceKind string, target period.Period) error {
	pending, err := listSources(ctx, b, sourceKind, target)
	for err == nil && len(pending) > 0 {
		for scope, sources := range pending {
			job := rankingJob{board: b, target: b.NewRanking(target, scope), sources: sources}
			if err := job.run(ctx); err != nil {
				return err
			}
		}
		computed := pending
		pending, err = listSources(ctx, b, sourceKind, target)
		maps.DeleteFunc(pending, func(scope string, sources []*board.Ranking) bool {
			return computed[scope] == nil || len(computed[scope]) == len(sources)
		})
	}
	return err
}

// listSources returns the rankings of sourceKind within target, by scope and earliest first.
func listSources(ctx context.Context, b *board.Compiled, sourceKind string, target period.Period) (map[string][]*board.Ranking, error) {
	kind := b.Kinds[slices.Index(b.Spec.Periods, sourceKind)]
	isInTarget := func(p period.Period) bool { return p.Kind == kind && target.Start <= p.Start && p.End <= target.End }
	sourcesByScope := map[string][]*board.Ranking{}
	for keys, err := range b.StateKeyPages(ctx, "", "") {
		if err != nil {
			return nil, err
		}
		for _, ranking := range b.ParseRankingKeys(keys) {
			if isInTarget(ranking.Period) {
				sourcesByScope[ranking.Scope] = append(sourcesByScope[ranking.Scope], ranking)
			}
		}
	}
	for _, sources := range sourcesByScope {
		slices.SortFunc(sources, func(a, b *board.Ranking) int { return cmp.Compare(a.Period.Start, b.Period.Start) })
	}
	return sourcesByScope, nil
}
