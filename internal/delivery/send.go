package delivery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// statusGone is http.StatusGone. Importing net/http would link it into every program that uses the library.
const statusGone = 410

// sendFunc makes one attempt to deliver an event.
type sendFunc func(context.Context, laureltype.Event) error

// errTimeSliceExpired means that a partition has more deliveries, which the next pass sends.
var errTimeSliceExpired = errors.New("the partition's time slice has expired")

// findSender returns nil if this process cannot reach receiver or must not send to it now, and ErrNotFound for a
// deleted webhook.
func (s *Service) findSender(ctx context.Context, receiver string) (sendFunc, error) {
	if receiver == laureltype.HookID {
		return s.deps.Hook, nil
	}
	webhook, err := s.loadWebhook(ctx, receiver)
	if err != nil || s.deps.Sender == nil || webhook.Disabled || s.isPaused(&webhook) {
		return nil, err
	}
	return func(ctx context.Context, event laureltype.Event) error {
		return s.deps.Sender.Send(laureltype.WithPublicOnly(ctx, webhook.PublicOnly), webhook.URL, webhook.Secret, event)
	}, nil
}

// sendPartition sends a partition's deliveries in order, for up to timeSlice. It reads each one just before
// its attempt, so that none is sent after its member was erased or its webhook deleted.
func (s *Service) sendPartition(ctx context.Context, queue receiverQueue, partition []byte, send sendFunc, timeSlice time.Duration) error {
	for start := time.Now(); time.Since(start) < timeSlice; {
		rows, err := queue.readFirstRows(ctx, partition, 1)
		if err != nil || len(rows) == 0 {
			return err
		}
		if suspended, err := s.attemptDelivery(ctx, queue.receiver, rows[0], send); suspended || err != nil {
			return err
		}
	}
	return errTimeSliceExpired
}

// attemptDelivery sends the delivery in row, and records the outcome. suspended means that the response has disabled
// or paused the webhook.
func (s *Service) attemptDelivery(ctx context.Context, receiver string, row store.Row, send sendFunc) (suspended bool, err error) {
	delivery, err := schema.DecodeDelivery(row.Value)
	if err != nil {
		return false, err
	}
	swap := store.Swap{Table: schema.DeliveriesTable, Key: string(row.Key), Old: row.Value}
	if sendErr := s.sendRecoveringPanic(ctx, receiver, send, delivery.Event); sendErr != nil {
		if ctx.Err() != nil {
			return false, ctx.Err() // a canceled attempt does not count against the receiver
		}
		if response, ok := errors.AsType[*laureltype.ResponseError](sendErr); ok && receiver != laureltype.HookID {
			if response.StatusCode == statusGone {
				return true, s.disableWebhook(ctx, receiver) // the delivery stays first in its partition
			}
			if suspended = response.RetryAfter > 0; suspended {
				if err := s.pauseWebhook(ctx, receiver, response.RetryAfter); err != nil {
					return true, err
				}
			}
		}
		swap.New = s.recordFailure(ctx, receiver, &delivery, sendErr)
	}
	// A closing DB still records the outcome, or the event would be sent again.
	commitCtx, cancel := wait.WithGracePeriod(ctx, system.GracePeriod)
	defer cancel()
	if err := system.IgnoreContention(s.deps.Shard.CommitSwaps(commitCtx, swap)); err != nil {
		return suspended, err
	}
	return suspended, ctx.Err()
}

// computeRetryDelay returns the delay after attemptCount failed attempts. A webhook's is shortened at random by up to
// a fifth, so that the deliveries that failed in one outage are not all retried at once.
func (s *Service) computeRetryDelay(receiver string, attemptCount int) time.Duration {
	delay := s.deps.RetryDelays[attemptCount-1]
	if receiver == laureltype.HookID {
		return delay
	}
	return delay - rand.N(delay/5+1)
}

// recordFailure logs a failed attempt and returns the delivery's new row.
func (s *Service) recordFailure(ctx context.Context, receiver string, delivery *laureltype.Delivery, sendErr error) []byte {
	delivery.Attempts++
	delivery.TriedAt, delivery.Error = clock.ToTime(s.deps.Clock.NowMicros()), fmt.Sprintf("%.500s", sendErr)
	if delivery.Attempts <= len(s.deps.RetryDelays) {
		s.deps.Logger.Report(ctx, "delivery to "+receiver, sendErr)
		retryAt := delivery.TriedAt.Add(s.computeRetryDelay(receiver, delivery.Attempts))
		return schema.EncodeDelivery(receiver, delivery, schema.DeliveryRetrying, retryAt)
	}
	s.deps.Logger.Warn("an event failed its last delivery attempt, and is kept for a manual retry",
		"receiver", receiver, "event", delivery.Event.ID, "error", delivery.Error)
	return schema.EncodeDelivery(receiver, delivery, schema.DeliveryFailed, delivery.TriedAt)
}

func (s *Service) sendRecoveringPanic(ctx context.Context, receiver string, send sendFunc, event laureltype.Event) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("panic: %v", recovered)
			s.deps.Logger.Error("a receiver of events panicked", "receiver", receiver, "error", err, "stack", string(debug.Stack()))
		}
	}()
	return send(ctx, event)
}
