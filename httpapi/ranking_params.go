package httpapi

import (
	"slices"

	"github.com/laurel/laurel"
)

var (
	paramPeriod = &parameter{
		name: "period", preservesPlus: true,
		description: "A period id, such as 2026-W10, or a period kind, such as week, for the current period of that kind. Defaults to the board's first period kind.",
	}
	paramAt       = &parameter{name: "at", kind: kindTime, preservesPlus: true, description: "Selects the period of that kind that contains this time."}
	paramAgo      = &parameter{name: "ago", kind: kindInteger, description: "Selects the period this many periods earlier."}
	paramScope    = &parameter{name: "scope", allowsEmpty: true, description: "A scope, such as jp. Defaults to the overall ranking, which is the empty scope."}
	paramProfiles = &parameter{name: "profiles", kind: kindBoolean, description: "Includes the member's profile in each entry."}
)

// rankingParams select one ranking of a board.
var rankingParams = []*parameter{paramPeriod, paramAt, paramAgo, paramScope}

// withRankingParams returns rankingParams followed by params.
func withRankingParams(params ...*parameter) []*parameter {
	return slices.Concat(rankingParams, params)
}

// hasRankingParams reports whether the request specifies any of rankingParams.
func (c *requestContext) hasRankingParams() bool {
	return slices.ContainsFunc(rankingParams, func(p *parameter) bool { return c.paramValue(p).present })
}

// loadView returns the ranking that the path and the query parameters select.
func (c *requestContext) loadView() (laurel.View, error) {
	board, err := c.loadBoard()
	if err != nil {
		return laurel.View{}, err
	}
	return c.buildView(board), nil
}

// buildView returns the ranking of board that the query parameters select.
func (c *requestContext) buildView(board *laurel.Board) laurel.View {
	view := board.At(c.paramValue(paramAt).time)
	if ago := c.paramValue(paramAgo); ago.present {
		view = view.Ago(ago.integer)
	}
	if period := c.paramValue(paramPeriod); period.present {
		view = view.Period(period.text)
	}
	if scope := c.paramValue(paramScope); scope.present {
		view = view.Scope(scope.text)
	}
	if c.paramValue(paramProfiles).boolean {
		return view.WithProfiles()
	}
	return view
}

// loadViewForWrite is loadView for write operations. It requires the admin role if the ranking is closed.
func (c *requestContext) loadViewForWrite() (laurel.View, error) {
	view, err := c.loadView()
	if err != nil {
		return view, err
	}
	page, err := view.Top(c.ctx, 1)
	if err == nil && page.Period.Closed {
		err = c.requireAdmin("period", "modifying a closed ranking")
	}
	return view, err
}
