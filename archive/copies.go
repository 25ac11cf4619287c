package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store"
)

const rankingCondition = "board_id = ? AND period = ? AND scope = ?"

// A rankingCopy is a row of laurel_copies. Its counts include hidden and erased rows.
type rankingCopy struct {
	id, revision               int64
	boardID                    string
	tieLen, rowCount, tieCount int
}

// findCurrentCopy returns the current or standby copy of ranking id, or store.ErrNotArchived.
func (tx *transaction) findCurrentCopy(id store.RankingID) (rankingCopy, error) {
	r := rankingCopy{boardID: id.BoardID}
	found, err := tx.queryRow("SELECT id, revision, tie_len, total, ties FROM laurel_copies {index laurel_copies_by_id} WHERE "+rankingCondition+" AND state IN ('current', 'standby')",
		[]any{id.BoardID, id.Period, id.Scope}, &r.id, &r.revision, &r.tieLen, &r.rowCount, &r.tieCount)
	if err == nil && !found {
		err = store.ErrNotArchived
	}
	return r, err
}

// Revision implements store.Archive.
func (s *SQL) Revision(ctx context.Context, id store.RankingID) (uint64, error) {
	var r rankingCopy
	err := s.runRead(ctx, func(tx *transaction) (err error) {
		r, err = tx.findCurrentCopy(id)
		return err
	})
	return uint64(r.revision), err
}

// Put implements store.Archive. Like members, keys must be valid UTF-8 without NUL.
func (s *SQL) Put(ctx context.Context, ranking store.ArchivedRanking, pages iter.Seq2[[]store.ArchivedRow, error]) error {
	if ranking.Revision > math.MaxInt64 {
		return fmt.Errorf("revision %d must be less than 2^63", ranking.Revision)
	}
	switch storedRevision, err := s.Revision(ctx, ranking.RankingID); {
	case err == nil && storedRevision >= ranking.Revision:
		return nil
	case err != nil && !errors.Is(err, store.ErrNotArchived):
		return err
	}
	return s.withStagingCopy(ctx, ranking, func(writer *stagingWriter) error {
		if err := writer.addPages(ctx, ranking.Table, pages); err != nil {
			return err
		}
		if err := writer.finishRows(ctx); err != nil {
			return err
		}
		return s.runWrite(ctx, func(tx *transaction) error { return writer.publish(tx, ranking) }, copiesLock)
	})
}

// addPages validates the order and scores of the rows in pages, and stages them.
func (writer *stagingWriter) addPages(ctx context.Context, table store.Table, pages iter.Seq2[[]store.ArchivedRow, error]) error {
	var previous []byte
	for page, err := range pages {
		if err != nil {
			return err
		}
		for _, row := range page {
			if len(row.Value) < table.OrderLen {
				return fmt.Errorf("the value of %.60q is shorter than its table's OrderLen", row.Key)
			}
			sortKey := slices.Concat(row.Value[:table.OrderLen], row.Key)
			if bytes.Compare(sortKey, previous) <= 0 {
				return fmt.Errorf("the row of %.60q is out of order", row.Key)
			}
			score, err := laurel.ParseNumber(row.Score)
			if err != nil {
				return fmt.Errorf("the score of %.60q: %w", row.Key, err)
			}
			row.Score, row.Value = score.String(), bytes.Clone(row.Value)
			tied := previous != nil && bytes.HasPrefix(previous, sortKey[:table.TieLen])
			if err := writer.addRow(ctx, &row, sortKey, tied); err != nil {
				return err
			}
			previous = sortKey
		}
	}
	return nil
}

// publish makes the staged copy current, unless an equal or higher revision is already current.
func (writer *stagingWriter) publish(tx *transaction, ranking store.ArchivedRanking) error {
	if err := writer.updateHeartbeat(tx); err != nil {
		return err
	}
	old, err := tx.findCurrentCopy(ranking.RankingID)
	if err == nil {
		if uint64(old.revision) >= ranking.Revision {
			return nil
		}
		err = tx.exec("UPDATE laurel_copies SET state = 'dead' WHERE id = ?", old.id)
	}
	if err != nil && !errors.Is(err, store.ErrNotArchived) {
		return err
	}
	if err := tx.exec("DELETE FROM laurel_erasures WHERE copy_id = ?", writer.copyID); err != nil {
		return err
	}
	return tx.setPublishedState(namedCopy{writer.copyID, ranking.Board, ranking.Period, ranking.Scope})
}

// A namedCopy is a copy with the key under which laurel_history shows it.
type namedCopy struct {
	id                   int64
	board, period, scope string
}

// setPublishedState makes c current or, if another current copy has the same key, standby.
func (tx *transaction) setPublishedState(c namedCopy) error {
	isTaken, err := tx.queryRow("SELECT id FROM laurel_copies {index laurel_copies_by_name} WHERE board = ? AND period = ? AND scope = ? AND state = 'current'",
		[]any{c.board, c.period, c.scope}, new(int64))
	if err != nil {
		return err
	}
	state := "current"
	if isTaken {
		state = "standby"
	}
	return tx.exec("UPDATE laurel_copies SET state = ? WHERE id = ?", state, c.id)
}

// promoteStandbyCopies makes the standby copies current whose key no longer has a current copy.
func (tx *transaction) promoteStandbyCopies() error {
	copies, err := queryRows(tx, func(c *namedCopy) []any { return []any{&c.id, &c.board, &c.period, &c.scope} },
		`SELECT id, board, period, scope FROM laurel_copies s WHERE state = 'standby' AND NOT EXISTS (
			SELECT 1 FROM laurel_copies c {index laurel_copies_by_name}
			WHERE c.board = s.board AND c.period = s.period AND c.scope = s.scope AND c.state = 'current')`)
	for i := 0; i < len(copies) && err == nil; i++ {
		err = tx.setPublishedState(copies[i])
	}
	return err
}

// Delete implements store.Archive. A concurrent Put of the ranking fails.
func (s *SQL) Delete(ctx context.Context, id store.RankingID) error {
	return s.deleteCopies(ctx, func(tx *transaction) error {
		return tx.exec("UPDATE laurel_copies SET state = 'dead' WHERE "+rankingCondition, id.BoardID, id.Period, id.Scope)
	})
}

// DeleteBoard implements store.Archive. Flushed standings are keyed by board name, not boardID; see DeleteStandings.
func (s *SQL) DeleteBoard(ctx context.Context, boardID string) error {
	return s.deleteCopies(ctx, func(tx *transaction) error {
		if err := tx.exec("DELETE FROM laurel_hidden WHERE board_id = ?", boardID); err != nil {
			return err
		}
		return tx.exec("UPDATE laurel_copies SET state = 'dead' WHERE board_id = ?", boardID)
	})
}

// deleteCopies runs markDead and promotes standby copies in one transaction, and then purges the dead copies.
func (s *SQL) deleteCopies(ctx context.Context, markDead func(*transaction) error) error {
	err := s.runWrite(ctx, func(tx *transaction) error {
		if err := markDead(tx); err != nil {
			return err
		}
		return tx.promoteStandbyCopies()
	}, copiesLock)
	if err != nil {
		return err
	}
	return s.purgeDeadCopies(ctx)
}

// purgeDeadCopies deletes dead copies, and staging copies that have not been written to for an hour according to
// the database's clock.
func (s *SQL) purgeDeadCopies(ctx context.Context) error {
	var deadCopies []rankingCopy
	err := s.runWrite(ctx, func(tx *transaction) error {
		err := tx.exec("UPDATE laurel_copies SET state = 'dead' WHERE state = 'staging' AND touched < {now} - 3600")
		if err == nil {
			deadCopies, err = queryRows(tx, func(r *rankingCopy) []any { return []any{&r.id, &r.rowCount} },
				"SELECT id, total FROM laurel_copies WHERE state = 'dead'")
		}
		return err
	}, copiesLock)
	for i := 0; i < len(deadCopies) && err == nil; i++ {
		err = s.purgeCopy(ctx, deadCopies[i])
	}
	return err
}

// purgeCopy deletes a dead copy in batches, last rows first, so that its total column is always the number of
// remaining rows.
func (s *SQL) purgeCopy(ctx context.Context, r rankingCopy) error {
	for {
		r.rowCount = max(r.rowCount-maxBatchRows, 0)
		err := s.runWrite(ctx, func(tx *transaction) error {
			err := tx.exec("DELETE FROM laurel_rows WHERE copy_id = ? AND position BETWEEN ? AND ?", r.id, r.rowCount, r.rowCount+maxBatchRows-1)
			if err != nil {
				return err
			}
			if r.rowCount > 0 {
				return tx.exec("UPDATE laurel_copies SET total = ? WHERE id = ?", r.rowCount, r.id)
			}
			if err := tx.exec("DELETE FROM laurel_erasures WHERE copy_id = ?", r.id); err != nil {
				return err
			}
			return tx.exec("DELETE FROM laurel_copies WHERE id = ?", r.id)
		}, copiesLock)
		if err != nil || r.rowCount == 0 {
			return err
		}
	}
}

const rowsPerPage = 2000

// Rows implements store.Archive. It yields an error if the copy is replaced or deleted during the iteration.
func (s *SQL) Rows(ctx context.Context, id store.RankingID) iter.Seq2[[]store.StoredRow, error] {
	return func(yield func([]store.StoredRow, error) bool) {
		var initialCopy rankingCopy
		for first := 0; first == 0 || first < initialCopy.rowCount; first += rowsPerPage {
			var page []store.StoredRow
			err := s.runRead(ctx, func(tx *transaction) error {
				currentCopy, err := tx.findCurrentCopy(id)
				switch {
				case first == 0 && err == nil:
					initialCopy = currentCopy
				case first > 0 && (errors.Is(err, store.ErrNotArchived) || err == nil && currentCopy.id != initialCopy.id):
					return errors.New("the ranking's copy was replaced or deleted while it was being read")
				case err != nil:
					return err
				}
				page, err = queryRows(tx, func(r *store.StoredRow) []any { return []any{&r.Key, &r.Value, &r.Hidden} },
					`SELECT member, stored_value, EXISTS (SELECT 1 FROM laurel_hidden h WHERE h.board_id = ? AND h.member = r.member)
					FROM laurel_rows r WHERE copy_id = ? AND position BETWEEN ? AND ? AND stored_value IS NOT NULL ORDER BY position`,
					id.BoardID, initialCopy.id, first, first+rowsPerPage-1)
				return err
			})
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) > 0 && !yield(page, nil) {
				return
			}
		}
	}
}
