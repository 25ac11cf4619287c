package archive

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store"
)

// Flush implements laurel.Sink. It replaces the ranking's rows in laurel_standings in one transaction, which
// starts after pages is exhausted. Of two concurrent flushes, the last to commit wins.
func (s *SQL) Flush(ctx context.Context, ranking laurel.Flushed, pages iter.Seq2[[]laurel.Entry, error]) error {
	return s.withStagingCopy(ctx, store.ArchivedRanking{Board: ranking.Board}, func(writer *stagingWriter) error {
		if err := writer.addEntries(ctx, pages); err != nil {
			return err
		}
		if err := writer.finishRows(ctx); err != nil {
			return err
		}
		const where = " FROM laurel_standings WHERE board = ? AND period = ? AND scope = ?"
		key := []any{ranking.Board, ranking.Period.ID, ranking.Scope}
		var oldRowCount int64
		err := s.runRead(ctx, func(tx *transaction) error {
			_, err := tx.queryRow("SELECT COALESCE(MAX(position), 0)"+where, key, &oldRowCount)
			return err
		})
		if err != nil {
			return err
		}
		return s.runWriteWithTimeout(ctx, timeoutForRows(oldRowCount+writer.rowCount), func(tx *transaction) error {
			if err := tx.exec("DELETE"+where, key...); err != nil {
				return err
			}
			err := tx.exec(`INSERT INTO laurel_standings
				(board, period, scope, flushed_at, position, place, member, score, score_text, time, column_values, data)
				SELECT ?, ?, ?, ?, position + 1, place, member, CAST(score_text AS {number}), score_text, time, column_values, data
				FROM laurel_rows WHERE copy_id = ? AND score_text IS NOT NULL`, append(key, tx.encodeTime(ranking.Time), writer.copyID)...)
			if err != nil {
				return err
			}
			// If the copy is still staging, none of its rows was purged before the INSERT above.
			return writer.updateHeartbeat(tx)
		}, standingsLock)
	})
}

// DeleteStandings implements store.Archive. If flushedBefore is zero, a concurrent Flush of the board fails.
func (s *SQL) DeleteStandings(ctx context.Context, boardName string, flushedBefore time.Time) error {
	where, args := " FROM laurel_standings WHERE board = ?", []any{boardName}
	if flushedBefore.IsZero() {
		err := s.deleteCopies(ctx, func(tx *transaction) error {
			return tx.exec("UPDATE laurel_copies SET state = 'dead' WHERE board_id = '' AND board = ?", boardName)
		})
		if err != nil {
			return err
		}
	} else {
		where, args = where+" AND flushed_at < ?", append(args, s.db.encodeTime(flushedBefore))
	}
	var rowCount int64
	err := s.runRead(ctx, func(tx *transaction) error {
		_, err := tx.queryRow("SELECT COUNT(*)"+where, args, &rowCount)
		return err
	})
	if err != nil {
		return err
	}
	return s.runWriteWithTimeout(ctx, timeoutForRows(rowCount), func(tx *transaction) error { return tx.exec("DELETE"+where, args...) }, standingsLock)
}

func (writer *stagingWriter) addEntries(ctx context.Context, pages iter.Seq2[[]laurel.Entry, error]) error {
	// A member whose rank drops while a live ranking is paginated appears twice.
	seen := map[string]struct{}{}
	for page, err := range pages {
		if err != nil {
			return err
		}
		for i := range page {
			e := &page[i]
			if _, duplicate := seen[e.Member]; duplicate {
				continue
			}
			seen[e.Member] = struct{}{}
			if e.Score.IsZero() {
				return fmt.Errorf("the entry of %.60q has no score", e.Member)
			}
			row := store.ArchivedRow{Row: store.Row{Key: []byte(e.Member)}, Rank: e.Rank, Score: e.Score.String(), Time: e.Time, Data: e.Data}
			if len(e.Values) > 0 {
				if row.Values, err = e.Values.MarshalJSON(); err != nil {
					return err
				}
			}
			if err := writer.addRow(ctx, &row, nil, false); err != nil {
				return err
			}
		}
	}
	return nil
}
