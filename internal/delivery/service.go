// Package delivery delivers events to receivers, which are the webhooks and Config.OnEvent (the hook).
// Delivery is at least once, and first attempts are in order within a board.
//
// Each receiver has a durable queue in the events shard:
//
//  1. Package lifecycle moves events from a board's outbox to the queues, through Service.Enqueue. They
//     start as schema.DeliveryNew.
//  2. A dispatch pass, in a process that can reach the receiver, moves new deliveries and due retries to
//     schema.DeliveryReady, which has one partition per board.
//  3. One process at a time, under a lease, sends a partition's deliveries in order.
//  4. A delivery that succeeds is deleted. One that fails becomes schema.DeliveryRetrying and, after the
//     last of Config.RetryDelays, schema.DeliveryFailed, where it stays until Service.RetryFailed.
//
// A webhook that returns HTTP 410 is disabled, and one that returns Retry-After is paused. Its queue still
// grows, but steps 2 and 3 are skipped.
package delivery

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/auth"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	// Shard is the events shard.
	Shard  *system.Shard
	Leases *system.Leases
	Keys   *auth.Keyring
	Jobs   *background.Group
	Clock  *clock.Clock
	Logger *background.Logger
	// SyncBackup brings the backup of Shard up to date, on a best-effort basis.
	SyncBackup func(context.Context)

	// Hook, Sender and RetryDelays are Config.OnEvent, Config.Webhooks and Config.RetryDelays.
	Hook        func(context.Context, laureltype.Event) error
	Sender      laureltype.WebhookSender
	RetryDelays []time.Duration
}

// Service manages webhooks and their queues, and dispatches events.
type Service struct {
	deps   Deps
	wakeUp chan struct{}
	// partitionLimits maps a receiver to the *semaphore.Weighted that bounds its active partitions.
	partitionLimits sync.Map
	hookRegistered  atomic.Bool
}

// NewService returns a Service. It delivers nothing until Run or DeliverDue is called.
func NewService(deps Deps) *Service { return &Service{deps: deps, wakeUp: make(chan struct{}, 1)} }

// Wake makes Run start a dispatch pass now, or as soon as its current one ends.
func (s *Service) Wake() {
	select {
	case s.wakeUp <- struct{}{}:
	default:
	}
}

// Enqueue adds events to the queue of every receiver that subscribes to them, unless they are there already.
// It returns those receivers. The queues are not yet durable; see Persist.
func (s *Service) Enqueue(ctx context.Context, events []laureltype.Event) (receivers []string, err error) {
	webhooks, err := s.loadWebhooks(ctx)
	if err != nil {
		return nil, err
	}
	// The hook's queue is filled even if this process has no hook, because another process may have one, now or later.
	for _, receiver := range slices.Insert(webhooks, 0, laureltype.Webhook{ID: laureltype.HookID}) {
		subscribed := slices.DeleteFunc(slices.Clone(events), func(event laureltype.Event) bool { return !isSubscribed(&receiver.WebhookSpec, event) })
		if len(subscribed) == 0 {
			continue
		}
		if err := s.getQueue(receiver.ID).addEvents(ctx, subscribed); err != nil {
			return nil, err
		}
		receivers = append(receivers, receiver.ID)
	}
	return receivers, nil
}

// Cancel deletes an event from the queues of receivers.
func (s *Service) Cancel(ctx context.Context, receivers []string, eventID string) error {
	keys := make([]string, len(receivers))
	for i, receiver := range receivers {
		keys[i] = schema.DeliveryKey(receiver, eventID)
	}
	return s.deps.Shard.Delete(ctx, schema.DeliveriesTable, keys...)
}

// Persist makes the queues durable and then backs them up, so that neither a failover nor a restore can
// lose an event that has left its outbox.
func (s *Service) Persist(ctx context.Context) error {
	if err := s.deps.Shard.WaitForDurability(ctx); err != nil {
		return err
	}
	s.deps.SyncBackup(ctx)
	return nil
}
