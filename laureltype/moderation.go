package laureltype

import "time"

// Ban records that a member is banned from a board.
type Ban struct {
	Member string    `json:"member"`
	Since  time.Time `json:"since"`
}

// BanList is a page of bans, ordered by member.
type BanList struct {
	Bans []Ban `json:"bans"`
	// Total is the number of bans on the board. Next is empty on the last page.
	Total int    `json:"total"`
	Next  string `json:"next,omitempty"`
}

// Review is a submit that a guard has held or flagged.
type Review struct {
	ID     string `json:"id"`
	Member string `json:"member"`
	Reason string `json:"reason"`
	// Action is Hold, or Flag for a submit that has been applied.
	Action Action    `json:"action"`
	Queued time.Time `json:"queued"`
	// Submit is the submission. Its Time is the timestamp that was assigned to it.
	Submit Submission `json:"submit"`
	// Standing is the member's current standing in the first target ranking of the submit, or nil if they
	// have no entry there.
	Standing *Standing `json:"standing"`
	// StandingUnavailable means that Standing is nil because that ranking could not be read, such as an
	// archived one while SQL is down.
	StandingUnavailable bool `json:"standing_unavailable,omitzero"`
}

// ReviewList is a page of the review queue, oldest first.
type ReviewList struct {
	Reviews []Review `json:"reviews"`
	// Total is the length of the whole queue. Next is empty on the last page.
	Total int    `json:"total"`
	Next  string `json:"next,omitempty"`
}
