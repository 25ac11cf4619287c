package board

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// StatesPerPage is how many ranking states are read or changed at a time.
const StatesPerPage = 64

// ShardStates is the state of one ranking or marker in each shard.
type ShardStates []schema.RankingState

// AnyIn reports whether any shard is in one of phases.
func (s ShardStates) AnyIn(phases ...schema.Phase) bool {
	return slices.ContainsFunc(s, func(state schema.RankingState) bool { return state.IsIn(phases...) })
}

// AllIn reports whether every shard is in one of phases.
func (s ShardStates) AllIn(phases ...schema.Phase) bool {
	return !slices.ContainsFunc(s, func(state schema.RankingState) bool { return !state.IsIn(phases...) })
}

// Merge returns a state, without a phase or a due time, with every flag that any shard has, the latest of
// each time, and the sum of the revisions.
func (s ShardStates) Merge() (merged schema.RankingState) {
	for _, state := range s {
		merged.ForceClosed = merged.ForceClosed || state.ForceClosed
		merged.ClosedManually = merged.ClosedManually || state.ClosedManually
		merged.WrittenWhileOpen = merged.WrittenWhileOpen || state.WrittenWhileOpen
		merged.Revised = merged.Revised || state.Revised
		merged.EventPending = merged.EventPending || state.EventPending
		merged.Reopened = merged.Reopened || state.Reopened
		merged.Revision += state.Revision
		merged.ClosedAt = max(merged.ClosedAt, state.ClosedAt)
		merged.PhaseTime = max(merged.PhaseTime, state.PhaseTime)
	}
	return merged
}

// StateTx is an optimistic transaction on the states of some rankings and markers: the states as they were
// read, and the changes to commit. It is atomic within each shard, but not across shards.
type StateTx struct {
	Board *Compiled
	// Keys and States are parallel. Update does not change States.
	Keys   []string
	States []ShardStates
	// StoreNow is the time of the first shard's store at the read.
	StoreNow int64

	batches []store.Batch
}

// ReadStates starts a transaction on keys, in which the shards' states of each key are from one moment.
// Shards are read separately, so it rereads a key until two reads in a row agree.
func (b *Compiled) ReadStates(ctx context.Context, keys ...string) (*StateTx, error) {
	tx, err := b.readStatesOnce(ctx, keys)
	if err != nil || b.ShardCount() == 1 {
		return tx, err
	}
	for unconfirmedKeys := keys; len(unconfirmedKeys) > 0; {
		reread, err := b.readStatesOnce(ctx, unconfirmedKeys)
		if err != nil {
			return nil, err
		}
		unconfirmedKeys = nil
		for i, key := range reread.Keys {
			if previous := &tx.States[slices.Index(keys, key)]; !slices.Equal(*previous, reread.States[i]) {
				*previous, unconfirmedKeys = reread.States[i], append(unconfirmedKeys, key)
			}
		}
		tx.StoreNow = reread.StoreNow
	}
	return tx, nil
}

// ReadShardStates returns the states of one key, as ReadStates reads them.
func (b *Compiled) ReadShardStates(ctx context.Context, key string) (ShardStates, error) {
	tx, err := b.ReadStates(ctx, key)
	if err != nil {
		return nil, err
	}
	return tx.States[0], nil
}

func (b *Compiled) readStatesOnce(ctx context.Context, keys []string) (*StateTx, error) {
	queries := make([]store.Query, len(keys))
	for i, key := range keys {
		queries[i] = store.Query{Table: schema.StatesTable, Seek: store.Get, Key: key}
	}
	calls, err := b.QueryAllShards(ctx, queries...)
	defer calls.Release()
	if err != nil {
		return nil, err
	}
	tx := &StateTx{Board: b, Keys: keys, States: make([]ShardStates, len(keys)), StoreNow: calls[0].Now.UnixMicro(), batches: make([]store.Batch, len(calls))}
	for i := range keys {
		for _, call := range calls {
			tx.States[i] = append(tx.States[i], schema.DecodeRankingState(call.Windows[i].Value))
		}
	}
	return tx, nil
}

// EarlierNow returns the earlier of the store's time and this process's. Deadlines are compared with it, so
// that one fast clock cannot close or delete anything early.
func (tx *StateTx) EarlierNow() int64 { return min(tx.StoreNow, tx.Board.Now()) }

// Update applies update to the state of Keys[keyIndex] in every shard, and recomputes its due time. ranking is
// nil for a marker. The entries of a ranking are dropped in the same commit that marks it evicted or deleting.
func (tx *StateTx) Update(keyIndex int, ranking *Ranking, update func(*schema.RankingState)) {
	key := tx.Keys[keyIndex]
	for shard, old := range tx.States[keyIndex] {
		next := old
		update(&next)
		switch {
		case next.Phase == schema.PhaseAbsent:
			next = schema.RankingState{ForceClosed: next.ClosedManually, ClosedManually: next.ClosedManually}
		case ranking == nil:
			next.DueAt = tx.Board.ComputeMarkerDueTime(key, next)
		default:
			next.DueAt = tx.Board.computeDueTime(ranking, next)
		}
		if next == old {
			continue
		}
		batch := &tx.batches[shard]
		batch.Shared = append(batch.Shared, schema.NewStateSwaps(key, old, next)...)
		if next.IsIn(schema.PhaseEvicted, schema.PhaseDeleting) && next.Phase != old.Phase {
			batch.Drops = append(batch.Drops, &ranking.Table)
		}
	}
}

// Reschedule only recomputes the due time of Keys[keyIndex].
func (tx *StateTx) Reschedule(keyIndex int, ranking *Ranking) {
	tx.Update(keyIndex, ranking, func(*schema.RankingState) {})
}

// Delete deletes the state of Keys[keyIndex].
func (tx *StateTx) Delete(keyIndex int) {
	tx.Update(keyIndex, nil, func(state *schema.RankingState) { *state = schema.RankingState{} })
}

// RequireUnchanged makes the commit to the first shard conflict if the state of Keys[keyIndex] has changed there.
func (tx *StateTx) RequireUnchanged(keyIndex int) {
	batch, key := &tx.batches[0], tx.Keys[keyIndex]
	if !slices.ContainsFunc(batch.Shared, func(swap store.Swap) bool { return swap.Key == key }) {
		batch.Shared = append(batch.Shared, schema.NewStateCheck(key, tx.States[keyIndex][0]))
	}
}

// AddEvent adds an event to the commit to the first shard.
func (tx *StateTx) AddEvent(eventType laureltype.EventType, data laureltype.EventData) {
	tx.batches[0].Shared = append(tx.batches[0].Shared, tx.Board.NewEventSwap(eventType, data))
}

// Commit commits the changes, and reports whether there were any. The first shard is last, so an event in
// its batch is true of all shards. After store.ErrConflict, read the states again.
func (tx *StateTx) Commit(ctx context.Context) (changed bool, err error) {
	for shard, batch := range slices.Backward(tx.batches) {
		if len(batch.Shared) > 0 {
			if err := tx.Board.Commit(ctx, shard, batch); err != nil {
				return true, err
			}
			changed = true
		}
	}
	return changed, nil
}

// ApplyUntilStable reads the states of keys, calls step and commits, repeatedly until step changes nothing.
// It retries after conflicts.
func (b *Compiled) ApplyUntilStable(ctx context.Context, keys []string, step func(*StateTx) error) error {
	// A whole lifecycle takes a few steps, so this many means corrupt rows and not contention.
	const maxSteps = 1000
	for stepCount, changed := 0, len(keys) > 0; changed; stepCount++ {
		if stepCount == maxSteps {
			return laureltype.ErrUnavailable.Errorf("the state of %q on board %q does not converge; its rows in the store may be corrupt", keys[0], b.Name)
		}
		tx, err := b.ReadStates(ctx, keys...)
		if err == nil {
			err = step(tx)
		}
		if err == nil {
			changed, err = tx.Commit(ctx)
		}
		if err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	return nil
}
