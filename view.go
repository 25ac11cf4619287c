package laurel

import (
	"context"
	"iter"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/live"
	"github.com/laurel/laurel/internal/validate"
)

// View reads one ranking of a board. The methods that select another ranking return a copy:
//
//	board.Period("week").Ago(1).Scope("jp").Top(ctx, 10)
//
// A view of a period kind follows the clock. A ranking that has never been written is empty.
type View struct {
	db   *DB
	view board.View
	// emptyPeriod and emptyScope mean that "" was selected explicitly, which Close must not treat as no selection.
	emptyPeriod, emptyScope bool
}

// Period selects a period by its id, such as "2026-W10", or the current period of a kind, such as "week".
// "" selects the board's first kind.
func (v View) Period(idOrKind string) View {
	v.view.Period, v.emptyPeriod = idOrKind, idOrKind == ""
	return v
}

// At selects the period of the view's kind that contains t, in place of the current one.
func (v View) At(t time.Time) View {
	v.view.At = t
	return v
}

// Ago goes back periodCount periods. For Close, Ago(0) selects the current period.
func (v View) Ago(periodCount int) View {
	v.view.Ago, v.view.HasAgo = periodCount, true
	return v
}

// Scope selects a scope. "" selects the overall ranking.
func (v View) Scope(scope string) View {
	v.view.Scope, v.emptyScope = scope, scope == ""
	return v
}

// WithProfiles makes reads set the Profile of each entry.
func (v View) WithProfiles() View {
	v.view.WithProfiles = true
	return v
}

// Page returns the entries that query selects.
func (v View) Page(ctx context.Context, query PageQuery) (Page, error) {
	return v.db.queries.ReadPage(ctx, &v.view, query)
}

// Top returns the first limit entries.
func (v View) Top(ctx context.Context, limit int) (Page, error) {
	return v.Page(ctx, PageQuery{Limit: limit})
}

// Around returns limit entries with member in the middle, or ErrMemberNotFound.
func (v View) Around(ctx context.Context, member string, limit int) (Page, error) {
	if err := validate.Member("member", member); err != nil {
		return Page{}, err
	}
	return v.Page(ctx, PageQuery{Limit: limit, Around: member})
}

// All yields every entry from the top. A member who is in the ranking throughout is yielded exactly once, with a
// score that they had during the call. To guarantee that, it first sorts a copy of the whole ranking, so use
// Top or Page for a part. An error ends the sequence.
func (v View) All(ctx context.Context) iter.Seq2[Entry, error] {
	return v.db.queries.AllEntries(ctx, v.view)
}

// Member returns a member's standing, or ErrMemberNotFound.
func (v View) Member(ctx context.Context, member string) (Standing, error) {
	return v.db.queries.ReadStanding(ctx, &v.view, member)
}

// Among returns the entries of some members, such as a player's friends, in rank order. It omits duplicates,
// and members without an entry.
func (v View) Among(ctx context.Context, members []string) ([]Friend, error) {
	return v.db.queries.ReadAmong(ctx, &v.view, members)
}

// RankOf returns the rank that a new member with score would get now. On a board that is ranked by several
// columns, score is the first and the others are 0.
func (v View) RankOf(ctx context.Context, score Number) (ProjectedRank, error) {
	return v.db.queries.ProjectRank(ctx, &v.view, score)
}

// Stats returns the count, the percentiles and a histogram with at most bucketCount buckets: 1-200, or 0 for
// 20. It needs only a few seeks, so its cost does not depend on the number of entries.
func (v View) Stats(ctx context.Context, bucketCount int) (Stats, error) {
	return v.db.queries.ReadStats(ctx, &v.view, bucketCount)
}

// History returns a member's standings in the view's period and in those before it, newest first, from both
// the store and the archive. It reads periodCount periods, 1-400 or 0 for 30, and omits those in which the
// member has no entry. To go further back, start from Ago(periodCount).
func (v View) History(ctx context.Context, member string, periodCount int) ([]Standing, error) {
	return v.db.queries.ReadHistory(ctx, &v.view, member, periodCount)
}

// League returns the group that a member plays in during the view's period, or ErrMemberNotFound.
func (v View) League(ctx context.Context, member string) (GroupPage, error) {
	return v.db.queries.ReadLeagueGroup(ctx, &v.view, member)
}

// Live yields the result of Page, at once and then whenever it differs, at most once per Config.LiveInterval.
// A slow consumer gets only the latest page, and delays no one else. All watchers of a page share it, so it
// must not be modified.
//
// It continues into the next period, and survives a spec change and an outage of the store. If the member of
// query.Around has no entry at the start, the error is ErrMemberNotFound; if they have none later, it yields
// the first page until they do. An error ends the sequence: that of ctx, ErrBoardNotFound once the board is
// deleted, or ErrUnavailable once the DB is closed.
func (v View) Live(ctx context.Context, query PageQuery) iter.Seq2[Page, error] {
	return v.db.live.StreamPages(ctx, v.view, query)
}

// Watch starts to watch a page. Past Caps.Watchers, the error is ErrRateLimited.
func (v View) Watch(query PageQuery) (*Watcher, error) {
	watcher, err := v.db.live.Watch(v.view, query)
	if err != nil {
		return nil, err
	}
	return &Watcher{watcher}, nil
}

// Watcher is [View.Live] for a server that forwards pages, and has other work to do between them. It is not
// safe for concurrent use.
type Watcher struct{ watcher *live.Watcher }

// Next returns the current page the first time, and afterwards waits until the page differs from the last one
// that it returned. It may be called again after the error of ctx.
func (w *Watcher) Next(ctx context.Context) (*Update, error) { return w.watcher.Next(ctx) }

// Close ends the watch. Next must not be called afterwards.
func (w *Watcher) Close() { w.watcher.Close() }
