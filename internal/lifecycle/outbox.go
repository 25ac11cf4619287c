package lifecycle

import (
	"context"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// eventsPerMove is how many events are moved from an outbox at a time.
const eventsPerMove = 128

// DrainOutbox moves the events of every shard's outbox to the receivers' queues.
func (s *Service) DrainOutbox(ctx context.Context, b *board.Compiled) error {
	defer s.deps.Deliveries.Wake()
	for shard := range b.ShardCount() {
		for hasMore := true; hasMore; {
			rows, err := rank.ReadPrefix(ctx, b.ShardReader(shard), schema.OutboxTable, nil, nil, eventsPerMove)
			if err == nil && len(rows) > 0 {
				err = s.moveEvents(ctx, b, shard, rows)
			}
			if err != nil {
				return err
			}
			hasMore = len(rows) == eventsPerMove
		}
	}
	return nil
}

// moveEvents deletes rows from an outbox only once every queue has them durably, so a crash can only repeat them.
func (s *Service) moveEvents(ctx context.Context, b *board.Compiled, shard int, rows []store.Row) (err error) {
	events, keys, checks := make([]laureltype.Event, len(rows)), make([]string, len(rows)), make([]store.Swap, len(rows))
	for i, row := range rows {
		keys[i] = string(row.Key)
		checks[i] = store.Swap{Table: schema.OutboxTable, Key: keys[i], Old: row.Value, New: row.Value}
		if events[i], err = schema.DecodeEvent(row.Value); err != nil {
			return err
		}
	}
	// This commit makes the events durable. One that a failover undid would be created again, with another id.
	if err := b.CommitSwaps(ctx, shard, checks...); err != nil {
		return err
	}
	receivers, err := s.deps.Deliveries.Enqueue(ctx, events)
	if err != nil {
		return err
	}
	remainingRows, err := b.GetRows(ctx, shard, schema.OutboxTable, keys...)
	if err != nil {
		return err
	}
	for i, event := range events {
		if remainingRows[i] == nil && event.Data.Member != "" {
			if err := s.cancelIfErased(ctx, event, receivers); err != nil {
				return err
			}
		}
	}
	if err := s.deps.Deliveries.Persist(ctx); err != nil {
		return err
	}
	return b.DeleteRows(ctx, shard, schema.OutboxTable, keys...)
}

// cancelIfErased handles an event that left the outbox while it was being enqueued. If an erasure deleted
// it, that erasure may have checked the queues before the event arrived there.
func (s *Service) cancelIfErased(ctx context.Context, event laureltype.Event, receivers []string) error {
	erased, err := s.deps.Profiles.FindErased(ctx, event.Data.Member)
	if err != nil || !erased[0] {
		return err
	}
	return s.deps.Deliveries.Cancel(ctx, receivers, event.ID)
}
