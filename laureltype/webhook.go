package laureltype

import (
	"context"
	"fmt"
	"time"
)

// HookID identifies Config.OnEvent in calls that take the id of a receiver.
const HookID = "hook"

// WebhookSender posts events to webhooks. Package webhook provides an implementation.
type WebhookSender interface {
	// Check returns an error if url is not allowed for a webhook. The caller gets an *Error unchanged, and any
	// other as ErrInvalid.
	Check(ctx context.Context, url string) error
	// Send returns nil once the receiver has accepted the event. It must enforce its own timeout. It may
	// return a *ResponseError to pause or disable the webhook.
	Send(ctx context.Context, url, secret string, event Event) error
}

type publicOnlyKey struct{}

// WithPublicOnly returns the context for the calls of a WebhookSender on a webhook with that PublicOnly.
func WithPublicOnly(ctx context.Context, publicOnly bool) context.Context {
	return context.WithValue(ctx, publicOnlyKey{}, publicOnly)
}

// IsPublicOnly reports whether the WebhookSender call with ctx must refuse loopback and private addresses.
func IsPublicOnly(ctx context.Context) bool {
	publicOnly, _ := ctx.Value(publicOnlyKey{}).(bool)
	return publicOnly
}

// ResponseError is a webhook's HTTP response other than a 2xx.
type ResponseError struct {
	// StatusCode 410 disables the webhook.
	StatusCode int
	// RetryAfter, if positive, pauses the webhook for that long, up to 24 hours.
	RetryAfter time.Duration
}

func (e *ResponseError) Error() string {
	return fmt.Sprintf("the receiver returned HTTP %d", e.StatusCode)
}

// WebhookSpec is the URL and the event filter of a webhook.
type WebhookSpec struct {
	URL string `json:"url"`
	// Events, if not empty, are the only event types to post.
	Events []EventType `json:"events,omitempty"`
	// Boards is nil for all the boards of the key that creates the webhook.
	Boards []string `json:"boards,omitzero"`
}

// Webhook is a registered receiver of events.
type Webhook struct {
	ID string `json:"id"`
	WebhookSpec
	// Secret signs the requests. Only AddWebhook returns it.
	Secret string `json:"secret,omitempty"`
	// MadeBy is the id of the key that created the webhook. Revoking that key removes the webhook.
	MadeBy  string    `json:"made_by"`
	Created time.Time `json:"created"`
	// PublicOnly means that a board-scoped key created the webhook, so it cannot reach loopback or private addresses.
	PublicOnly bool `json:"public_only,omitzero"`
	// Disabled means that the receiver returned HTTP 410. Events are queued but not sent, until RetryFailed.
	Disabled bool `json:"disabled,omitzero"`
	// PausedUntil is the end of the receiver's Retry-After, before which no event is sent. RetryFailed clears it.
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// Pending is the number of queued events, and Failed the number that have exhausted their retries.
	Pending int `json:"pending"`
	Failed  int `json:"failed"`
}

// Delivery is an event that a receiver has not accepted yet.
type Delivery struct {
	// Event must be the first field, because erasure matches the first member name in a stored row.
	Event    Event `json:"event"`
	Attempts int   `json:"attempts"`
	// TriedAt and Error describe the last attempt.
	TriedAt time.Time `json:"tried_at,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// FailedList is a page of the deliveries that have exhausted their retries, oldest first.
type FailedList struct {
	Deliveries []Delivery `json:"deliveries"`
	Total      int        `json:"total"`
	// Next is a cursor. It is empty on the last page.
	Next string `json:"next,omitempty"`
}
