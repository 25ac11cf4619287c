package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const logPollInterval = 100 * time.Millisecond

// writeTracker follows a board's change logs, and knows which entries have been written since it started.
type writeTracker struct {
	board *board.Compiled

	mu sync.Mutex
	// positions and reloadingKeys have one element per shard. Entries that a reload copies from the archive are not writes.
	positions      []store.Position
	reloadingKeys  []map[string]bool
	writtenEntries hashset.Set
	writesByTable  map[string]int
}

func (t *writeTracker) start(ctx context.Context, b *board.Compiled) (stop func(), err error) {
	t.board, t.writesByTable, t.positions = b, map[string]int{}, make([]store.Position, b.ShardCount())
	for range t.positions {
		t.reloadingKeys = append(t.reloadingKeys, map[string]bool{})
	}
	if err := errors.Join(b.CheckVersion(ctx), t.catchUp(ctx)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var poller sync.WaitGroup
	poller.Go(func() {
		// The logs are bounded, so they must also be read while the source is slow.
		for wait.SleepContext(ctx, logPollInterval) {
			_ = t.catchUp(ctx) // the next caller of catchUp gets the same error
		}
	})
	return func() {
		cancel()
		poller.Wait()
	}, nil
}

// catchUp reads every log to its end.
func (t *writeTracker) catchUp(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for shard, name := range t.board.Shards.Names {
		for hasMore := true; hasMore; {
			log, err := t.board.Shards.Store.Tail(ctx, name, t.positions[shard], 0)
			if errors.Is(err, store.ErrLogGap) {
				return laureltype.ErrUnavailable.Errorf("the board was written faster than its change log could be read, or its store failed over; run it again")
			} else if err != nil {
				return err
			}
			for _, change := range log.Changes {
				t.recordChange(shard, change)
			}
			t.positions[shard], hasMore = log.End, log.More
		}
	}
	return nil
}

func (t *writeTracker) recordChange(shard int, change store.Change) {
	switch rankingKey, isEntry := schema.ParseEntriesTableName(change.Table); {
	case change.Table == schema.StatesTable.Name && schema.DecodeRankingState(change.Value).Phase == schema.PhaseReloading:
		t.reloadingKeys[shard][string(change.Key)] = true
	case change.Table == schema.StatesTable.Name:
		delete(t.reloadingKeys[shard], string(change.Key))
	case isEntry && len(change.Key) > 0 && !t.reloadingKeys[shard][rankingKey]:
		hashset.Add(&t.writtenEntries, change.Table, change.Key)
		t.writesByTable[change.Table]++
	}
}

// countWrites returns the number of writes to ranking as of the last catchUp.
func (t *writeTracker) countWrites(ranking *board.Ranking) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writesByTable[ranking.Table.Name]
}

// dropWritten removes from replacements those whose entry has been written.
func (t *writeTracker) dropWritten(ctx context.Context, replacements []replacement) ([]replacement, error) {
	if len(replacements) == 0 {
		return nil, nil
	}
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(replacements, func(change replacement) bool {
		return hashset.Has(&t.writtenEntries, change.ranking.Table.Name, change.member)
	}), nil
}
