package mirror

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/store"
)

// Without readers, the poll interval adapts so that each fetch returns about targetPollBytes, far less than
// the log retains.
const (
	minPollInterval, maxPollInterval = 5 * time.Millisecond, 100 * time.Millisecond
	targetPollBytes                  = 64 << 10
)

// shardFollower follows the log of one shard for as long as the shard has a mirrored or loading table.
type shardFollower struct {
	mirror *Store
	name   string
	ctx    context.Context
	cancel context.CancelFunc
	// Modifying tables or tableCount requires both Store.mu and mu.
	tables     sync.Map // table name to *mirroredTable
	tableCount int

	// mu guards these fields, and keeps the rows of every table consistent with position.
	mu           sync.RWMutex
	position     store.Position
	version      uint64
	changeBuffer []store.Change
	// recentMarks is a ring buffer of the marks of the latest positions, indexed by Seq modulo its length.
	recentMarks [64]uint64
	loading     []*mirroredTable

	// roundMu guards nextRound, the round that has not started. After the follower stops, nextRound is a
	// failed round.
	roundMu        sync.Mutex
	nextRound      *fetchRound
	fetchRequested chan struct{}
	activeRound    atomic.Pointer[fetchRound]
	// failing is set if the last fetch failed. Reads then go to the inner store, and succeed or fail as they
	// would without the mirror.
	failing atomic.Bool

	// Both fields hold a monotonicTime. The follower has applied every commit that finished before syncedAt.
	// It may lack a commit of this process that finished at unappliedCommitAt.
	syncedAt, unappliedCommitAt atomic.Int64
	clock                       atomic.Pointer[clockReading]
	// cost is the recent work of following the log, in the unit of heat.
	cost atomic.Int64
}

// fetchRound is one pass of catching up with the log, shared by all readers that wait for it.
type fetchRound struct {
	startedAt   monotonicTime
	waiterCount int
	done        chan struct{}
	succeeded   bool
}

func newFetchRound() *fetchRound { return &fetchRound{done: make(chan struct{})} }

// waitForResult blocks until the round or ctx ends, and reports whether the round succeeded. A nil round means
// that no fetch was needed.
func (r *fetchRound) waitForResult(ctx context.Context) bool {
	if r == nil {
		return true
	}
	cancelled := ctx.Done()
	if cancelled == nil {
		<-r.done
		return r.succeeded
	}
	select {
	case <-r.done:
		return r.succeeded
	case <-cancelled:
		return false
	}
}

// findTable returns nil if the named table is neither mirrored nor loading. The receiver may be nil.
func (f *shardFollower) findTable(name string) *mirroredTable {
	if f == nil {
		return nil
	}
	found, _ := f.tables.Load(name)
	t, _ := found.(*mirroredTable)
	return t
}

// waitForSync waits until every commit that finished before since has been applied, and reports whether that
// succeeded.
func (f *shardFollower) waitForSync(ctx context.Context, since monotonicTime) bool {
	return f.joinRound(since).waitForResult(ctx)
}

// joinRound returns a round that fetches every commit that finished before since, or nil if they have already
// been applied.
func (f *shardFollower) joinRound(since monotonicTime) *fetchRound {
	if since != sinceCall {
		if r := f.activeRound.Load(); monotonicTime(f.syncedAt.Load()) > since {
			return nil
		} else if r != nil && r.startedAt > since {
			return r
		}
	}
	f.roundMu.Lock()
	r := f.nextRound
	r.waiterCount++
	first := r.waiterCount == 1
	f.roundMu.Unlock()
	if first {
		select {
		case f.fetchRequested <- struct{}{}:
		default:
		}
	}
	return r
}

// takeNextRound detaches nextRound, so that later readers join a new round.
func (f *shardFollower) takeNextRound() *fetchRound {
	replacement := newFetchRound()
	f.roundMu.Lock()
	defer f.roundMu.Unlock()
	r := f.nextRound
	f.nextRound = replacement
	// Discard a pending signal, which would start a round without waiters.
	select {
	case <-f.fetchRequested:
	default:
	}
	return r
}

// followLog runs a round whenever a reader requests one or the poll timer fires, until the follower is
// cancelled.
func (f *shardFollower) followLog() {
	defer func() {
		f.roundMu.Lock()
		defer f.roundMu.Unlock()
		close(f.nextRound.done)
	}()
	interval := minPollInterval
	poll := time.NewTimer(interval)
	defer poll.Stop()
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-f.fetchRequested:
		case <-poll.C:
			f.cost.Add(pollCost)
		}
		r := f.takeNextRound()
		r.startedAt = f.mirror.now()
		f.activeRound.Store(r)
		size, err := f.catchUp()
		if r.succeeded = err == nil; r.succeeded {
			storeMax(&f.syncedAt, r.startedAt)
		} else {
			f.handleFetchError(err)
		}
		f.failing.Store(!r.succeeded)
		f.activeRound.Store(nil)
		close(r.done)
		if !r.succeeded {
			// Fail the queued readers too, because they would only wait for another timeout.
			close(f.takeNextRound().done)
		}

		if size > targetPollBytes {
			interval = max(interval/4, minPollInterval)
		} else {
			interval = min(interval+minPollInterval, maxPollInterval)
		}
		poll.Reset(interval)
		if r.waiterCount > 1 {
			// The woken readers often read again immediately. Yielding lets them all join the next round.
			runtime.Gosched()
		}
	}
}

// catchUp applies at least every change that was logged before the call, and returns their size in bytes.
func (f *shardFollower) catchUp() (size int, err error) {
	s := f.mirror
	f.mu.RLock()
	position := f.position
	f.mu.RUnlock()
	var head store.Log
	for {
		s.fetches.Add(1)
		log, err := s.inner.Tail(f.ctx, f.name, position, 0)
		if err != nil {
			return size, err
		}
		if log.End != position {
			bytes := sumChangeBytes(log.Changes)
			size += bytes
			f.cost.Add(int64(changeCost*len(log.Changes) + bytes/bytesPerCost))
			var accepted bool
			if position, accepted = f.applyLog(position, &log); !accepted {
				continue
			}
		}
		// Concurrent writers may keep extending the log, so stop at its current head.
		if log.More && head.End.Mark == 0 {
			if head, err = s.inner.Tail(f.ctx, f.name, store.Position{}, 0); err != nil {
				return size, err
			}
		}
		if !log.More || position.Seq >= head.End.Seq {
			return size, nil
		}
	}
}

// applyLog applies log, which was fetched after the position from, and returns the follower's resulting
// position. Commits of this process may have advanced the follower during the fetch. accepted is false if its
// position is not known to belong to the same history as log.
func (f *shardFollower) applyLog(from store.Position, log *store.Log) (position store.Position, accepted bool) {
	var invalidTables []*mirroredTable
	f.mu.Lock()
	switch ahead := f.position.Seq - from.Seq; {
	case f.hasVisited(log.End):
		accepted = true
	case f.position == from, ahead-1 < uint64(len(log.Marks)) && log.Marks[ahead-1] == f.position.Mark:
		// Changes are idempotent, so reapplying the commits of this process is safe.
		invalidTables, accepted = f.applyChanges(log.Changes), true
		f.advancePosition(log.End, log.Marks[ahead:]...)
		f.version = log.Version
	}
	position = f.position
	f.mu.Unlock()
	f.mirror.enforceBudget(invalidTables)
	return position, accepted
}

// advancePosition moves the follower to the position to. marks holds the mark of each new position, up to and
// including to. It requires f.mu.
func (f *shardFollower) advancePosition(to store.Position, marks ...uint64) {
	for i, mark := range marks {
		f.recentMarks[(f.position.Seq+1+uint64(i))%uint64(len(f.recentMarks))] = mark
	}
	for _, t := range f.loading {
		t.positions.Extend(marks...)
	}
	f.position = to
}

// hasVisited reports whether p is the current position or a recent one. It requires f.mu.
func (f *shardFollower) hasVisited(p store.Position) bool {
	const capacity = uint64(len(f.recentMarks))
	return p == f.position || f.position.Seq-p.Seq < capacity && f.recentMarks[p.Seq%capacity] == p.Mark
}

// handleFetchError drops the shard's tables after a log gap or if the shard no longer exists. After any other
// error the tables are retained until the log is available again.
func (f *shardFollower) handleFetchError(err error) {
	if errors.Is(err, store.ErrLogGap) {
		f.mirror.gaps.Add(1)
	} else if _, missing := errors.AsType[*store.VersionError](err); !missing {
		return
	}
	f.mirror.dropShard(f, err)
}

// applyChanges passes changes to their tables, and returns the tables that they invalidated, which serve no
// more reads. It requires f.mu.
func (f *shardFollower) applyChanges(changes []store.Change) (invalidTables []*mirroredTable) {
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Table == changes[0].Table {
			n++
		}
		if t := f.findTable(changes[0].Table); t != nil && !t.acceptChanges(changes[:n]) {
			invalidTables = append(invalidTables, t)
		}
		changes = changes[n:]
	}
	return invalidTables
}

// storeMax atomically sets m to the maximum of its value and to.
func storeMax(m *atomic.Int64, to monotonicTime) {
	for {
		if old := m.Load(); old >= int64(to) || m.CompareAndSwap(old, int64(to)) {
			return
		}
	}
}
