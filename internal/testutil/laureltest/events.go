package laureltest

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// EventRecorder is an event hook and a laurel.WebhookSender that records events in memory, by receiver.
// A receiver is the URL of a webhook, which can be any string, or laurel.HookID. The zero value is ready to use.
type EventRecorder struct {
	// Intercept, if set, runs on each delivery attempt. If it returns an error, the attempt fails and the
	// event is not recorded.
	Intercept func(ctx context.Context, receiver string, event laurel.Event) error

	mu     sync.Mutex
	events map[string][]laurel.Event
}

// Check implements laurel.WebhookSender. It accepts every URL.
func (r *EventRecorder) Check(context.Context, string) error { return nil }

// Send implements laurel.WebhookSender.
func (r *EventRecorder) Send(ctx context.Context, receiver, _ string, event laurel.Event) error {
	if r.Intercept != nil {
		if err := r.Intercept(ctx, receiver, event); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.events == nil {
		r.events = map[string][]laurel.Event{}
	}
	r.events[receiver] = append(r.events[receiver], event)
	return nil
}

// NewConfig returns a Config that delivers hook and webhook events to r, and discards logs.
func (r *EventRecorder) NewConfig() laurel.Config {
	hook := func(ctx context.Context, event laurel.Event) error { return r.Send(ctx, laurel.HookID, "", event) }
	return laurel.Config{OnEvent: hook, Webhooks: r, Logger: slog.New(slog.DiscardHandler)}
}

// Events returns the events that receiver has accepted, in order.
func (r *EventRecorder) Events(receiver string) []laurel.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events[receiver])
}

// FormatEvents returns the type, board, period, scope and member of each event of receiver, omitting empty
// fields, such as "submit.held b A, period.closed b all 0".
func (r *EventRecorder) FormatEvents(receiver string) string {
	return joinFormatted(r.Events(receiver), func(event laurel.Event) string {
		fields := []string{string(event.Type), event.Data.Board, event.Data.Period, event.Data.Scope, event.Data.Member}
		return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), " ")
	})
}

// AddWebhook adds a webhook with the configured admin key, and returns its id.
func AddWebhook(tb testing.TB, db *laurel.DB, spec laurel.WebhookSpec) string {
	tb.Helper()
	webhook, err := db.AddWebhook(tb.Context(), laurel.AdminKeyID, spec)
	require.NoError(tb, err)
	return webhook.ID
}
