package laureltype

import "time"

// EventType identifies the kind of an event.
type EventType string

// The event types.
const (
	// PeriodClosed means that a period or a scope has closed, and that its final ranks can be read.
	PeriodClosed EventType = "period.closed"
	// PeriodRevised means that a ranking has changed after it closed.
	PeriodRevised EventType = "period.revised"
	// SubmitHeld means that a guard has queued a submit for review.
	SubmitHeld EventType = "submit.held"
)

// Event is a notification about a board. Its ID is the same in every delivery attempt.
type Event struct {
	ID        string    `json:"id"`
	Type      EventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      EventData `json:"data"`
}

// EventData is the payload of an event.
type EventData struct {
	Board string `json:"board"`
	// Period is a period id. Scope is set if a single scope was closed or revised.
	Period string `json:"period,omitempty"`
	Scope  string `json:"scope,omitempty"`
	// Total and PendingReviews are set for PeriodClosed. They are the number of entries in the ranking, and
	// the number of submits dated within it that are still pending review.
	Total          *int `json:"total,omitempty"`
	PendingReviews *int `json:"pending_reviews,omitempty"`
	// Review, Member and Reason are set for SubmitHeld.
	Review string `json:"review,omitempty"`
	Member string `json:"member,omitempty"`
	Reason string `json:"reason,omitempty"`
}
