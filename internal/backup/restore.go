package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/store"
)

// A shard that is being restored has a random version of at least minRestoreVersion. Only the restoring
// process knows that version, so no reader sees a partly restored shard and no other process can finish it.
const minRestoreVersion = 1 << 40

// RestoreStallTimeout is how long a restore may make no progress before another process restarts it. Only tests
// change it.
var RestoreStallTimeout = 15 * time.Second

// IsRestoring reports whether version marks a shard that is being restored.
func IsRestoring(version uint64) bool { return version >= minRestoreVersion }

// RestoreRequest holds the parameters for restoring one shard.
type RestoreRequest struct {
	Shard string
	// Version is the version of the shard after the restore.
	Version uint64
	// LookUpTable returns the description of the named table, or nil if the name is unknown.
	LookUpTable func(name string) *store.Table
	// Replace overwrites a shard that exists.
	Replace bool
	// AsideSince, unless zero, selects a chain in the state store.ChainAside that was saved at or after this
	// time, if there is one. Such a chain also overwrites a shard that exists.
	AsideSince time.Time
}

// RestoreShard restores a missing shard from its backup, or waits while another process does. It reports whether
// this call restored the shard. It returns ErrNoBackup if the shard is missing and has no backup.
func (r *Replicator) RestoreShard(ctx context.Context, request RestoreRequest) (bool, error) {
	var lastPosition store.Position
	for lastProgressAt := time.Now(); ; {
		head, err := r.Store.Tail(ctx, request.Shard, store.Position{}, 0)
		_, missing := errors.AsType[*store.VersionError](err)
		switch {
		case err != nil && !missing:
			return false, err
		case !missing && !IsRestoring(head.Version) && !request.Replace && request.AsideSince.IsZero():
			return false, nil
		case head.End != lastPosition:
			lastPosition, lastProgressAt = head.End, time.Now()
		}
		if IsRestoring(head.Version) && time.Since(lastProgressAt) < RestoreStallTimeout {
			if !wait.SleepContext(ctx, readInterval) {
				return false, ctx.Err()
			}
			continue
		}
		chain, err := r.selectChain(ctx, request, !missing && !IsRestoring(head.Version))
		if errors.Is(err, errSkipRestore) {
			return false, nil
		}
		if err == nil {
			err = r.restoreFromChain(ctx, request, chain, head.Version)
		}
		// Retry if another process has started a restore, or a concurrent save has changed the chain.
		if _, raced := errors.AsType[*store.VersionError](err); !raced && !errors.Is(err, store.ErrConflict) {
			return err == nil, err
		}
	}
}

var errSkipRestore = errors.New("the existing shard is retained")

// selectChain returns the chain to restore from, or errSkipRestore. serving reports whether the shard exists
// and is not being restored.
func (r *Replicator) selectChain(ctx context.Context, request RestoreRequest, serving bool) (store.Chain, error) {
	if !request.AsideSince.IsZero() {
		chain, err := r.findChain(ctx, request.Shard, store.ChainAside)
		if err == nil && !chain.Saved.Before(request.AsideSince) || err != nil && !errors.Is(err, ErrNoBackup) {
			return chain, err
		}
	}
	chain, err := r.findChain(ctx, request.Shard, store.ChainCurrent, store.ChainAside)
	if serving && (!request.Replace || errors.Is(err, ErrNoBackup)) {
		err = errSkipRestore
	}
	return chain, err
}

// FindLastRewind returns a time shortly before the latest rewind of the store was detected, or ErrNoBackup. A
// chain that entered store.ChainAside before that time belongs to an earlier incident, and is older than the
// current chain of its shard.
func (r *Replicator) FindLastRewind(ctx context.Context) (time.Time, error) {
	const incidentDuration = 10 * time.Minute
	chains, err := r.Backups.Chains(ctx, "")
	chains = slices.DeleteFunc(chains, func(chain store.Chain) bool { return chain.State != store.ChainAside })
	if err != nil || len(chains) == 0 {
		return time.Time{}, cmp.Or(err, ErrNoBackup)
	}
	return slices.MaxFunc(chains, func(a, b store.Chain) int { return a.Saved.Compare(b.Saved) }).Saved.Add(-incidentDuration), nil
}

// restoreFromChain recreates the shard from chain. currentVersion is the version of the shard to destroy
// first, or 0 if it is missing.
func (r *Replicator) restoreFromChain(ctx context.Context, request RestoreRequest, chain store.Chain, currentVersion uint64) error {
	commitBatch := func(ctx context.Context, batch store.Batch) error {
		return r.Store.Commit(ctx, request.Shard, &batch, new(store.Reply))
	}
	if currentVersion != 0 {
		if err := commitBatch(ctx, store.Batch{Version: currentVersion, Destroy: true}); err != nil {
			return err
		}
	}
	version := minRestoreVersion + rand.Uint64N(minRestoreVersion)
	if err := commitBatch(ctx, store.Batch{NewVersion: version}); err != nil {
		return err
	}
	err := r.writeRows(ctx, request, chain, func(ctx context.Context, swaps []store.Swap) error {
		return commitBatch(ctx, store.Batch{Version: version, Groups: []store.Group{{Swaps: swaps}}})
	})
	if err == nil {
		err = r.resumeChain(ctx, chain)
	}
	if err == nil {
		return commitBatch(ctx, store.Batch{Version: version, NewVersion: request.Version})
	}
	// Destroy the partial shard, so that the next attempt need not wait for RestoreStallTimeout.
	cleanupCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = commitBatch(cleanupCtx, store.Batch{Version: version, Destroy: true})
	return err
}

// writeRows passes the rows of chain to writeSwaps in concurrent batches.
func (r *Replicator) writeRows(ctx context.Context, request RestoreRequest, chain store.Chain, writeSwaps func(context.Context, []store.Swap) error) error {
	capabilities := r.Store.Capabilities()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(capabilities.MaxConcurrentBatches + 1)
	tables := map[string]*store.Table{}
	err := r.visitChainRows(ctx, chain, func(rows []store.Change) error {
		swaps := make([]store.Swap, len(rows))
		for i, row := range rows {
			if tables[row.Table] == nil {
				if tables[row.Table] = request.LookUpTable(row.Table); tables[row.Table] == nil {
					return fmt.Errorf("the backup contains table %q, which is unknown to this release; upgrade Laurel", row.Table)
				}
			}
			swaps[i] = store.Swap{Table: tables[row.Table], Key: string(row.Key), New: row.Value}
		}
		for chunk := range slices.Chunk(swaps, capabilities.BatchRows) {
			group.Go(func() error { return writeSwaps(ctx, chunk) })
		}
		return ctx.Err()
	})
	if writeErr := group.Wait(); writeErr != nil {
		return writeErr
	}
	return err
}

// resumeChain makes chain current at the head of the restored shard's new log, so that replication continues
// from there.
func (r *Replicator) resumeChain(ctx context.Context, chain store.Chain) error {
	head, err := r.Store.Tail(ctx, chain.Shard, store.Position{}, 0)
	if err != nil {
		return err
	}
	w := r.newChainWriter(chain)
	w.next.State, w.next.Position = store.ChainCurrent, head.End
	return w.savePending(ctx)
}

// VisitRows passes each row in the backup of shard to visit exactly once.
func (r *Replicator) VisitRows(ctx context.Context, shard string, visit func([]store.Change) error) error {
	chain, err := r.findChain(ctx, shard, store.ChainCurrent, store.ChainAside)
	if err != nil {
		return err
	}
	return r.visitChainRows(ctx, chain, visit)
}

// visitChainRows reads chain newest first, so the first record of each row holds its latest value.
func (r *Replicator) visitChainRows(ctx context.Context, chain store.Chain, visit func([]store.Change) error) error {
	var seen hashset.Set
	dropped := map[string]bool{}
	for segment, err := range r.Backups.Segments(ctx, chain.ID) {
		var changes, rows []store.Change
		if err == nil {
			changes, err = decodeSegment(segment.Data)
		}
		for _, change := range slices.Backward(changes) {
			if len(change.Key) == 0 {
				dropped[change.Table] = true
			} else if !dropped[change.Table] && hashset.Add(&seen, change.Table, change.Key) && len(change.Value) > 0 {
				rows = append(rows, change)
			}
		}
		if err == nil {
			err = visit(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
