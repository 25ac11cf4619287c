package delivery

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// findQueue returns the queue of receiver, or ErrNotFound if that is neither the hook nor a valid webhook.
func (s *Service) findQueue(ctx context.Context, receiver string) (queue receiverQueue, err error) {
	if receiver != laureltype.HookID {
		_, err = s.loadWebhook(ctx, receiver)
	}
	return s.getQueue(receiver), apierror.Convert(err)
}

// ListFailed returns a page of the failed deliveries of receiver, oldest first.
func (s *Service) ListFailed(ctx context.Context, receiver string, limit int, cursor string) (laureltype.FailedList, error) {
	limit, err := validate.Limit(limit, validate.DefaultLimit)
	if err != nil {
		return laureltype.FailedList{}, err
	}
	start, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(start) > store.MaxKey {
		return laureltype.FailedList{}, laureltype.Invalidf("cursor", "is not a cursor of this list; start again without it")
	}
	queue, err := s.findQueue(ctx, receiver)
	if err != nil {
		return laureltype.FailedList{}, err
	}
	counts, err := queue.countByState(ctx)
	if err != nil {
		return laureltype.FailedList{}, apierror.Convert(err)
	}
	prefix := queue.getStatePrefix(schema.DeliveryFailed)
	rows, err := rank.ReadPrefix(ctx, s.deps.Shard.Read, schema.DeliveriesTable, slices.Concat(prefix, start), prefix, limit+1)
	list := laureltype.FailedList{Total: counts[schema.DeliveryFailed], Deliveries: make([]laureltype.Delivery, min(len(rows), limit))}
	for i := 0; i < len(list.Deliveries) && err == nil; i++ {
		list.Deliveries[i], err = schema.DecodeDelivery(rows[i].Value)
	}
	if len(rows) > limit {
		list.Next = base64.RawURLEncoding.EncodeToString(rank.SortKeyAfter(schema.DeliveriesTable, rows[limit-1])[len(prefix):])
	}
	return list, apierror.Convert(err)
}

// RetryFailed marks the failed deliveries of receiver as ready, or only that of eventID unless it is "", and
// returns how many. It also resumes a disabled or paused webhook.
func (s *Service) RetryFailed(ctx context.Context, receiver, eventID string) (retriedCount int, err error) {
	queue, err := s.findQueue(ctx, receiver)
	if err != nil {
		return 0, err
	}
	defer s.Wake()
	if eventID == "" {
		retriedCount, err = queue.retryAll(ctx)
	} else if err = queue.retryOne(ctx, eventID); err == nil {
		retriedCount = 1
	}
	if err == nil && receiver != laureltype.HookID {
		err = s.resumeWebhook(ctx, receiver)
	}
	return retriedCount, apierror.Convert(err)
}

func (q receiverQueue) retryAll(ctx context.Context) (retriedCount int, err error) {
	counts, err := q.countByState(ctx)
	if err != nil {
		return 0, err
	}
	for {
		movedCount, err := q.moveRows(ctx, q.getStatePrefix(schema.DeliveryFailed), counts[schema.DeliveryFailed]-retriedCount, q.markReady)
		if retriedCount += movedCount; !errors.Is(err, store.ErrConflict) {
			return retriedCount, err
		}
	}
}

func (q receiverQueue) retryOne(ctx context.Context, eventID string) error {
	if err := laureltype.ValidateText("event", eventID, laureltype.MaxID); err != nil {
		return err
	}
	return q.shard.Update(ctx, schema.DeliveriesTable, schema.DeliveryKey(q.receiver, eventID), func(row []byte) ([]byte, error) {
		if !bytes.HasPrefix(row, q.getStatePrefix(schema.DeliveryFailed)) {
			return nil, laureltype.ErrNotFound.Errorf("event %q is not among the failed deliveries of %s", eventID, q.receiver)
		}
		return q.markReady(row)
	})
}
