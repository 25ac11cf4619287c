package delivery

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/auth"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	maxWebhooks        = 100
	maxWebhookURLBytes = 2048
)

func isSubscribed(spec *laureltype.WebhookSpec, event laureltype.Event) bool {
	return (len(spec.Events) == 0 || slices.Contains(spec.Events, event.Type)) &&
		(len(spec.Boards) == 0 || slices.Contains(spec.Boards, event.Data.Board))
}

func (s *Service) validateWebhookSpec(ctx context.Context, spec *laureltype.WebhookSpec) error {
	if s.deps.Sender == nil {
		return laureltype.Invalidf("Webhooks", "this process cannot post events; set Config.Webhooks to a sender from package webhook")
	}
	for _, eventType := range spec.Events {
		if eventType != laureltype.PeriodClosed && eventType != laureltype.PeriodRevised && eventType != laureltype.SubmitHeld {
			return laureltype.Invalidf("events", "%.40q is not an event type; use %s, %s or %s", eventType, laureltype.PeriodClosed, laureltype.PeriodRevised, laureltype.SubmitHeld)
		}
	}
	if spec.Boards != nil {
		if err := validate.BoardList(spec.Boards); err != nil {
			return err
		}
	}
	if err := laureltype.ValidateText("url", spec.URL, maxWebhookURLBytes); err != nil {
		return err
	}
	err := s.deps.Sender.Check(ctx, spec.URL)
	if _, isAPIError := errors.AsType[*laureltype.Error](err); err == nil || isAPIError {
		return err
	}
	return laureltype.Invalidf("url", "%v", err)
}

// AddWebhook registers a webhook on behalf of the admin key with creatorID.
func (s *Service) AddWebhook(ctx context.Context, creatorID string, spec laureltype.WebhookSpec) (laureltype.Webhook, error) {
	creator, err := s.deps.Keys.FindCaller(ctx, creatorID)
	if err != nil {
		return laureltype.Webhook{}, err
	}
	if spec.Boards == nil {
		spec.Boards = creator.Boards
	}
	if err := auth.CheckGrant(creator, laureltype.RoleAdmin, spec.Boards); err != nil {
		return laureltype.Webhook{}, err
	}
	publicOnly := creator.Boards != nil
	if err := s.validateWebhookSpec(laureltype.WithPublicOnly(ctx, publicOnly), &spec); err != nil {
		return laureltype.Webhook{}, err
	}
	if err := s.checkWebhookQuota(ctx, creatorID); err != nil {
		return laureltype.Webhook{}, apierror.Convert(err)
	}
	spec.Events = slices.Compact(slices.Sorted(slices.Values(spec.Events)))
	spec.Boards = slices.Compact(slices.Sorted(slices.Values(spec.Boards)))
	webhook := laureltype.Webhook{
		ID:          "wh_" + schema.NewID(),
		WebhookSpec: spec,
		Secret:      "whsec_" + base64.StdEncoding.EncodeToString(auth.NewSigningSecret()),
		MadeBy:      creatorID,
		PublicOnly:  publicOnly,
		Created:     clock.ToTime(s.deps.Clock.NextTimestamp()),
	}
	if err := s.deps.Shard.Put(ctx, schema.WebhooksTable, webhook.ID, schema.EncodeWebhook(webhook)); err != nil {
		return laureltype.Webhook{}, apierror.Convert(err)
	}
	s.deps.SyncBackup(ctx)
	return webhook, nil
}

func (s *Service) checkWebhookQuota(ctx context.Context, creatorID string) error {
	const maxTenantWebhooks = maxWebhooks / auth.TenantQuotaDivisor
	webhooks, err := s.loadWebhooks(ctx)
	if err != nil {
		return err
	}
	if len(webhooks) >= maxWebhooks {
		return laureltype.ErrTooLarge.Errorf("the store has reached its limit of %d webhooks; delete some", maxWebhooks)
	}
	tenant := s.deps.Keys.FindTenant(creatorID)
	webhooks = slices.DeleteFunc(webhooks, func(webhook laureltype.Webhook) bool { return s.deps.Keys.FindTenant(webhook.MadeBy) != tenant })
	if tenant != "" && len(webhooks) >= maxTenantWebhooks {
		return laureltype.ErrTooLarge.Errorf("board-scoped key %s has reached its limit of %d webhooks; delete some", tenant, maxTenantWebhooks)
	}
	return nil
}

// decodeValidWebhook decodes the row of the webhook with id. It returns ErrNotFound if row is empty, or if
// the key that created the webhook has been revoked.
func (s *Service) decodeValidWebhook(ctx context.Context, id string, row []byte) (laureltype.Webhook, error) {
	if len(row) > 0 {
		webhook, err := schema.DecodeWebhook(row)
		if err != nil {
			return webhook, err
		}
		if _, err := s.deps.Keys.FindCaller(ctx, webhook.MadeBy); !errors.Is(err, laureltype.ErrUnauthorized) {
			return webhook, err
		}
		_ = s.deps.Shard.Delete(ctx, schema.WebhooksTable, id) // the row is ignored even if this fails
	}
	return laureltype.Webhook{}, laureltype.ErrNotFound.Errorf("there is no webhook %.40q; list the webhooks to find its id", id)
}

func (s *Service) loadWebhooks(ctx context.Context) ([]laureltype.Webhook, error) {
	webhooks := []laureltype.Webhook{}
	err := s.deps.Shard.ForEachRow(ctx, schema.WebhooksTable, func(row store.Row) error {
		webhook, err := s.decodeValidWebhook(ctx, string(row.Key), row.Value)
		if errors.Is(err, laureltype.ErrNotFound) {
			return nil
		}
		webhooks = append(webhooks, webhook)
		return err
	})
	return webhooks, err
}

func (s *Service) loadWebhook(ctx context.Context, id string) (_ laureltype.Webhook, err error) {
	var row []byte
	if len(id) == schema.DeliveryReceiverPrefixLen {
		if row, err = s.deps.Shard.Get(ctx, schema.WebhooksTable, id); err != nil {
			return laureltype.Webhook{}, err
		}
	}
	return s.decodeValidWebhook(ctx, id, row)
}

// ListWebhooks returns the webhooks, oldest first, with their delivery counts and without their secrets.
func (s *Service) ListWebhooks(ctx context.Context) ([]laureltype.Webhook, error) {
	webhooks, err := s.loadWebhooks(ctx)
	if err != nil {
		return nil, apierror.Convert(err)
	}
	for i := range webhooks {
		webhook := &webhooks[i]
		counts, err := s.getQueue(webhook.ID).countByState(ctx)
		if err != nil {
			return nil, apierror.Convert(err)
		}
		webhook.Secret, webhook.Pending, webhook.Failed = "", counts.countPending(), counts[schema.DeliveryFailed]
		if !s.isPaused(webhook) {
			webhook.PausedUntil = time.Time{}
		}
	}
	slices.SortStableFunc(webhooks, func(a, b laureltype.Webhook) int { return a.Created.Compare(b.Created) })
	return webhooks, nil
}

// DeleteWebhook deletes a webhook and its queue.
func (s *Service) DeleteWebhook(ctx context.Context, id string) error {
	queue := s.getQueue(id)
	if _, err := s.loadWebhook(ctx, id); err != nil {
		return apierror.Convert(err)
	}
	if err := s.deps.Shard.Delete(ctx, schema.WebhooksTable, id); err != nil {
		return apierror.Convert(err)
	}
	_ = queue.deleteAll(ctx) // on failure, the next dispatch pass deletes the rest
	s.deps.SyncBackup(ctx)
	return nil
}
