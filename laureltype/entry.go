package laureltype

import (
	"encoding/json"
	"time"
)

// Entry is a member's rank and score in a ranking.
type Entry struct {
	// Rank starts at 1.
	Rank   int    `json:"rank,omitempty"`
	Member string `json:"member"`
	// Score is the result of the formula or scorer if the board has one, and otherwise the first column.
	Score Number `json:"score"`
	// Time is when the member reached the score, in UTC.
	Time time.Time `json:"time"`
	// Values is set on a board with columns.
	Values Values          `json:"values,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
	// Tier is the first of the board's tiers that matches.
	Tier string `json:"tier,omitempty"`
	// Zone is set on the entries of a league group.
	Zone Zone `json:"zone,omitempty"`
	// Profile is set by a view WithProfiles, if the member has a profile.
	Profile json.RawMessage `json:"profile,omitempty"`
}

// Standing is a member's entry and its position relative to the whole ranking.
type Standing struct {
	Entry
	Period Period `json:"period"`
	Total  int    `json:"total"`
	// TopPercent is 100 x position / Total, where the first entry has position 1.
	TopPercent float64 `json:"top_percent"`
}

// Friend is an entry with its rank within a given set of members.
type Friend struct {
	Entry
	RankAmong int `json:"rank_among"`
}

// ProjectedRank is the rank that a new entry would get. Total does not include that entry.
type ProjectedRank struct {
	Rank  int `json:"rank"`
	Total int `json:"total"`
}
