package laureltype

import (
	"encoding/json"
	"time"
)

// Submission is one score, or one amount to add, for a member.
type Submission struct {
	Member string `json:"member"`
	// Score is for a board without columns, and Values for one with columns. A Best board requires every
	// column; other boards leave an omitted column unchanged.
	Score  Number            `json:"score,omitzero"`
	Values map[string]Number `json:"values,omitempty"`
	// Time selects the periods and breaks ties, with microsecond precision. It defaults to the current
	// time, and may be at most five minutes in the future.
	Time time.Time `json:"time,omitzero"`
	// ID makes the submit idempotent. Within the spec's RememberIDs, a repeat of the ID for the same member
	// is a Duplicate, or ErrIDReused if the content differs.
	ID string `json:"id,omitempty"`
	// Scopes each have their own ranking, which the submit also writes to.
	Scopes []string `json:"scopes,omitempty"`
	// Data is a JSON object of at most 4 KiB. It is stored if the submit changes the entry.
	Data json.RawMessage `json:"data,omitempty"`
	// Backfill also writes to closed periods.
	Backfill bool `json:"backfill,omitempty"`
	// Fingerprint and Expires are required by a board whose guards are Signed. See Sign.
	Fingerprint string    `json:"fingerprint,omitempty"`
	Expires     time.Time `json:"expires,omitzero"`

	// PreviousRank requests Result.Previous.Rank.
	PreviousRank bool `json:"-"`
	// RetryToken is like ID, but is retained for only ten minutes. A client generates one per call, so that
	// it can retry the call if the response is lost.
	RetryToken string `json:"-"`
}

// BoardSubmission is a submission with the name of its board.
type BoardSubmission struct {
	Board string `json:"board"`
	Submission
}

// Status is the effect of a submit.
type Status string

// The submit statuses.
const (
	// Applied means that the submit changed at least one entry.
	Applied Status = "applied"
	// Unchanged means that the submit was accepted but changed no entry, like a score below the member's best.
	Unchanged Status = "unchanged"
	// Duplicate means that the submit had already been accepted.
	Duplicate Status = "duplicate"
	// Held means that a guard queued the submit for review, and that it changed no ranking.
	Held Status = "held"
	// Refused is the status of a batch item that has an error.
	Refused Status = "refused"
)

// Result is the result of a submit.
type Result struct {
	Status Status `json:"status"`
	// Entry and Previous refer to the first target ranking: the first period, overall before scopes.
	// Entry is empty if the submit is Held or a Duplicate and the member has no entry.
	Entry Entry `json:"entry,omitzero"`
	// RankUnavailable means that Entry and Previous have no rank and no tier, because the submit was stored and
	// another of the board's shards then failed to respond.
	RankUnavailable bool `json:"rank_unavailable,omitzero"`
	// Previous is nil if the member had no entry.
	Previous *Previous `json:"previous"`
	// Rankings are the open target rankings, and Skipped the closed ones.
	Rankings []RankingResult `json:"rankings"`
	Skipped  []Skipped       `json:"skipped,omitempty"`
	// Review is the id of the submit in the review queue, if a guard held or flagged it.
	Review string `json:"review,omitempty"`
}

// Previous is the state of an entry before a submit.
type Previous struct {
	Score Number `json:"score"`
	// Rank is set if the submission requested PreviousRank.
	Rank int `json:"rank,omitempty"`
}

// RankingResult is a member's score in one ranking after a submit.
type RankingResult struct {
	Period  string `json:"period"`
	Scope   string `json:"scope"`
	Score   Number `json:"score"`
	Changed bool   `json:"changed"`
}

// Skipped is a ranking that a submit did not write to because it was closed.
type Skipped struct {
	Period string `json:"period"`
	Scope  string `json:"scope"`
}

// Outcome is the result of one item of a batch.
type Outcome struct {
	Status Status
	// Err is set if Status is Refused. The item was not written, unless Err is ErrOutcomeUnknown, in which
	// case it may have been.
	Err error
}
