package board

import (
	"math"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Ranking is a board in one period and one scope. It is immutable.
type Ranking struct {
	Period period.Period
	// Scope is "" for the overall ranking.
	Scope string
	// ClosesAt is when the calendar closes it to submits.
	ClosesAt int64
	// Table has its entries.
	Table store.Table
}

// NewRanking returns the ranking of a period and a scope.
func (b *Compiled) NewRanking(p period.Period, scope string) *Ranking {
	table := b.newEntriesTable(schema.EntriesTablePrefix+schema.RankingKey(p.ID, scope), scope)
	return &Ranking{Period: p, Scope: scope, ClosesAt: clock.Add(min(p.End, b.Closes), b.CloseAfter), Table: table}
}

func (b *Compiled) newEntriesTable(name, scope string) store.Table {
	layout, distinct := &b.Layout, b.RankStyle == rank.Dense
	if scope == schema.AssignmentsScope {
		layout, distinct = &schema.AssignmentLayout, false
	}
	return store.Table{Name: name, Ordered: true, OrderLen: layout.OrderLen(), TieLen: layout.TieLen(), Distinct: distinct}
}

// FindTable returns the table called name in the board's shards, or nil.
func (b *Compiled) FindTable(name string) *store.Table {
	if rankingKey, ok := schema.ParseEntriesTableName(name); ok {
		_, scope, _ := schema.SplitRankingKey(rankingKey)
		return new(b.newEntriesTable(name, scope))
	}
	return schema.FindTable(schema.BoardTables, name)
}

// Key returns the ranking's key in schema.StatesTable.
func (r *Ranking) Key() string { return r.Table.Name[len(schema.EntriesTablePrefix):] }

// ScopeKey returns the key of its scope's marker. The key of its period's marker is the period's id.
func (r *Ranking) ScopeKey() string { return r.Key()[len(r.Period.ID):] }

// IsAssignments reports whether it holds a league's group assignments, and not scores.
func (r *Ranking) IsAssignments() bool { return r.Scope == schema.AssignmentsScope }

// HasUserScope reports whether it is for a scope that a user specified.
func (r *Ranking) HasUserScope() bool { return r.Scope != "" && !r.IsAssignments() }

// ArchiveID returns the id of a ranking in the archive.
func (b *Compiled) ArchiveID(ranking *Ranking) store.RankingID {
	return store.RankingID{BoardID: b.ID, Period: ranking.Period.ID, Scope: ranking.Scope}
}

// ParseRankingKey returns the ranking with a key. It returns nil for a marker's key, and for a ranking of
// an earlier calendar, which is empty.
func (b *Compiled) ParseRankingKey(key string) *Ranking {
	periodID, scope, ok := schema.SplitRankingKey(key)
	if !ok {
		return nil
	}
	p, err := b.Calendar.Parse(periodID)
	if err != nil || !slices.Contains(b.Kinds, p.Kind) {
		return nil
	}
	return b.NewRanking(p, scope)
}

// ParseRankingKeys returns the results of ParseRankingKey that are not nil.
func (b *Compiled) ParseRankingKeys(keys []string) (rankings []*Ranking) {
	for _, key := range keys {
		if ranking := b.ParseRankingKey(key); ranking != nil {
			rankings = append(rankings, ranking)
		}
	}
	return rankings
}

// WithScope returns the ranking of scope in the period of overall, which is an overall ranking.
func (b *Compiled) WithScope(overall *Ranking, scope string) *Ranking {
	if scope == "" {
		return overall
	}
	return b.NewRanking(overall.Period, scope)
}

// DescribePeriod returns a ranking's period, bounded by the spec's opens and closes. Closed reflects only the calendar.
func (b *Compiled) DescribePeriod(ranking *Ranking) laureltype.Period {
	described := laureltype.Period{ID: ranking.Period.ID, Closed: ranking.ClosesAt != clock.Never && b.Now() >= ranking.ClosesAt}
	start, end := ranking.Period.Start, ranking.Period.End
	if start == math.MinInt64 {
		start = b.Opens
	}
	if b.Closes > start {
		end = min(end, b.Closes)
	}
	if start != math.MinInt64 {
		described.Start = clock.ToTime(start)
	}
	if end != math.MaxInt64 {
		described.End = clock.ToTime(end)
	}
	if len(b.Definition.IncompleteKinds) > 0 {
		if incomplete, ok := b.Definition.IncompleteKinds[ranking.Period.Kind.String()]; ok && ranking.Period.Start < incomplete.Since.UnixMicro() {
			described.Since = incomplete.Since
		}
	}
	return described
}

// ParsePeriod returns the board's period with id.
func (b *Compiled) ParsePeriod(id string) (period.Period, error) {
	p, err := b.Calendar.Parse(id)
	if err != nil {
		if _, kindErr := period.ParseKind(id); kindErr != nil {
			return p, laureltype.Invalidf("period", "%v; or use one of the board's kinds: %s", err, strings.Join(b.Spec.Periods, ", "))
		}
	}
	if err != nil || !slices.Contains(b.Kinds, p.Kind) {
		return p, laureltype.Invalidf("period", "board %q has no periods like %.40q; it has %s", b.Name, id, strings.Join(b.Spec.Periods, ", "))
	}
	return p, nil
}

// ActivePeriods is the periods that a submit goes to, for all submit times in one interval.
type ActivePeriods struct {
	start, end int64
	// All has the overall ranking of each period, in the spec's order. A rolling kind has several.
	All []*Ranking
	// ByKind has the first of those for each kind.
	ByKind []*Ranking
}

// Contains reports whether a submit at a time goes to the same periods.
func (a *ActivePeriods) Contains(at int64) bool { return a.start <= at && at < a.end }

// ActivePeriodsAt returns the periods that contain a time.
func (b *Compiled) ActivePeriodsAt(at int64) *ActivePeriods {
	if cached := b.lastActivePeriods.Load(); cached != nil && cached.Contains(at) {
		return cached
	}
	active := &ActivePeriods{start: math.MinInt64, end: math.MaxInt64}
	var periods []period.Period
	for _, kind := range b.Kinds {
		periods = b.Calendar.AppendCoveringPeriods(periods[:0], kind, at)
		for _, p := range periods {
			active.start, active.end = max(active.start, p.Start), min(active.end, p.End)
			active.All = append(active.All, b.NewRanking(p, ""))
		}
		active.ByKind = append(active.ByKind, active.All[len(active.All)-len(periods)])
	}
	b.lastActivePeriods.Store(active)
	return active
}

// CurrentRanking returns the overall ranking of the current period of the kind with kindIndex.
func (b *Compiled) CurrentRanking(kindIndex int) *Ranking {
	// The period "all" does not depend on the clock, which is a large part of the cost of a read.
	if cached := b.lastActivePeriods.Load(); cached != nil && b.Kinds[kindIndex].Unit == period.All {
		return cached.ByKind[kindIndex]
	}
	return b.ActivePeriodsAt(b.Now()).ByKind[kindIndex]
}
