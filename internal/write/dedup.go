package write

import (
	"bytes"
	"context"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

var retryTokenRetention = &board.RetentionPolicy{Duration: board.RetryTokenRetention}

// dedupCheck is a submit's lookup of one idempotency key.
type dedupCheck struct {
	index       *schema.DedupIndex
	key         string
	retention   *board.RetentionPolicy
	contentHash uint64

	headRow commit.RowRef
	// recordRows is parallel to index.Tables.
	recordRows [2]commit.RowRef
}

// newDedupChecks returns the checks for the submission's id and retry token. An id that is retained for long
// enough makes the token redundant.
func (v *ValidatedSubmission) newDedupChecks(b *board.Compiled) (checks []dedupCheck) {
	if v.id == "" && v.retryToken == "" {
		return nil
	}
	contentHash := v.Hash()
	if v.id != "" {
		checks = append(checks, dedupCheck{index: schema.SubmitIDs, key: schema.DedupKey(v.Member, v.id), retention: &b.IDRetention, contentHash: contentHash})
	}
	if v.retryToken != "" && (v.id == "" || b.IDRetention.Duration < board.RetryTokenRetention) {
		checks = append(checks, dedupCheck{index: schema.RetryTokens, key: schema.DedupKey(v.Member, v.retryToken), retention: retryTokenRetention, contentHash: contentHash})
	}
	return checks
}

// HasIdempotencyKey reports whether the planned submit can be a duplicate.
func (op *SubmitOp) HasIdempotencyKey() bool { return len(op.dedupChecks) > 0 }

func (c *dedupCheck) declareReads(tx *commit.Tx) {
	tx.DeclareClock()
	c.headRow = tx.DeclareSharedRow(schema.MetaTable, c.index.MetaKey)
	for i := range c.recordRows {
		c.recordRows[i] = tx.DeclareRow(&c.index.Tables[i], c.key)
	}
}

// findOriginal returns the record of the earlier submit with the same key, if one is still retained.
func (c *dedupCheck) findOriginal(tx *commit.Tx) (record schema.DedupRecord, found bool, err error) {
	for _, row := range c.recordRows {
		if !tx.Exists(row) {
			continue
		}
		record = schema.DecodeDedupRecord(tx.Get(row))
		if !c.retention.Retains(record.AcceptedAt, tx.Now().UnixMicro()) {
			continue
		}
		if record.ContentHash != c.contentHash {
			return record, false, laureltype.ErrIDReused.FieldErrorf(c.index.Field, "this member has already used it for a different submit; use a new one for each submit")
		}
		return record, true, nil
	}
	return record, false, nil
}

func (c *dedupCheck) writeRecord(tx *commit.Tx, op *SubmitOp) {
	if !tx.Exists(c.headRow) {
		tx.Set(c.headRow, schema.NewDedupHead(0, tx.Now()))
	}
	record := schema.DedupRecord{AcceptedAt: tx.Now().UnixMicro(), SubmitTime: op.Time, ContentHash: c.contentHash}
	if first := op.firstOpenTarget(); len(first.before) > 0 {
		record.HasPrevious, record.PreviousUnits, record.PreviousDecimals = true, op.Board.Layout.Number(first.before, 0), op.Board.ScoreDecimals
		if op.includePreviousRank {
			record.PreviousSortKey = first.before[:first.Table.OrderLen]
		}
	}
	tx.Set(c.recordRows[schema.DedupHead(tx.Get(c.headRow)).ActiveIndex()], record.Append(tx.Buffer(schema.DedupRecordLen+len(record.PreviousSortKey))))
}

// detectDuplicate reports whether this round must not apply the submit, because it is a duplicate or has been deferred.
func (op *SubmitOp) detectDuplicate(tx *commit.Tx) (bool, error) {
	for i := range op.dedupChecks {
		if original, found, err := op.dedupChecks[i].findOriginal(tx); err != nil {
			return false, err
		} else if found {
			op.original = new(original)
			return true, op.switchToOriginalTargets(tx, original.SubmitTime)
		}
	}
	if op.hasOriginalTargets {
		// The record expired between two rounds, so this is a new submit after all.
		op.hasOriginalTargets = false
		tx.Defer()
		return true, op.resolveTargets(op.Time)
	}
	return false, nil
}

// switchToOriginalTargets makes the result of a duplicate describe the rankings that the original went to,
// if those differ from its own. That takes another round.
func (op *SubmitOp) switchToOriginalTargets(tx *commit.Tx, originalTime int64) error {
	if op.hasOriginalTargets || op.result == nil || op.firstOpenTarget() != nil && op.Board.ActivePeriodsAt(op.Time).Contains(originalTime) {
		return nil
	}
	op.hasOriginalTargets = true
	tx.Defer()
	err := op.resolveTargets(originalTime)
	if op.firstOpenTarget() == nil {
		for i := range op.targets {
			op.targets[i].closedByCalendar = false
		}
	}
	return err
}

// RotateDedupTables starts a background rotation of each index of the submit whose inactive table has fully expired.
func (op *SubmitOp) RotateDedupTables(tx *commit.Tx) {
	// The margin covers records whose time was read just after the head's, and that were committed just before it.
	const margin = time.Minute
	for i := range op.dedupChecks {
		check := &op.dedupChecks[i]
		head, now := schema.DedupHead(tx.Get(check.headRow)), tx.Now()
		if len(head) == 0 || check.retention.RetainsAny(head.ActiveSince(), now.Add(-margin).UnixMicro()) {
			continue
		}
		b, inactiveIndex := op.Board, 1-head.ActiveIndex()
		shard := b.Shards.Names[b.ShardOf(op.Member)]
		batch := &store.Batch{
			Version: b.Version,
			Shared:  []store.Swap{{Table: schema.MetaTable, Key: check.index.MetaKey, Old: bytes.Clone(head), New: schema.NewDedupHead(inactiveIndex, now)}},
			Drops:   []*store.Table{&check.index.Tables[inactiveIndex]},
		}
		op.service.deps.Tasks.StartCleanup("drop expired "+check.index.MetaKey+" in "+shard, func(ctx context.Context) error {
			if err := b.Shards.Store.Commit(ctx, shard, batch, new(store.Reply)); !apierror.IsVersionMismatch(err) {
				return system.IgnoreContention(err)
			}
			return nil
		})
	}
}
