package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	// conflictTimeout bounds how long an op is retried after conflicts with other writers.
	conflictTimeout = 30 * time.Second
	// maxBatchBytes ends a batch of large values before it reaches the store's row limit.
	maxBatchBytes = 1 << 20
	maxBackoff    = 2 * time.Millisecond
)

// ErrContended means that other writers kept changing an op's rows, and nothing was written.
var ErrContended = errors.New("other writers kept changing the same rows")

// worker is the state of a running queue. Idle queues have none, so ten thousand boards stay cheap.
type worker struct {
	target *Target
	// pending is a window of pendingBuffer.
	pending, pendingBuffer []pendingOp
	tx                     Tx
	groups                 []opGroup
	groupIndexByName       map[string]int
	// rowLimit shrinks from maxRows while whole rounds conflict, so that a large group cannot starve.
	rowLimit, maxRows int
	// failedRounds counts the consecutive rounds that finished no op.
	failedRounds int
}

type pendingOp struct {
	op Op
	// firstConflict is when the op first conflicted with another writer.
	firstConflict time.Time
	// deferCount counts the consecutive rounds in which its group called Tx.Defer.
	deferCount int
	groupIndex int
	// nextInGroup is the index in worker.pending of the group's next op, or 0.
	nextInGroup int
}

// opGroup is the ops of a round that have the same Op.GroupKey.
type opGroup struct {
	// firstOp and lastOp are indexes in worker.pending.
	firstOp, lastOp  int
	firstRow, endRow RowRef
	// batchIndex is the group's index in the store batch, or -1 if it was left out.
	batchIndex int
	// deferred is set if one of its ops called Tx.Defer.
	deferred bool
}

var workerPool = sync.Pool{New: func() any {
	return &worker{groupIndexByName: map[string]int{}, tx: Tx{rowsByID: map[rowID]RowRef{}}}
}}

func (w *worker) reset(target *Target) {
	w.target, w.maxRows, w.failedRounds = target, target.Store.Capabilities().BatchRows, 0
	w.rowLimit = w.maxRows
}

// runRound commits the ops at the head of w.pending and returns how many it finished. With an error, the
// count is of the ops that may have been written.
func (w *worker) runRound(ctx context.Context) (int, error) {
	version, opCount := w.bindBatch()
	if opCount == 0 {
		return 0, nil
	}
	w.groupOps(opCount)
	w.target.Counters.recordBatch(opCount)
	err := w.commitBatch(ctx, version, opCount)
	if err == nil {
		return w.finishOps(opCount, w.tx.commitReply.Applied), nil
	}
	if mismatch, ok := errors.AsType[*store.VersionError](err); ok {
		return 0, w.target.OnVersionMismatch(ctx, version, mismatch)
	}
	if errors.Is(err, store.ErrConflict) {
		return w.finishOps(opCount, nil), nil
	}
	if errors.Is(err, store.ErrOutcomeUnknown) {
		return opCount, err
	}
	return 0, err
}

// bindBatch binds ops of one shard version, up to the row limit, and leaves them at the head of w.pending.
func (w *worker) bindBatch() (version uint64, opCount int) {
	rowCount, visited := 0, 0
	for ; visited < len(w.pending) && rowCount < w.rowLimit; visited++ {
		opVersion, opRows, ok := w.pending[visited].op.Bind()
		if !ok {
			continue
		}
		if opCount > 0 && opVersion != version {
			break
		}
		version, rowCount = opVersion, rowCount+opRows
		w.pending[opCount] = w.pending[visited]
		opCount++
	}
	w.removePending(opCount, visited)
	return version, opCount
}

// groupOps builds w.groups from the first opCount pending ops.
func (w *worker) groupOps(opCount int) {
	w.groups = w.groups[:0]
	clear(w.groupIndexByName)
	for i := range opCount {
		pending := &w.pending[i]
		name := pending.op.GroupKey()
		groupIndex, ok := w.groupIndexByName[name]
		if ok {
			group := &w.groups[groupIndex]
			w.pending[group.lastOp].nextInGroup, group.lastOp = i, i
		} else {
			groupIndex = len(w.groups)
			w.groupIndexByName[name] = groupIndex
			w.groups = append(w.groups, opGroup{firstOp: i, lastOp: i})
		}
		pending.groupIndex, pending.nextInGroup = groupIndex, 0
	}
}

// removePending removes w.pending[start:end] by moving the ops before it, which are fewer than those after.
func (w *worker) removePending(start, end int) {
	if start < end {
		copy(w.pending[end-start:], w.pending[:start])
		clear(w.pending[:end-start])
		w.pending = w.pending[end-start:]
	}
}

func (w *worker) forEachOp(group *opGroup, method func(Op, *Tx)) {
	for i := group.firstOp; ; i = w.pending[i].nextInGroup {
		method(w.pending[i].op, &w.tx)
		if i == group.lastOp {
			return
		}
	}
}

func (w *worker) commitBatch(ctx context.Context, version uint64, opCount int) error {
	tx, target := &w.tx, w.target
	tx.reset(version)
	for i := range w.groups {
		group := &w.groups[i]
		tx.groupIndex, tx.linearSearchGroupRows, group.firstRow = i, tx.linearSearchGroupRows[:0], RowRef(len(tx.rows))
		w.forEachOp(group, Op.DeclareReads)
		group.endRow = RowRef(len(tx.rows))
	}
	// Only a commit detects a wrong speculative read, so an op that keeps deferring would never see the real rows.
	isRetry := func(pending pendingOp) bool { return pending.deferCount > 0 || !pending.firstConflict.IsZero() }
	tx.request.Speculative = !tx.speculationDisabled && !slices.ContainsFunc(w.pending[:opCount], isRetry)
	if err := target.Store.Read(ctx, target.Shard, &tx.request, &tx.readReply); err != nil {
		return err
	}
	for i := range w.groups {
		w.applyGroup(i)
	}
	if len(tx.batch.Groups) == 0 {
		tx.commitReply.Reset()
		return nil
	}
	tx.batch.HighPriority = target.HighPriority
	tx.batch.Shared = tx.appendSwaps(tx.batch.Shared, sharedGroup, 0, RowRef(len(tx.rows)))
	if err := target.Store.Commit(ctx, target.Shard, &tx.batch, &tx.commitReply); err != nil {
		return err
	}
	if target.MergeShardResults != nil && len(tx.batch.Queries) > 0 {
		tx.resultsMissing = target.MergeShardResults(ctx, version, tx.batch.Queries, tx.commitReply.Windows) != nil
	}
	return nil
}

// applyGroup applies a group's ops and adds their swaps to the batch, unless the batch is full or an op defers.
func (w *worker) applyGroup(groupIndex int) {
	tx, group := &w.tx, &w.groups[groupIndex]
	group.batchIndex, tx.deferred = -1, false
	if len(tx.arena) > maxBatchBytes {
		return
	}
	tx.inserts = tx.inserts[:0]
	w.forEachOp(group, Op.Apply)
	if tx.deferred {
		group.deferred = true
		return
	}
	w.forEachOp(group, Op.AddQueries)
	start := len(tx.swaps)
	tx.swaps = append(tx.appendSwaps(tx.swaps, groupIndex, group.firstRow, group.endRow), tx.inserts...)
	storeGroup := store.Group{Swaps: tx.swaps[start:]}
	if firstConflict := w.pending[group.firstOp].firstConflict; !firstConflict.IsZero() {
		storeGroup.WaitTime = max(time.Since(firstConflict), 1)
	}
	group.batchIndex, tx.batch.Groups = len(tx.batch.Groups), append(tx.batch.Groups, storeGroup)
}

// finishOps finishes those of the first opCount ops whose group applied, and keeps the rest for the next round.
func (w *worker) finishOps(opCount int, applied []bool) (finishedCount int) {
	retryCount, stalledCount := 0, 0
	for _, pending := range w.pending[:opCount] {
		switch group := &w.groups[pending.groupIndex]; {
		case group.deferred:
			if pending.deferCount++; pending.deferCount > 1 {
				stalledCount++
			}
		case group.batchIndex < 0: // the batch was full, so the op waits for the next round
		case applied != nil && applied[group.batchIndex]:
			pending.op.Finish(&w.tx)
			finishedCount++
			continue
		case !pending.firstConflict.IsZero() && time.Since(pending.firstConflict) > conflictTimeout:
			pending.op.Fail(ErrContended)
			continue
		default:
			pending.firstConflict, pending.deferCount = cmp.Or(pending.firstConflict, time.Now()), 0
			w.target.Counters.recordConflict()
		}
		w.pending[retryCount] = pending
		retryCount++
	}
	w.removePending(retryCount, opCount)
	if 2*stalledCount > opCount && len(w.pending) > retryCount {
		w.moveDeferredToBack()
	}
	w.adjustBackoff(finishedCount > 0)
	return finishedCount
}

// moveDeferredToBack moves the deferred groups to the end of w.pending, so that they cannot fill every batch.
func (w *worker) moveDeferredToBack() {
	ready := w.pending[:0]
	var deferred []pendingOp
	for _, pending := range w.pending {
		if i, ok := w.groupIndexByName[pending.op.GroupKey()]; ok && w.groups[i].deferred {
			deferred = append(deferred, pending)
		} else {
			ready = append(ready, pending)
		}
	}
	w.pending = append(ready, deferred...)
}

// adjustBackoff grows the row limit after a round with progress. After repeated rounds without, it shrinks
// the limit and sleeps.
func (w *worker) adjustBackoff(madeProgress bool) {
	if madeProgress {
		w.rowLimit, w.failedRounds = min(2*w.rowLimit, w.maxRows), 0
		return
	}
	// The first conflict may be only a wrong speculative read. Later ones mean that another process writes the same rows.
	if w.failedRounds++; w.failedRounds > 1 {
		if group := w.groups[0]; len(w.groups) == 1 && !group.deferred && int(group.endRow-group.firstRow) > maxLinearSearchRows {
			w.rowLimit = max(w.rowLimit/2, 1)
		}
		time.Sleep(rand.N(min(time.Duration(w.failedRounds)*50*time.Microsecond, maxBackoff)))
	}
}

func (w *worker) failOps(opCount int, err error) {
	w.target.Counters.recordFailures(opCount)
	for _, pending := range w.pending[:opCount] {
		pending.op.Fail(err)
	}
	w.removePending(0, opCount)
}

// failAll fails every pending op. The first unconfirmedCount may have been written, and the others were not.
func (w *worker) failAll(unconfirmedCount int, err error) {
	if unconfirmedCount > 0 {
		w.failOps(unconfirmedCount, err)
		err = fmt.Errorf("%w: an earlier write was not confirmed", store.ErrUnavailable)
	}
	w.failOps(len(w.pending), err)
}
