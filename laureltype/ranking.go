package laureltype

import "time"

// Period is the half-open time interval [Start, End). An unbounded side, as in the period "all", is the
// zero time.
type Period struct {
	ID    string    `json:"id"`
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Since is set if the period's kind was added to the board after Start. Its rankings lack the earlier submits.
	Since time.Time `json:"since,omitzero"`
	// Closed is true if the period no longer accepts submits.
	Closed bool `json:"closed"`
}

// Ranking is a combination of a period and a scope that has entries.
type Ranking struct {
	Period Period `json:"period"`
	Scope  string `json:"scope"`
	Total  int    `json:"total"`
}

// RankingsQuery selects a page of a board's rankings.
type RankingsQuery struct {
	// Period, if set, restricts the list to the period with this id.
	Period string
	// Limit is 1-1,000, and defaults to 1,000.
	Limit int
	// Cursor is the Next of the previous page.
	Cursor string
}

// RankingList is a page of rankings, in byte order of period id and then of scope.
type RankingList struct {
	Rankings []Ranking `json:"rankings"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// CloseReport is the result of Close.
type CloseReport struct {
	Board string `json:"board"`
	// Period is empty if a scope was closed in every period, and Scope if a period was closed in every scope.
	Period string `json:"period,omitempty"`
	Scope  string `json:"scope,omitempty"`
	// Rankings is the number of closed rankings that had been written to.
	Rankings int `json:"rankings"`
	// Archived is true if their final ranks are in SQL. Otherwise they remain in the store until they are.
	Archived bool `json:"archived"`
}
