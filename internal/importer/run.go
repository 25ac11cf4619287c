package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
)

const (
	// queuesPerShard lets one queue prepare its batch while another commits.
	queuesPerShard = 2
	// rowsPerBatch is how many rows are queued at a time. One batch is read while the previous one is written.
	rowsPerBatch = 4096 * queuesPerShard
)

// importRun is one pass that writes an import's rows, to the store or to a dryRunStore.
type importRun struct {
	*Service
	request *laureltype.Import
	report  *laureltype.ImportReport
	planner rowPlanner

	// board has no handle in a dry run.
	board     *board.Compiled
	runNumber uint64
	// alreadyFinished means that the run has completed before, so that all rows are skipped.
	alreadyFinished bool

	queues []commit.Queue
	// progressKeys and lastQueuedRows are parallel to queues. Rows count from 1.
	progressKeys   []string
	lastQueuedRows []uint64
	firstBadRow    *laureltype.Error
}

// rowBatch is rows that are queued together.
type rowBatch struct {
	ops   []rowOp
	group commit.WriteGroup
	now   int64
	// inFlight is set from when the rows are queued until their outcomes have been counted.
	inFlight bool
}

func (s *Service) newRun(request *laureltype.Import, report *laureltype.ImportReport) *importRun {
	return &importRun{Service: s, request: request, report: report, planner: rowPlanner{writes: s.deps.Writes}}
}

func (s *Service) writeRows(ctx context.Context, handle *board.Handle, request *laureltype.Import, report *laureltype.ImportReport) error {
	run := s.newRun(request, report)
	if err := handle.Run(ctx, func(b *board.Compiled) error { return run.start(ctx, b, b.Queues.Targets, false) }); err != nil {
		return err
	}
	err := run.writeAll(ctx)
	if err == nil {
		err = handle.Run(ctx, func(b *board.Compiled) error { return run.markFinished(ctx, b) })
	}
	if err != nil {
		return convertWriteError(err)
	}
	if run.firstBadRow != nil && !request.SkipBad {
		run.firstBadRow.Detail += "; this was detected only while writing, so the valid rows have been imported"
		return run.firstBadRow
	}
	return nil
}

// convertWriteError reports that some rows may have been written, which ErrUnavailable would deny.
func convertWriteError(err error) error {
	if coded, ok := errors.AsType[*laureltype.Error](err); ok && !errors.Is(coded, laureltype.ErrUnavailable) && !errors.Is(coded, laureltype.ErrOutcomeUnknown) {
		return coded
	}
	return laureltype.ErrOutcomeUnknown.Wrap(fmt.Errorf("the import was interrupted; run it again to finish it: %w", err))
}

func newBoardReplacedError(name string) error {
	return laureltype.ErrSpecConflict.Errorf("board %q was changed or recreated during the import; run it again", name)
}

// start resumes the last run of the import, or registers a new one. With inOrder, a new run has one queue per shard.
func (r *importRun) start(ctx context.Context, b *board.Compiled, targets []commit.Target, inOrder bool) error {
	shardCount := uint64(len(targets))
	r.board, r.queues = b, board.NewShardQueues(targets, queuesPerShard)
	var stored schema.ImportRuns
	err := r.updateRuns(ctx, b, func(runs *schema.ImportRuns) {
		// An interrupted run is finished first, even with Again, or its rows would count once more.
		if runs.LastStarted == 0 || r.request.Again && (runs.LastFinished == runs.LastStarted || runs.ShardCount != shardCount) {
			runs.LastStarted++
			runs.ShardCount, runs.QueuesPerShard = shardCount, queuesPerShard
			// A league assigns groups in the order of the rows, which only a single queue preserves.
			if inOrder || b.Spec.League != nil {
				runs.QueuesPerShard = 1
			}
		}
		stored = *runs
	})
	if err != nil {
		return err
	}
	r.runNumber, r.alreadyFinished = stored.LastStarted, stored.LastFinished == stored.LastStarted
	if !r.alreadyFinished && stored.ShardCount != shardCount {
		return laureltype.ErrSpecConflict.Errorf("an import of these rows was interrupted before board %q got another number of shards, so it cannot be finished; "+
			"pass again to import them all, which counts some twice", b.Name)
	}
	r.queues = r.queues[:stored.QueuesPerShard*shardCount]
	r.progressKeys, r.lastQueuedRows = make([]string, len(r.queues)), make([]uint64, len(r.queues))
	for i := range r.queues {
		r.progressKeys[i] = schema.ImportProgressKey(r.request.Fingerprint, r.runNumber, i)
	}
	return nil
}

func (r *importRun) markFinished(ctx context.Context, current *board.Compiled) error {
	if current.Queues != r.board.Queues {
		return newBoardReplacedError(current.Name)
	}
	return r.updateRuns(ctx, current, func(runs *schema.ImportRuns) { runs.LastFinished = max(runs.LastFinished, r.runNumber) })
}

// updateRuns applies update to the import's schema.ImportRuns, and records its subject.
func (r *importRun) updateRuns(ctx context.Context, b *board.Compiled, update func(*schema.ImportRuns)) error {
	fingerprint, subject := r.request.Fingerprint, r.request.Subject
	return r.queues[0].Run(ctx, r.deps.Limiter, b.NewMutation(fingerprint, 1, func(tx *commit.Tx) func() error {
		runsRow, subjectRow := tx.DeclareRow(schema.ImportsTable, fingerprint), tx.DeclareRow(schema.ImportsTable, schema.ImportSubjectKey(subject))
		return func() error {
			if subject != "" {
				tx.Set(subjectRow, schema.PresenceRow)
			}
			runs := schema.DecodeImportRuns(tx.Get(runsRow))
			update(&runs)
			tx.Set(runsRow, runs.Encode())
			return nil
		}
	}))
}

// writeAll reads and writes all rows, with two batches that alternate.
func (r *importRun) writeAll(ctx context.Context) (err error) {
	filling, writing := new(rowBatch), new(rowBatch)
	var barrier write.PeriodBarrier
	for row, readErr := range r.request.Rows {
		if readErr != nil {
			err = convertReadError(readErr)
			break
		}
		if start, hasLeague := write.FindLeaguePeriodStart(r.board, row.Time, row.Period); hasLeague && barrier.Advance(start) {
			if err = cmp.Or(r.enqueueBatch(ctx, filling), r.waitForBatch(ctx, writing), r.waitForBatch(ctx, filling)); err != nil {
				break
			}
		}
		r.addRow(filling, row)
		if len(filling.ops) == rowsPerBatch {
			if err = cmp.Or(r.enqueueBatch(ctx, filling), r.waitForBatch(ctx, writing)); err != nil {
				break
			}
			filling, writing = writing, filling
		}
	}
	if err == nil {
		err = r.enqueueBatch(ctx, filling)
	}
	return cmp.Or(err, r.waitForBatch(ctx, writing), r.waitForBatch(ctx, filling))
}

func (r *importRun) isDryRun() bool { return r.board.Handle == nil }

func (r *importRun) addRow(batch *rowBatch, row *laureltype.ImportRow) {
	if batch.ops == nil {
		batch.ops = make([]rowOp, 0, rowsPerBatch)
	}
	if len(batch.ops) == 0 {
		batch.now = r.deps.Clock.NowMicros()
	}
	r.report.Rows++
	batch.ops = append(batch.ops, rowOp{run: r, line: row.Line, rowNumber: uint64(r.report.Rows)})
	op := &batch.ops[len(batch.ops)-1]
	op.WriteGroup = &batch.group
	timestamp := batch.now + int64(op.rowNumber)
	if !r.isDryRun() {
		timestamp = r.deps.Clock.ReserveTimestamps(batch.now, 1)
	}
	op.ApplyErr = r.planner.planRow(&op.SubmitOp, r.board, row, batch.now, timestamp)
}

func (r *importRun) enqueueBatch(ctx context.Context, batch *rowBatch) error {
	if err := ctx.Err(); err != nil || len(batch.ops) == 0 {
		return err
	}
	if err := batch.group.Start(r.deps.Limiter, len(batch.ops), int64(len(batch.ops))*commit.OpBytes); err != nil {
		return err
	}
	batch.inFlight = true
	for i := range batch.ops {
		op := &batch.ops[i]
		if op.ApplyErr != nil {
			op.Complete(nil) // an invalid row stays in the batch, so that bad rows are listed in order
			continue
		}
		op.queueIndex = rank.ShardIndex(op.Member, len(r.queues))
		op.previousRowNumber, r.lastQueuedRows[op.queueIndex] = r.lastQueuedRows[op.queueIndex], op.rowNumber
		r.queues[op.queueIndex].Add(op)
	}
	return nil
}

// waitForBatch waits for a batch that is in flight, adds its outcomes to the report and empties it.
func (r *importRun) waitForBatch(ctx context.Context, batch *rowBatch) (firstErr error) {
	if !batch.inFlight {
		return nil
	}
	batch.inFlight = false
	if !batch.group.Wait(ctx) {
		return ctx.Err()
	}
	for i := range batch.ops {
		switch op := &batch.ops[i]; {
		case op.Err() != nil:
			firstErr = cmp.Or(firstErr, op.Err())
		case op.alreadyProcessed:
			r.report.Earlier++
		case op.ApplyErr != nil:
			r.firstBadRow = cmp.Or(r.firstBadRow, recordBadRow(r.request, r.report, op.line, op.ApplyErr))
		case op.Status == laureltype.Applied:
			r.report.Applied++
		case op.Status == laureltype.Duplicate:
			r.report.Duplicate++
		default:
			r.report.Unchanged++
		}
	}
	batch.ops = batch.ops[:0]
	return firstErr
}
