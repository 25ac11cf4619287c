package redisstore

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// writerSlot is a slot that one commit has acquired. A shard records the last batch number and result of each
// slot. It returns that result if the batch is sent again, and rejects lower batch numbers.
type writerSlot struct {
	shard       *shardState
	index       int
	batchNumber int64
}

// shardState is this process's state for a shard that it has written recently.
type shardState struct {
	name string
	// primary points to the primary that received the last commit. Outside Cluster, all shards share the
	// pointer.
	primary *atomic.Pointer[primaryState]

	slotInUse []bool
	lastUsed  time.Time
}

// estimateServerTime estimates the clock of the shard's primary, in Unix milliseconds.
func (slot *writerSlot) estimateServerTime() int64 {
	now := time.Now().UnixMilli()
	if p := slot.shard.primary.Load(); p != nil {
		now += p.clockOffsetMillis.Load()
	}
	return now
}

// writerSlotPool allocates the lowest free slot of each shard, which minimizes the records that the shard
// stores.
type writerSlotPool struct {
	sharedPrimary *atomic.Pointer[primaryState]

	mu              sync.Mutex
	shards          map[string]*shardState
	lastBatchNumber int64
	closed          bool
	inFlight        sync.WaitGroup
}

func (pool *writerSlotPool) acquireSlot(shard string) (*writerSlot, error) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.closed {
		return nil, errClosed
	}
	state := pool.shards[shard]
	if state == nil {
		state = &shardState{name: shard, primary: pool.sharedPrimary}
		if state.primary == nil {
			state.primary = new(atomic.Pointer[primaryState])
		}
		pool.shards[shard] = state
	}
	index := slices.Index(state.slotInUse, false)
	if index < 0 {
		index, state.slotInUse = len(state.slotInUse), append(state.slotInUse, false)
	}
	state.slotInUse[index] = true
	pool.lastBatchNumber++
	pool.inFlight.Add(1)
	return &writerSlot{shard: state, index: index, batchNumber: pool.lastBatchNumber}, nil
}

func (pool *writerSlotPool) releaseSlot(slot *writerSlot) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	slot.shard.slotInUse[slot.index], slot.shard.lastUsed = false, time.Now()
	pool.inFlight.Done()
}

// removeIdleShards removes the shards without a commit for idleTimeout, and returns their names.
func (pool *writerSlotPool) removeIdleShards(idleTimeout time.Duration) (names []string) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for name, state := range pool.shards {
		if !slices.Contains(state.slotInUse, true) && time.Since(state.lastUsed) >= idleTimeout {
			delete(pool.shards, name)
			names = append(names, name)
		}
	}
	return names
}

// close rejects further commits and waits for those in flight.
func (pool *writerSlotPool) close() {
	pool.mu.Lock()
	pool.closed = true
	pool.mu.Unlock()
	pool.inFlight.Wait()
}
