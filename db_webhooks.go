package laurel

import "context"

// AddWebhook posts events to a URL from now on, on behalf of the admin key with creatorID, such as AdminKeyID.
// Store the result's Secret: no other call returns it.
func (db *DB) AddWebhook(ctx context.Context, creatorID string, spec WebhookSpec) (Webhook, error) {
	return db.deliveries.AddWebhook(ctx, creatorID, spec)
}

// Webhooks lists the webhooks, oldest first and without their secrets.
func (db *DB) Webhooks(ctx context.Context) ([]Webhook, error) {
	return db.deliveries.ListWebhooks(ctx)
}

// DeleteWebhook deletes a webhook, with the events that have yet to be delivered to it.
func (db *DB) DeleteWebhook(ctx context.Context, id string) error {
	return db.deliveries.DeleteWebhook(ctx, id)
}

// FailedDeliveries lists the failed deliveries of a receiver, which is a webhook's id or HookID. The latest
// 10,000 are kept. limit is 1-1,000, or 0 for 100, and cursor is empty or the Next of a list.
func (db *DB) FailedDeliveries(ctx context.Context, receiver string, limit int, cursor string) (FailedList, error) {
	return db.deliveries.ListFailed(ctx, receiver, limit, cursor)
}

// RetryFailed sends a receiver's failed deliveries again, each with the same id and a full set of attempts,
// and returns how many. Unless eventID is empty, it sends only that one, or returns ErrNotFound.
// It also resumes a disabled or paused webhook.
func (db *DB) RetryFailed(ctx context.Context, receiver, eventID string) (int, error) {
	return db.deliveries.RetryFailed(ctx, receiver, eventID)
}
