package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	// maxPendingBytes bounds the memory of the changes that have been read but not saved.
	maxPendingBytes = 8 << 20
	scanPageRows    = 1000
	// saveOverheadBytes is added to Chain.LogBytes by each save, so that a low write rate also triggers
	// compaction eventually.
	saveOverheadBytes = 2 << 10
)

// errShardNotServing means that the shard is missing or being restored, so there is nothing to back up.
var errShardNotServing = errors.New("the shard is missing or being restored")

// chainWriter appends segments to one chain.
type chainWriter struct {
	replicator *Replicator
	// saved is the chain as stored in SQL. next is the chain as it will be once pending is saved.
	saved, next store.Chain
	pending     changeMerger
	encoder     segmentEncoder
	// lastReadAt is the start time of the last read that reached the end of the log.
	lastReadAt time.Time
	// positions holds the log positions visited while the chain is being built, and is nil otherwise.
	positions *store.PositionSet
}

func (r *Replicator) newChainWriter(chain store.Chain) *chainWriter {
	return &chainWriter{replicator: r, saved: chain, next: chain}
}

func (w *chainWriter) hasUnsavedChanges() bool { return w.next.Position != w.saved.Position }

// tailLog returns the log of shard after the given position, or errShardNotServing.
func (r *Replicator) tailLog(ctx context.Context, shard string, after store.Position) (store.Log, error) {
	log, err := r.Store.Tail(ctx, shard, after, 0)
	if errors.Is(err, store.ErrLogGap) {
		// A shard that is being restored has a new log. That gap must not cause its chain to be replaced.
		if _, headErr := r.tailLog(ctx, shard, store.Position{}); headErr != nil {
			return log, headErr
		}
	}
	if _, missing := errors.AsType[*store.VersionError](err); missing || err == nil && IsRestoring(log.Version) {
		return log, errShardNotServing
	}
	return log, err
}

// readLog adds the changes up to the end of the log to w.pending, and saves them whenever they exceed
// maxPendingBytes.
func (w *chainWriter) readLog(ctx context.Context) error {
	for {
		start := time.Now()
		log, err := w.replicator.tailLog(ctx, w.next.Shard, w.next.Position)
		if err != nil {
			return err
		}
		for _, change := range log.Changes {
			w.pending.addChange(change)
		}
		if w.positions != nil {
			w.positions.Extend(log.Marks...)
		}
		if w.next.Position, w.next.Version = log.End, log.Version; !log.More {
			w.lastReadAt = start
			return nil
		}
		if w.pending.byteCount > maxPendingBytes {
			if err := w.savePending(ctx); err != nil {
				return err
			}
		}
	}
}

// savePending stores w.next and the pending changes. The writer must be discarded after an error.
func (w *chainWriter) savePending(ctx context.Context) error {
	w.pending.flushTo(&w.encoder)
	segments, byteCount := w.encoder.takeSegments()
	if w.saved.State == store.ChainBuilding {
		w.next.SnapshotBytes += byteCount
	} else {
		w.next.LogBytes += byteCount + saveOverheadBytes
	}
	w.next.Step, w.next.Saved = w.saved.Step+1, time.Now()
	err := w.replicator.Backups.SaveChain(ctx, w.next, segments)
	if err == nil {
		w.saved = w.next
	}
	return err
}

// buildChain creates a new current chain for shard. Scan pages and log changes are appended in the order in
// which they were read, so the last record of each row holds its latest value. afterPage is called after each
// page.
func (r *Replicator) buildChain(ctx context.Context, shard Shard, afterPage func()) (*chainWriter, error) {
	start, err := r.tailLog(ctx, shard.Name, store.Position{})
	if err != nil {
		return nil, err
	}
	tables, err := shard.ListTables(ctx)
	if err != nil {
		return nil, err
	}
	w := r.newChainWriter(store.Chain{ID: rand.Text(), Shard: shard.Name, State: store.ChainBuilding, Position: start.End, Version: start.Version, Started: time.Now()})
	w.positions = store.NewPositionSet(start.End)
	// Save the chain before it holds any row, so that a concurrent PurgeRows can find and cancel it.
	if err := w.savePending(ctx); err != nil {
		return nil, err
	}
	for _, table := range tables {
		for page, err := range store.ScanPages(ctx, r.Store, shard.Name, table, scanPageRows) {
			if err == nil {
				err = w.addPage(ctx, table, page)
				afterPage()
			}
			if err != nil {
				return nil, r.abandonChain(w, err)
			}
		}
	}
	if err = w.readLog(ctx); err == nil {
		w.next.State, w.positions = store.ChainCurrent, nil
		err = w.savePending(ctx)
	}
	if err != nil {
		return nil, r.abandonChain(w, err)
	}
	return w, r.pruneChains(ctx, shard.Name)
}

// addPage appends the rows of page, and verifies that the log passes through the position of the page.
func (w *chainWriter) addPage(ctx context.Context, table *store.Table, page store.Page) error {
	w.pending.flushTo(&w.encoder)
	for _, row := range page.Rows {
		w.encoder.addChange(store.Change{Table: table.Name, Key: row.Key, Value: row.Value})
	}
	if !w.positions.Has(page.Position) {
		if err := w.readLog(ctx); err != nil {
			return err
		} else if !w.positions.Has(page.Position) {
			return store.ErrLogGap // The page contains writes that the store has since lost.
		}
	}
	if len(w.encoder.finished) < 2 {
		return nil
	}
	return w.savePending(ctx)
}

// abandonChain deletes a partly built chain and returns cause. It retains a chain whose failed last save may
// have made it current.
func (r *Replicator) abandonChain(w *chainWriter, cause error) error {
	if w.next.State == store.ChainBuilding {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = r.Backups.DeleteChain(ctx, w.next.ID) // On failure, pruneChains deletes it later.
	}
	return cause
}

// pruneChains deletes the obsolete chains of shard: replaced chains, abandoned builds, and all but the newest
// maxAsideChains chains in the state store.ChainAside.
func (r *Replicator) pruneChains(ctx context.Context, shard string) error {
	const maxAsideChains, buildTimeout = 3, time.Hour
	chains, err := r.Backups.Chains(ctx, shard)
	for i, asideCount := len(chains)-1, 0; i >= 0 && err == nil; i-- {
		chain := chains[i]
		if chain.State == store.ChainAside {
			asideCount++
		}
		if chain.State == store.ChainReplaced || chain.State == store.ChainAside && asideCount > maxAsideChains ||
			chain.State == store.ChainBuilding && time.Since(chain.Saved) > buildTimeout {
			err = r.Backups.DeleteChain(ctx, chain.ID)
		}
	}
	return err
}

// findChain tries states in order, and returns the newest chain of shard in the first state that has one, or
// ErrNoBackup.
func (r *Replicator) findChain(ctx context.Context, shard string, states ...store.ChainState) (store.Chain, error) {
	chains, err := r.Backups.Chains(ctx, shard)
	if err != nil {
		return store.Chain{}, err
	}
	for _, state := range states {
		for i := len(chains) - 1; i >= 0; i-- {
			if chains[i].State == state {
				return chains[i], nil
			}
		}
	}
	return store.Chain{}, ErrNoBackup
}
