package board

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// MaxClockSkew is how far ahead of the clock a submit's time may be.
const MaxClockSkew = 5 * time.Minute

// PlanAddedKinds describes the period kinds that next adds to the board. It returns none if the board has no entries.
func (b *Compiled) PlanAddedKinds(ctx context.Context, next *laureltype.Spec) (map[string]schema.IncompleteKind, error) {
	compiledNext := compileValidSpec(next)
	addedKinds := slices.DeleteFunc(slices.Clone(compiledNext.Kinds), func(kind period.Kind) bool { return slices.Contains(b.Kinds, kind) })
	if len(addedKinds) == 0 {
		return nil, nil
	}
	if hasEntries, err := b.HasEntries(ctx); !hasEntries {
		return nil, err
	}
	hasHiddenEntries, err := b.hasBansOrReviews(ctx)
	if err != nil {
		return nil, err
	}
	now, plans := b.Now(), map[string]schema.IncompleteKind{}
	for _, kind := range addedKinds {
		plan := schema.IncompleteKind{Since: clock.ToTime(now)}
		if !hasHiddenEntries && b.hasMergeableEntries() && next.Op == b.Spec.Op {
			periods := ListWritablePeriods(compiledNext.Calendar, kind, now)
			for _, source := range b.Kinds {
				if slices.Contains(compiledNext.Kinds, source) && !slices.ContainsFunc(periods, func(p period.Period) bool { return !b.determines(source, p) }) {
					plan.RollupFrom = source.String()
					break
				}
			}
		}
		plans[kind.String()] = plan
	}
	return plans, nil
}

// RecordAddedKinds adds the result of PlanAddedKinds to next. No write may still use the board's spec.
func (b *Compiled) RecordAddedKinds(ctx context.Context, next *schema.BoardDefinition) error {
	plans, err := b.PlanAddedKinds(ctx, &next.Spec)
	if len(plans) > 0 {
		maps.Copy(plans, next.IncompleteKinds)
		next.IncompleteKinds = plans
	}
	return err
}

// ListWritablePeriods returns the periods of kind that a submit at now can reach without being late, earliest first.
func ListWritablePeriods(calendar *period.Calendar, kind period.Kind, now int64) []period.Period {
	periods := calendar.AppendCoveringPeriods(nil, kind, now)
	for _, p := range calendar.AppendCoveringPeriods(nil, kind, clock.Add(now, MaxClockSkew)) {
		if !slices.Contains(periods, p) {
			periods = append(periods, p)
		}
	}
	return periods
}

// hasMergeableEntries reports whether a member's entries in consecutive periods determine their entry in the
// union of those. An entry does not record which of its columns were set, nor which members have expired.
func (b *Compiled) hasMergeableEntries() bool {
	return b.Spec.League == nil && !b.HasMemberTTL() && (len(b.Columns) == 1 || !b.Layout.HasLastSet)
}

// determines reports whether the periods of source partition target, and still have every submit to it.
func (b *Compiled) determines(source period.Kind, target period.Period) bool {
	if source.Unit == period.Rolling || source.Unit == period.All {
		return false
	}
	if target.Kind.Unit != period.All &&
		(b.Calendar.PeriodAt(source, target.Start).Start != target.Start || b.Calendar.PeriodAt(source, target.End-1).End != target.End) {
		return false
	}
	addedAt := b.Definition.Since[source.String()]
	wasAddedLater := slices.ContainsFunc(b.Spec.Periods, func(kind string) bool { return b.Definition.Since[kind].Before(addedAt) })
	_, isIncomplete := b.Definition.IncompleteKinds[source.String()]
	if (wasAddedLater || isIncomplete) && addedAt.UnixMicro() > target.Start {
		return false
	}
	return b.DeleteAfter == laureltype.Forever || clock.Add(target.Start, b.DeleteAfter) >= target.End
}
