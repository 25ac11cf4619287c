package delivery

import (
	"context"
	"errors"
	"math"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// deliveriesPerCommit is how many deliveries one commit changes.
const deliveriesPerCommit = 128

// receiverQueue is one receiver's part of schema.DeliveriesTable.
type receiverQueue struct {
	shard *system.Shard
	// receiver is a webhook's id, or laureltype.HookID.
	receiver string
}

func (s *Service) getQueue(receiver string) receiverQueue {
	return receiverQueue{s.deps.Shard, receiver}
}

// stateCounts has the number of deliveries in each state.
type stateCounts [schema.DeliveryStateCount]int

func (c stateCounts) countPending() int {
	return c[schema.DeliveryNew] + c[schema.DeliveryReady] + c[schema.DeliveryRetrying]
}

func (q receiverQueue) getStatePrefix(state schema.DeliveryState) []byte {
	return schema.DeliveryStatePrefix(q.receiver, state)
}

// readFirstRows returns up to limit deliveries whose sort key has prefix.
func (q receiverQueue) readFirstRows(ctx context.Context, prefix []byte, limit int) ([]store.Row, error) {
	return rank.ReadPrefix(ctx, q.shard.Read, schema.DeliveriesTable, prefix, prefix, limit)
}

// forEachPrefix visits each distinct sort key prefix of prefixLen bytes that starts with parent.
func forEachPrefix(ctx context.Context, shard *system.Shard, parent []byte, prefixLen int, visit func(prefix []byte)) error {
	for start := parent; ; {
		rows, err := rank.ReadPrefix(ctx, shard.Read, schema.DeliveriesTable, start, parent, 1)
		if err != nil || len(rows) == 0 {
			return err
		}
		prefix := rows[0].Value[:prefixLen:prefixLen]
		visit(prefix)
		start = append(prefix, 0xff) // the next byte is that of a state or a time, and so lower
	}
}

func (q receiverQueue) countByState(ctx context.Context) (counts stateCounts, err error) {
	call := rank.NewCall()
	defer call.Release()
	for state := range schema.DeliveryStateCount + 1 {
		call.AddQuery(store.Query{Table: schema.DeliveriesTable, Seek: store.SeekSortKey, Order: q.getStatePrefix(state)})
	}
	if err := q.shard.Read(ctx, call); err != nil {
		return counts, err
	}
	for state := range counts {
		counts[state] = call.Windows[state+1].Position - call.Windows[state].Position
	}
	return counts, nil
}

// addEvents enqueues those of events that are not in the queue yet.
func (q receiverQueue) addEvents(ctx context.Context, events []laureltype.Event) error {
	keys := make([]string, len(events))
	for i, event := range events {
		keys[i] = schema.DeliveryKey(q.receiver, event.ID)
	}
	existing, err := rank.GetRows(ctx, q.shard.Read, schema.DeliveriesTable, keys...)
	if err != nil {
		return err
	}
	var swaps []store.Swap
	for i, event := range events {
		if existing[i] == nil {
			row := schema.EncodeDelivery(q.receiver, &laureltype.Delivery{Event: event}, schema.DeliveryNew, event.Timestamp)
			swaps = append(swaps, store.Swap{Table: schema.DeliveriesTable, Key: keys[i], New: row})
		}
	}
	return q.shard.CommitSwaps(ctx, swaps...)
}

// moveRows replaces up to limit of the first rows with prefix by the results of update, which must not have
// that prefix. It stops early if update returns rank.ErrStop.
func (q receiverQueue) moveRows(ctx context.Context, prefix []byte, limit int, update func(row []byte) ([]byte, error)) (movedCount int, err error) {
	for movedCount < limit {
		rows, err := q.readFirstRows(ctx, prefix, min(deliveriesPerCommit, limit-movedCount))
		if err != nil {
			return movedCount, err
		}
		var swaps []store.Swap
		for _, row := range rows {
			value, err := update(row.Value)
			if errors.Is(err, rank.ErrStop) {
				break
			} else if err != nil {
				return movedCount, err
			}
			swaps = append(swaps, store.Swap{Table: schema.DeliveriesTable, Key: string(row.Key), Old: row.Value, New: value})
		}
		if err := q.shard.CommitSwaps(ctx, swaps...); err != nil {
			return movedCount, err
		}
		if movedCount += len(swaps); len(swaps) < deliveriesPerCommit {
			break
		}
	}
	return movedCount, nil
}

// deleteOldest deletes up to limit deliveries in state, and returns how many.
func (q receiverQueue) deleteOldest(ctx context.Context, state schema.DeliveryState, limit int) (int, error) {
	return q.moveRows(ctx, q.getStatePrefix(state), limit, commit.SetTo(nil))
}

func (q receiverQueue) deleteAll(ctx context.Context) error {
	_, err := q.moveRows(ctx, schema.DeliveryReceiverPrefix(q.receiver), math.MaxInt, commit.SetTo(nil))
	return err
}

// markReady returns row in the state DeliveryReady. A failed delivery starts again from zero attempts.
func (q receiverQueue) markReady(row []byte) ([]byte, error) {
	delivery, err := schema.DecodeDelivery(row)
	if state, _ := schema.DecodeDeliverySortKey(row); state == schema.DeliveryFailed {
		delivery.Attempts = 0
	}
	return schema.EncodeDelivery(q.receiver, &delivery, schema.DeliveryReady, delivery.Event.Timestamp), err
}
