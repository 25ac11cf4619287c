package delivery

import (
	"context"
	"time"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// maxPause bounds a receiver's Retry-After.
const maxPause = 24 * time.Hour

func (s *Service) isPaused(webhook *laureltype.Webhook) bool {
	return webhook.PausedUntil.After(clock.ToTime(s.deps.Clock.NowMicros()))
}

// disableWebhook stops the deliveries to a webhook until resumeWebhook.
func (s *Service) disableWebhook(ctx context.Context, id string) error {
	s.deps.Logger.Warn("a webhook returned HTTP 410 and is disabled; its events are queued until it is retried or deleted", "receiver", id)
	return s.updateWebhook(ctx, id, func(webhook *laureltype.Webhook) { webhook.Disabled = true })
}

// pauseWebhook stops the deliveries to a webhook for delay, up to maxPause. It never shortens a pause.
func (s *Service) pauseWebhook(ctx context.Context, id string, delay time.Duration) error {
	pausedUntil := clock.ToTime(s.deps.Clock.NowMicros()).Add(min(delay, maxPause))
	return s.updateWebhook(ctx, id, func(webhook *laureltype.Webhook) {
		if pausedUntil.After(webhook.PausedUntil) {
			webhook.PausedUntil = pausedUntil
		}
	})
}

// resumeWebhook undoes disableWebhook and pauseWebhook.
func (s *Service) resumeWebhook(ctx context.Context, id string) error {
	return s.updateWebhook(ctx, id, func(webhook *laureltype.Webhook) { webhook.Disabled, webhook.PausedUntil = false, time.Time{} })
}

// updateWebhook applies update to the stored webhook with id, unless that has been deleted.
func (s *Service) updateWebhook(ctx context.Context, id string, update func(*laureltype.Webhook)) error {
	return s.deps.Shard.Update(ctx, schema.WebhooksTable, id, func(row []byte) ([]byte, error) {
		if len(row) == 0 {
			return nil, nil
		}
		webhook, err := schema.DecodeWebhook(row)
		update(&webhook)
		return schema.EncodeWebhook(webhook), err
	})
}
