package archive

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	// chainDeleted is the state of a deleted chain whose segments have not all been purged yet.
	chainDeleted store.ChainState = "deleted"

	maxSegmentBytes = 1 << 20
	// segmentBatchSize is the number of segments that one statement reads or deletes.
	segmentBatchSize = 32
)

// A chainRow is a row of laurel_chains. Its segments are numbered from 1.
type chainRow struct {
	store.Chain
	segmentCount, logSeq, logMark, shardVersion, startedMicros, savedMicros int64
}

func (tx *transaction) queryChains(condition string, args ...any) ([]chainRow, error) {
	return queryRows(tx, func(r *chainRow) []any {
		return []any{&r.ID, &r.Shard, &r.State, &r.Step, &r.segmentCount, &r.logSeq, &r.logMark, &r.shardVersion, &r.SnapshotBytes, &r.LogBytes, &r.startedMicros, &r.savedMicros}
	}, `SELECT id, shard, state, step, segments, log_seq, log_mark, shard_version, snapshot_bytes, log_bytes, started, saved
		FROM laurel_chains WHERE `+condition+` ORDER BY started, id`, args...)
}

// findChain returns the chain with id, or the zero chainRow if it does not exist.
func (tx *transaction) findChain(id string) (chainRow, error) {
	rows, err := tx.queryChains("id = ?", id)
	if len(rows) == 0 {
		return chainRow{}, err
	}
	return rows[0], nil
}

// Chains implements store.Backups.
func (s *SQL) Chains(ctx context.Context, shard string) (chains []store.Chain, err error) {
	condition, args := "state <> ?", []any{string(chainDeleted)}
	if shard != "" {
		condition, args = condition+" AND shard = ?", append(args, shard)
	}
	err = s.runRead(ctx, func(tx *transaction) error {
		rows, err := tx.queryChains(condition, args...)
		for _, r := range rows {
			r.Position, r.Version = store.Position{Seq: uint64(r.logSeq), Mark: uint64(r.logMark)}, uint64(r.shardVersion)
			r.Started, r.Saved = time.UnixMicro(r.startedMicros).UTC(), time.UnixMicro(r.savedMicros).UTC()
			chains = append(chains, r.Chain)
		}
		return err
	})
	return chains, err
}

// SaveChain implements store.Backups. An attempt to make a replaced chain current again also returns
// store.ErrConflict, which tells its writer that another writer has taken over.
func (s *SQL) SaveChain(ctx context.Context, chain store.Chain, segments [][]byte) error {
	for _, data := range segments {
		if len(data) > maxSegmentBytes {
			return fmt.Errorf("segment size of %d bytes exceeds the limit of %d", len(data), maxSegmentBytes)
		}
	}
	return s.runWriteWithTimeout(ctx, queryTimeout+time.Duration(len(segments))*time.Second, func(tx *transaction) error {
		old, err := tx.findChain(chain.ID)
		if err != nil {
			return err
		}
		if old.Step != chain.Step-1 || old.State == chainDeleted || old.State == store.ChainReplaced && chain.State == store.ChainCurrent {
			return store.ErrConflict
		}
		if old.State != chain.State {
			if err := tx.prepareStateChange(chain); err != nil {
				return err
			}
		}
		matched, err := tx.execCounting(`UPDATE laurel_chains SET state = ?, step = ?, segments = ?, log_seq = ?, log_mark = ?, shard_version = ?,
			snapshot_bytes = ?, log_bytes = ?, started = ?, saved = ? WHERE id = ? AND step = ? AND state = ?`,
			string(chain.State), chain.Step, old.segmentCount+int64(len(segments)), int64(chain.Position.Seq), int64(chain.Position.Mark), int64(chain.Version),
			chain.SnapshotBytes, chain.LogBytes, chain.Started.UnixMicro(), chain.Saved.UnixMicro(), chain.ID, old.Step, string(old.State))
		if err == nil && matched == 0 {
			return store.ErrConflict
		}
		for i := 0; i < len(segments) && err == nil; i++ {
			err = tx.exec("INSERT INTO laurel_segments (chain_id, number, data) VALUES (?, ?, ?)", chain.ID, old.segmentCount+int64(i)+1, segments[i])
		}
		return err
	})
}

// prepareStateChange acquires chainsLock, marks the shard's current chain as replaced if chain becomes current,
// and inserts a placeholder row if chain is new. Saves that keep the state need no lock.
func (tx *transaction) prepareStateChange(chain store.Chain) error {
	if err := tx.acquireLock(chainsLock); err != nil {
		return err
	}
	if chain.State == store.ChainCurrent {
		err := tx.exec("UPDATE laurel_chains SET state = ? WHERE shard = ? AND state = ?", string(store.ChainReplaced), chain.Shard, string(store.ChainCurrent))
		if err != nil {
			return err
		}
	}
	if chain.Step > 1 {
		return nil
	}
	return tx.exec(`INSERT INTO laurel_chains (id, shard, state, step, segments, log_seq, log_mark, shard_version, snapshot_bytes, log_bytes, started, saved)
		VALUES (?, ?, '', 0, 0, 0, 0, 0, 0, 0, 0, 0) {unless_present id}`, chain.ID, chain.Shard)
}

// Segments implements store.Backups.
func (s *SQL) Segments(ctx context.Context, chainID string) iter.Seq2[store.Segment, error] {
	return func(yield func(store.Segment, error) bool) {
		for last := int64(-1); last != 0; {
			var page []store.Segment
			err := s.runRead(ctx, func(tx *transaction) error {
				chain, err := tx.findChain(chainID)
				if err != nil {
					return err
				}
				if chain.ID == "" || chain.State == chainDeleted {
					return fmt.Errorf("backup %s does not exist, or was deleted while it was being read", chainID)
				}
				if last < 0 {
					last = chain.segmentCount
				}
				page, err = queryRows(tx, func(s *store.Segment) []any { return []any{&s.Number, &s.Data} },
					"SELECT number, data FROM laurel_segments WHERE chain_id = ? AND number > ? AND number <= ? ORDER BY number DESC",
					chainID, last-segmentBatchSize, last)
				if err == nil && int64(len(page)) != min(last, segmentBatchSize) {
					return fmt.Errorf("backup %s is missing some of its first %d segments", chainID, last)
				}
				return err
			})
			if err != nil {
				yield(store.Segment{}, err)
				return
			}
			for _, segment := range page {
				if !yield(segment, nil) {
					return
				}
			}
			last -= int64(len(page))
		}
	}
}

// RewriteSegment implements store.Backups.
func (s *SQL) RewriteSegment(ctx context.Context, chainID string, segment store.Segment) error {
	return s.runScrubbedWrite(ctx, []string{"laurel_segments"}, func(tx *transaction) error {
		return tx.exec("UPDATE laurel_segments SET data = ? WHERE chain_id = ? AND number = ?", segment.Data, chainID, segment.Number)
	})
}

// DeleteChain implements store.Backups. It also completes interrupted deletions.
func (s *SQL) DeleteChain(ctx context.Context, chainID string) error {
	var deleted []chainRow
	err := s.runWrite(ctx, func(tx *transaction) (err error) {
		if err = tx.exec("UPDATE laurel_chains SET state = ? WHERE id = ?", string(chainDeleted), chainID); err == nil {
			deleted, err = tx.queryChains("state = ?", string(chainDeleted))
		}
		return err
	}, chainsLock)
	for i := 0; i < len(deleted) && err == nil; i++ {
		err = s.purgeChain(ctx, deleted[i])
	}
	return err
}

// purgeChain deletes the segments of a deleted chain in batches, last first, and then its row.
func (s *SQL) purgeChain(ctx context.Context, chain chainRow) error {
	for last := chain.segmentCount; ; last -= segmentBatchSize {
		err := s.runScrubbedWrite(ctx, []string{"laurel_segments"}, func(tx *transaction) error {
			err := tx.exec("DELETE FROM laurel_segments WHERE chain_id = ? AND number > ? AND number <= ?", chain.ID, last-segmentBatchSize, last)
			if err != nil || last > segmentBatchSize {
				return err
			}
			return tx.exec("DELETE FROM laurel_chains WHERE id = ?", chain.ID)
		}, chainsLock)
		if err != nil || last <= segmentBatchSize {
			return err
		}
	}
}
