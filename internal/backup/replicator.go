// Package backup copies the shards of a store to SQL and restores them. It treats rows as opaque bytes.
//
// The backup of a shard is a chain: a list of segments that holds a snapshot followed by the change log.
//
//  1. buildChain records the log position, scans every table into segments, and interleaves the changes that
//     are logged during the scan. The complete chain becomes the current chain of the shard.
//  2. FollowShards reads the log, keeps the last change to each row, and saves the result twice a second as
//     one SQL row. The load on SQL is therefore small at any write rate.
//  3. A new chain replaces the current one when the log segments outgrow the snapshot, or when the log has
//     been trimmed past the chain's position. If the store was rewound, the old chain is retained in the state
//     store.ChainAside.
//  4. RestoreShard reads the segments newest first, and writes the latest value of each row to the shard.
package backup

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/store"
)

const (
	// The log of a shard with active writes is read every readInterval and saved every saveInterval. The shard
	// counts as idle after idleTimeout without changes.
	readInterval = 100 * time.Millisecond
	saveInterval = 500 * time.Millisecond
	idleTimeout  = 3 * time.Second
	// A chain is compacted when its log segments exceed maxLogToSnapshotRatio times the size of its snapshot,
	// plus minLogBytes.
	maxLogToSnapshotRatio = 4
	minLogBytes           = 1 << 20

	maxConcurrentShards = 16
	// maxAttempts bounds the attempts of replicateShard after conflicts and log gaps.
	maxAttempts = 10
)

// ErrNoBackup means that a shard has no backup chain.
var ErrNoBackup = errors.New("there is no backup")

// Replicator maintains the backup of one store. Several processes may each run one, because a save succeeds
// only if the chain has not changed since its writer read it.
type Replicator struct {
	Store   store.Store
	Backups store.Backups
	Logger  *slog.Logger
	// BeforeNewChain is called before a chain is built for a shard that has no usable one. An error prevents
	// the build.
	BeforeNewChain func(context.Context) error

	followers sync.Map // shard name to *shardFollower
}

// Shard identifies a shard to back up.
type Shard struct {
	Name string
	// ListTables returns the tables of the shard that may have rows.
	ListTables func(context.Context) ([]*store.Table, error)
}

// shardFollower is the replication state of one shard in this process.
type shardFollower struct {
	// writerLock guards writer, which is nil until the chain is opened and after an error.
	writerLock *semaphore.Weighted
	writer     *chainWriter
	// active is set while a goroutine of FollowShards replicates the shard. lagging is set for the same
	// period, and remains set if that goroutine fails.
	active, lagging atomic.Bool
	// savedUpTo is a time, in Unix nanoseconds, before which every commit has been saved to SQL.
	savedUpTo atomic.Int64
}

func (r *Replicator) getFollower(shard string) *shardFollower {
	f, ok := r.followers.Load(shard)
	if !ok {
		created := &shardFollower{writerLock: semaphore.NewWeighted(1)}
		created.savedUpTo.Store(time.Now().UnixNano())
		f, _ = r.followers.LoadOrStore(shard, created)
	}
	return f.(*shardFollower)
}

// Lag returns an upper bound on the backup lag of any shard, as observed by FollowShards in this process.
func (r *Replicator) Lag() (lag time.Duration) {
	for _, f := range r.followers.Range {
		if f := f.(*shardFollower); f.lagging.Load() {
			lag = max(lag, time.Since(time.Unix(0, f.savedUpTo.Load())))
		}
	}
	return lag
}

// EnterStandby discards the state of every shard. Call it when another process runs FollowShards.
func (r *Replicator) EnterStandby() { r.followers.Clear() }

// SyncShards returns once every commit made to shards before the call has been saved to SQL. It skips shards that
// are missing or being restored.
func (r *Replicator) SyncShards(ctx context.Context, shards ...Shard) error {
	var group errgroup.Group
	group.SetLimit(maxConcurrentShards)
	for _, shard := range shards {
		group.Go(func() error {
			_, err := r.replicateShard(ctx, shard, saveNow)
			return err
		})
	}
	return group.Wait()
}

// savePriority selects whether pending changes are saved immediately or only once saveInterval has elapsed.
type savePriority bool

const saveWhenDue, saveNow savePriority = false, true

// replicateShard reads the log of shard and saves the pending changes as priority requires. busy reports
// whether there were unsaved changes.
func (r *Replicator) replicateShard(ctx context.Context, shard Shard, priority savePriority) (busy bool, err error) {
	f := r.getFollower(shard.Name)
	if err := f.writerLock.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer f.writerLock.Release(1)
	for attempt := 1; ; attempt++ {
		reopened := f.writer == nil
		if reopened {
			err = r.openChain(ctx, f, shard)
		}
		if err == nil {
			busy, err = f.advanceChain(ctx, priority)
		}
		// Another process may have advanced the chain, so a log gap is real only if the chain has just been
		// read from SQL.
		if reopened && f.writer != nil && errors.Is(err, store.ErrLogGap) {
			err = r.replaceChain(ctx, f, shard, errors.Is(err, store.ErrLogRewound))
		}
		if err == nil && needsCompaction(f.writer.saved, priority) {
			err = r.compactChain(ctx, f, shard)
		}
		if err == nil {
			return busy, nil
		}
		if f.writer = nil; errors.Is(err, errShardNotServing) {
			return false, nil
		}
		if attempt == maxAttempts || !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrLogGap) {
			return false, err
		}
		err = nil
	}
}

// needsCompaction reports whether chain should be rebuilt. With saveNow a caller is waiting, so the limit is
// four times higher, which is reached only if no process runs FollowShards.
func needsCompaction(chain store.Chain, priority savePriority) bool {
	limit := maxLogToSnapshotRatio*chain.SnapshotBytes + minLogBytes
	return chain.LogBytes > 4*limit || chain.LogBytes > limit && priority == saveWhenDue
}

// advanceChain reads the log to its end and saves the pending changes as priority requires.
func (f *shardFollower) advanceChain(ctx context.Context, priority savePriority) (busy bool, err error) {
	w := f.writer
	if err := w.readLog(ctx); err != nil {
		return false, err
	}
	if busy = w.hasUnsavedChanges(); busy && (priority == saveNow || time.Since(w.saved.Saved).Abs() >= saveInterval) {
		err = w.savePending(ctx)
	}
	if !w.hasUnsavedChanges() {
		f.savedUpTo.Store(w.lastReadAt.UnixNano())
	}
	return busy, err
}

// openChain sets f.writer to a writer of the shard's current chain, which it builds if there is none.
func (r *Replicator) openChain(ctx context.Context, f *shardFollower, shard Shard) error {
	chain, err := r.findChain(ctx, shard.Name, store.ChainCurrent)
	if errors.Is(err, ErrNoBackup) {
		return r.replaceChain(ctx, f, shard, false)
	}
	if err == nil {
		f.writer = r.newChainWriter(chain)
	}
	return err
}

// replaceChain builds a new current chain. If the store was rewound, it first moves the old chain to the state
// store.ChainAside.
func (r *Replicator) replaceChain(ctx context.Context, f *shardFollower, shard Shard, rewound bool) (err error) {
	if err := r.BeforeNewChain(ctx); err != nil {
		return err
	}
	if rewound {
		asideWriter := r.newChainWriter(f.writer.saved)
		asideWriter.next.State = store.ChainAside
		if err := asideWriter.savePending(ctx); err != nil {
			return err
		}
		r.Logger.Error("the store was rewound to an older state; the backup of the newer state is retained, and laurel restore --aside restores it",
			"shard", shard.Name, "saved", f.writer.saved.Saved)
	}
	f.writer, err = r.buildChain(ctx, shard, func() {})
	return err
}

// compactChain builds a new chain, and keeps the old one up to date until the new one is complete.
func (r *Replicator) compactChain(ctx context.Context, f *shardFollower, shard Shard) error {
	var advanceErr error
	w, err := r.buildChain(ctx, shard, func() {
		if advanceErr == nil && time.Since(f.writer.lastReadAt) >= readInterval {
			_, advanceErr = f.advanceChain(ctx, saveWhenDue)
		}
	})
	f.writer = w
	return err
}

// DeleteBackup deletes every chain of shard.
func (r *Replicator) DeleteBackup(ctx context.Context, shard string) error {
	r.followers.Delete(shard)
	chains, err := r.Backups.Chains(ctx, shard)
	for _, chain := range chains {
		err = errors.Join(err, r.Backups.DeleteChain(ctx, chain.ID))
	}
	return err
}
