// Package commit implements group commit: it turns concurrent writes into few store commits.
//
// A Queue has one batch in flight. A lone op is committed at once, and the ops that arrive meanwhile form
// the next batch; there is no timer. Each batch is one round of optimistic concurrency control:
//
//  1. Op.Bind: the queue takes ops that were built for the same shard version.
//  2. Op.DeclareReads: the ops declare their rows, which one store read fetches.
//  3. Op.Apply: the ops change the rows in memory, in arrival order.
//  4. Op.AddQueries: the ops add queries, such as ranks, that the commit answers.
//  5. One commit compares and swaps the rows. The rows of each Op.GroupKey apply atomically.
//  6. Op.Finish completes the ops whose group applied. Those that conflicted, or called Tx.Defer, go into
//     the next round.
//
// Callers are admitted by a Limiter, and wait on a WriteGroup for the Future of each op.
package commit

import (
	"context"
	"runtime"
	"sync"

	"github.com/laurel/laurel/store"
)

// Op is one write. A round calls its methods in this order, from one goroutine, and may stop after any
// of them and start over. The last call is to Finish, to Fail, or to a Bind that returns false.
type Op interface {
	// GroupKey identifies what the op writes, usually a member. Ops of one group apply in arrival order.
	GroupKey() string
	// Bind returns the shard version that the op was built for and an estimate of its row count, or false
	// if the op has left the queue.
	Bind() (version uint64, rowCount int, ok bool)
	// DeclareReads declares the op's rows.
	DeclareReads(tx *Tx)
	// Apply changes them.
	Apply(tx *Tx)
	// AddQueries adds the op's queries, after every op of the group has applied.
	AddQueries(tx *Tx)
	// Finish reports that the rows were as the op read them, and that its changes are durable.
	Finish(tx *Tx)
	// Fail reports a store error.
	Fail(err error)
}

// Target is the shard that a queue writes.
type Target struct {
	Store store.Store
	Shard string
	// HighPriority is set on every batch.
	HighPriority bool
	// Counters may be nil.
	Counters *Counters
	// OnVersionMismatch is called when the shard is not at version. If it returns nil, the ops bind again.
	OnVersionMismatch func(ctx context.Context, version uint64, cause *store.VersionError) error
	// MergeShardResults, if set, adds the counts of the board's other shards to the query results.
	MergeShardResults func(ctx context.Context, version uint64, queries []store.Query, windows []store.Window) error
}

// maxIdleCapacity is the largest buffer, in ops, that an idle queue retains.
const maxIdleCapacity = 8

// Queue is a group-commit queue for one shard. It has a goroutine only while it has ops.
type Queue struct {
	Target *Target

	mu       sync.Mutex
	incoming []Op
	running  bool
}

// Add enqueues op.
func (q *Queue) Add(op Op) {
	q.mu.Lock()
	q.incoming = append(q.incoming, op)
	start := !q.running
	q.running = true
	q.mu.Unlock()
	if start {
		go q.run()
	}
}

// growStack allocates at once the stack that a round needs. Growing it in steps, deep inside the store,
// costs a seventh of a lone write.
//
//go:noinline
func growStack() {
	var padding [12 << 10]byte
	runtime.KeepAlive(&padding)
}

func (q *Queue) run() {
	growStack()
	w := workerPool.Get().(*worker)
	w.reset(q.Target)
	for q.refillOrStop(w) {
		finishedCount, err := w.runRound(context.Background())
		if err != nil {
			// The ops behind the batch would hit the same failure, one timeout after another, so they fail too.
			// They are taken before any caller sees the error, so that no retry is among them.
			q.mu.Lock()
			q.moveIncoming(w)
			q.mu.Unlock()
			w.failAll(finishedCount, err)
		}
		if finishedCount > 1 {
			// The callers that were just woken often write again. Yielding lets one commit serve them all.
			runtime.Gosched()
		}
	}
	w.target = nil
	workerPool.Put(w)
}

// refillOrStop moves the incoming ops to w. If w then has none, it marks the queue idle and returns false.
func (q *Queue) refillOrStop(w *worker) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running = len(w.pending)+len(q.incoming) > 0
	q.moveIncoming(w)
	if !q.running && cap(q.incoming) > maxIdleCapacity {
		q.incoming = nil
	}
	return q.running
}

// moveIncoming appends the incoming ops to w.pending. The caller holds q.mu.
func (q *Queue) moveIncoming(w *worker) {
	if len(w.pending) == 0 {
		w.pending = w.pendingBuffer[:0]
	}
	reallocates := len(w.pending)+len(q.incoming) > cap(w.pending)
	for _, op := range q.incoming {
		w.pending = append(w.pending, pendingOp{op: op})
	}
	if reallocates {
		w.pendingBuffer = w.pending
	}
	clear(q.incoming)
	q.incoming = q.incoming[:0]
}
