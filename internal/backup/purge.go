package backup

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/store"
)

// PurgeRows rewrites the chains of shard without the rows for which matches returns true. The caller must already
// have removed those rows from the shard. A row that has been written again since then keeps its latest value.
// Calls for the same shard must not run concurrently.
func (r *Replicator) PurgeRows(ctx context.Context, shard Shard, matches func(store.Change) bool) error {
	for {
		if err := r.SyncShards(ctx, shard); err != nil {
			return err
		}
		chains, err := r.Backups.Chains(ctx, shard.Name)
		if err != nil {
			return err
		}
		// A chain that is being built may become current at any time. Marking it as replaced cancels the
		// build, because the builder's next save then conflicts.
		i := slices.IndexFunc(chains, func(chain store.Chain) bool { return chain.State == store.ChainBuilding })
		if i < 0 {
			for _, chain := range chains {
				err = errors.Join(err, r.purgeChain(ctx, chain, matches))
			}
			return err
		}
		w := r.newChainWriter(chains[i])
		w.next.State = store.ChainReplaced
		if err := w.savePending(ctx); err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// purgeChain rewrites the segments of chain that contain matching rows.
func (r *Replicator) purgeChain(ctx context.Context, chain store.Chain, matches func(store.Change) bool) error {
	if chain.State == store.ChainReplaced {
		return r.Backups.DeleteChain(ctx, chain.ID)
	}
	var seen hashset.Set
	var rewritten []store.Segment
	dropped := map[string]bool{}
	for segment, err := range r.Backups.Segments(ctx, chain.ID) {
		var changes []store.Change
		if err == nil {
			changes, err = decodeSegment(segment.Data)
		}
		if err != nil {
			return err
		}
		var retained []store.Change
		for _, change := range slices.Backward(changes) {
			// A deletion has no value to match, but still supersedes the earlier records of its row.
			dropped[change.Table] = dropped[change.Table] || len(change.Key) == 0
			latest := (len(change.Value) == 0 || matches(change)) && hashset.Add(&seen, change.Table, change.Key) && !dropped[change.Table]
			if len(change.Key) == 0 || !matches(change) || latest && len(change.Value) > 0 && chain.State == store.ChainCurrent {
				retained = append(retained, change)
			}
		}
		if len(retained) < len(changes) {
			rewritten = append(rewritten, store.Segment{Number: segment.Number, Data: encodeReversed(retained)})
		}
	}
	// Rewrite the oldest segment first, so that a crash cannot leave a row without its later deletion.
	for _, segment := range slices.Backward(rewritten) {
		if err := r.Backups.RewriteSegment(ctx, chain.ID, segment); err != nil {
			return err
		}
	}
	return nil
}
