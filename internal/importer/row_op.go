package importer

import (
	"errors"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

var errEarlierRowFailed = errors.New("an earlier row was not written")

// rowOp is a submit that also advances the progress of its queue. Its result is an error only if the import
// must stop; a bad row has an ApplyErr instead.
type rowOp struct {
	write.SubmitOp
	run  *importRun
	line int
	// previousRowNumber is that of the row before it in the same queue.
	rowNumber, previousRowNumber uint64
	queueIndex                   int

	// The state of the last round. alreadyProcessed means that an earlier run has dealt with the row.
	progressRow      commit.RowRef
	alreadyProcessed bool
}

// Group makes all rows of a queue one group, so that a commit applies a contiguous range of them together
// with the progress row.
func (op *rowOp) GroupKey() string { return "" }

func (op *rowOp) Bind() (version uint64, rowCount int, ok bool) {
	if !op.run.isDryRun() {
		if current := op.Board.Handle.Load(); current != op.Board && (current.Queues != op.Board.Queues || op.Plan(current) != nil) {
			op.Complete(newBoardReplacedError(current.Name))
			return 0, 0, false
		}
	}
	return op.Board.Version, op.EstimateRowCount(), true
}

func (op *rowOp) DeclareReads(tx *commit.Tx) {
	op.progressRow = tx.DeclareRow(schema.ImportsTable, op.run.progressKeys[op.queueIndex])
	op.SubmitOp.DeclareReads(tx)
}

func (op *rowOp) Apply(tx *commit.Tx) {
	lastProcessed := schema.DecodeImportProgress(tx.Get(op.progressRow))
	op.alreadyProcessed, op.ApplyErr = op.run.alreadyFinished || lastProcessed >= op.rowNumber, nil
	switch {
	case op.alreadyProcessed:
	case lastProcessed < op.previousRowNumber:
		op.ApplyErr = errEarlierRowFailed
	default:
		op.SubmitOp.Apply(tx)
		if !op.failedTemporarily() {
			tx.Set(op.progressRow, schema.AppendImportProgress(tx.Buffer(schema.MaxImportProgressLen), op.rowNumber))
		}
	}
}

// failedTemporarily reports whether the row failed for a reason that will pass, and is left for another run.
func (op *rowOp) failedTemporarily() bool {
	if op.ApplyErr == nil || errors.Is(op.ApplyErr, write.ErrDeferred) || errors.Is(op.ApplyErr, store.ErrNotArchived) {
		return false
	}
	return !apierror.HasCode(op.ApplyErr) || errors.Is(op.ApplyErr, laureltype.ErrUnavailable)
}

func (op *rowOp) Finish(tx *commit.Tx) {
	if !op.run.isDryRun() {
		op.RotateDedupTables(tx)
	}
	if op.failedTemporarily() {
		op.Complete(op.ApplyErr)
	} else {
		op.Complete(nil)
	}
}
