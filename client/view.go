package client

import (
	"net/url"
	"strconv"
	"time"

	"github.com/laurel/laurel"
)

// View selects one ranking of a board, as a [laurel.View] does. The methods that select a different ranking
// return a copy.
type View struct {
	client    *Client
	boardPath string
	period    string
	scope     string
	at        time.Time
	ago       int
	hasAgo    bool
	profiles  bool
	// emptyPeriod and emptyScope record that Period or Scope was called with "", which Close must distinguish
	// from no call.
	emptyPeriod, emptyScope bool
}

// Period selects a period by its id, such as "2026-W10", or the current period of a kind, such as "week".
func (v View) Period(idOrKind string) View {
	v.period, v.emptyPeriod = idOrKind, idOrKind == ""
	return v
}

// At selects the period of the view's kind that contains t, instead of the current period.
func (v View) At(t time.Time) View {
	v.at = t
	return v
}

// Ago selects the period n periods earlier.
func (v View) Ago(n int) View {
	v.ago, v.hasAgo = n, true
	return v
}

// Scope selects a scope. An empty scope selects the overall ranking.
func (v View) Scope(scope string) View {
	v.scope, v.emptyScope = scope, scope == ""
	return v
}

// WithProfiles makes reads populate each entry's Profile.
func (v View) WithProfiles() View {
	v.profiles = true
	return v
}

// buildRankingQuery returns the parameters that select the view's ranking.
func (v View) buildRankingQuery() url.Values {
	query := url.Values{}
	setNonZero(query, "period", v.period)
	setNonZero(query, "scope", v.scope)
	if v.hasAgo {
		query.Set("ago", strconv.Itoa(v.ago))
	}
	if !v.at.IsZero() {
		query.Set("at", v.at.UTC().Format(time.RFC3339Nano))
	}
	return query
}

// buildExplicitRankingQuery is like buildRankingQuery, but always sets scope, even for the default ranking.
// The server applies an edit or an export that selects no ranking to the whole board.
func (v View) buildExplicitRankingQuery() url.Values {
	query := v.buildRankingQuery()
	query.Set("scope", v.scope)
	return query
}

// buildEntriesQuery returns the parameters of a request that reads the view's entries.
func (v View) buildEntriesQuery() url.Values {
	query := v.buildRankingQuery()
	setNonZero(query, "profiles", v.profiles)
	return query
}

// buildPageQuery returns the parameters of a request that reads the page q of the view.
func (v View) buildPageQuery(q laurel.PageQuery) url.Values {
	query := v.buildEntriesQuery()
	setNonZero(query, "limit", q.Limit)
	setNonZero(query, "offset", q.Offset)
	setNonZero(query, "cursor", q.Cursor)
	setNonZero(query, "around", q.Around)
	setNonZero(query, "reverse", q.Reverse)
	setNonZero(query, "min", q.Min)
	setNonZero(query, "max", q.Max)
	setNonZero(query, "me", q.Me)
	return query
}
