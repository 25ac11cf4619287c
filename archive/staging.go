package archive

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/laurel/laurel/store"
)

// One transaction writes or deletes approximately this much, so that other writers are not starved.
const (
	maxBatchRows  = 8000
	maxBatchBytes = 8 << 20
)

var rowColumns = []string{
	"copy_id", "position", "tie_start", "ties_before", "place",
	"member", "sort_key", "stored_value", "score_text", "time", "column_values", "data",
}

// memberColumnIndex is the index in rowColumns of the first column that Erase sets to NULL.
const memberColumnIndex = 5

var errStagingCopyDeleted = errors.New("the ranking was deleted, or its staging copy expired, while it was being written")

// A stagingWriter writes a copy in the state 'staging', which readers ignore.
type stagingWriter struct {
	archive *SQL
	copyID  int64
	// rowCount and tieCount are the numbers of rows and tie groups added so far. tieStart is the position at which
	// the last tie group starts.
	rowCount, tieCount, tieStart int64
	batch                        [][]any
	batchBytes                   int
}

// withStagingCopy creates a staging copy and calls fill with its writer. It then deletes the copy, unless fill has
// published it.
func (s *SQL) withStagingCopy(ctx context.Context, ranking store.ArchivedRanking, fill func(*stagingWriter) error) error {
	writer := &stagingWriter{archive: s, copyID: rand.Int64()}
	err := s.runWrite(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT INTO laurel_copies
			(id, state, touched, board_id, board, period, scope, period_start, period_end, revision, tie_len, is_dense, total, ties)
			VALUES (?, 'staging', {now}, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)`,
			writer.copyID, ranking.BoardID, ranking.Board, ranking.Period, ranking.Scope, tx.encodeTime(ranking.Start), tx.encodeTime(ranking.End),
			int64(ranking.Revision), ranking.Table.TieLen, ranking.Table.Distinct)
	}, copiesLock)
	if err != nil {
		return err
	}
	err = fill(writer)

	markDead := func(tx *transaction) error {
		return tx.exec("UPDATE laurel_copies SET state = 'dead' WHERE id = ? AND state = 'staging'", writer.copyID)
	}
	// If this cleanup fails, a later purgeDeadCopies completes it.
	if ctx.Err() == nil {
		_ = s.deleteCopies(ctx, markDead)
	} else {
		_ = s.runWriteWithTimeout(context.WithoutCancel(ctx), time.Second, markDead, copiesLock)
	}
	return err
}

// addRow appends row to the batch, and retains row.Value and sortKey. tied means that row is tied with the
// previous row.
func (writer *stagingWriter) addRow(ctx context.Context, row *store.ArchivedRow, sortKey []byte, tied bool) error {
	member := string(row.Key)
	if !isStorableMember(member) {
		return fmt.Errorf("member %.60q is not 1-%d bytes of text", member, store.MaxKey)
	}
	if !tied {
		writer.tieStart = writer.rowCount
		writer.tieCount++
	}
	writer.batch = append(writer.batch, []any{
		writer.copyID, writer.rowCount, writer.tieStart, writer.tieCount - 1, int64(row.Rank),
		member, sortKey, row.Value, row.Score, writer.archive.db.encodeTime(row.Time), textOrNull(row.Values), textOrNull(row.Data),
	})
	writer.rowCount++
	writer.batchBytes += len(member) + len(sortKey) + len(row.Value) + len(row.Values) + len(row.Data)
	if len(writer.batch) < writer.batchRowLimit() && writer.batchBytes < maxBatchBytes {
		return nil
	}
	return writer.flushBatch(ctx)
}

// batchRowLimit returns the maximum number of rows in a batch. In SQLite it grows with the copy: a commit writes
// every modified page of the member index, which is nearly one page per row unless the batch is large relative to
// the index.
func (writer *stagingWriter) batchRowLimit() int {
	if writer.archive.db.filePath == "" {
		return maxBatchRows
	}
	return min(max(int(writer.rowCount/8), maxBatchRows), 8*maxBatchRows)
}

// isStorableMember reports whether every supported database can store key as a member.
func isStorableMember(key string) bool {
	return key != "" && len(key) <= store.MaxKey && utf8.ValidString(key) && !strings.Contains(key, "\x00")
}

func textOrNull(text []byte) any {
	if len(text) == 0 {
		return nil
	}
	return string(text)
}

// flushBatch writes the rows that were added since its last call.
func (writer *stagingWriter) flushBatch(ctx context.Context) error {
	batch := writer.batch
	if writer.batch, writer.batchBytes = writer.batch[:0], 0; len(batch) == 0 {
		return nil
	}
	return writer.archive.runWrite(ctx, func(tx *transaction) error {
		if err := writer.updateHeartbeat(tx); err != nil {
			return err
		}
		erased, err := queryRows(tx, singleColumn[string], "SELECT digest FROM laurel_erasures WHERE copy_id = ?", writer.copyID)
		if err != nil {
			return err
		}
		slices.Sort(erased)
		for i := 0; len(erased) > 0 && i < len(batch); i++ {
			if _, found := slices.BinarySearch(erased, hashMember(batch[i][memberColumnIndex].(string))); found {
				clear(batch[i][memberColumnIndex:])
			}
		}
		return tx.insertRows(tx, batch)
	}, copiesLock)
}

// updateHeartbeat records the time and the counts in laurel_copies. It returns errStagingCopyDeleted unless the
// copy is still staging, and its row lock preserves that state until the transaction ends.
func (writer *stagingWriter) updateHeartbeat(tx *transaction) error {
	matched, err := tx.execCounting("UPDATE laurel_copies SET touched = {now}, total = ?, ties = ? WHERE id = ? AND state = 'staging'",
		writer.rowCount, writer.tieCount, writer.copyID)
	if err == nil && matched == 0 {
		return errStagingCopyDeleted
	}
	return err
}

// finishRows writes the last batch and verifies the stored row count.
func (writer *stagingWriter) finishRows(ctx context.Context) error {
	if err := writer.flushBatch(ctx); err != nil {
		return err
	}
	db := writer.archive.db
	if db.analyze != "" && writer.rowCount >= maxBatchRows {
		if err := writer.archive.runWrite(ctx, func(tx *transaction) error { return tx.exec(db.analyze) }); err != nil {
			return err
		}
	}
	return db.runTransaction(ctx, timeoutForRows(writer.rowCount), false, func(tx *transaction) error {
		var storedCount int64
		_, err := tx.queryRow("SELECT COUNT(*) FROM laurel_rows WHERE copy_id = ?", []any{writer.copyID}, &storedCount)
		if err == nil && storedCount != writer.rowCount {
			return fmt.Errorf("%d rows were written, but the database has %d", writer.rowCount, storedCount)
		}
		return err
	})
}

// timeoutForRows returns the timeout of a transaction that processes rowCount rows.
func timeoutForRows(rowCount int64) time.Duration {
	return queryTimeout + time.Duration(rowCount)*time.Millisecond
}

// insertWithCopy inserts rows into laurel_rows with PostgreSQL's COPY.
func insertWithCopy(tx *transaction, rows [][]any) error {
	return tx.Raw(func(driverConn any) error {
		_, err := driverConn.(*stdlib.Conn).Conn().CopyFrom(tx.ctx, pgx.Identifier{"laurel_rows"}, rowColumns, pgx.CopyFromRows(rows))
		return err
	})
}

// rowsPerInsert keeps a statement with maximum-size rows below the smallest default packet limit, 16 MiB.
const rowsPerInsert = 200

// insertWithValues inserts rows into laurel_rows with multi-row INSERT statements.
func insertWithValues(tx *transaction, rows [][]any) error {
	buildInsert := func(rowCount int) string {
		return "INSERT INTO laurel_rows (" + strings.Join(rowColumns, ",") + ") VALUES " + repeatWithCommas("("+repeatWithCommas("?", len(rowColumns))+")", rowCount)
	}
	remainder := len(rows) % rowsPerInsert
	if full := rows[:len(rows)-remainder]; len(full) > 0 {
		prepared, err := tx.PrepareContext(tx.ctx, buildInsert(rowsPerInsert))
		if err != nil {
			return err
		}
		defer prepared.Close()
		for chunk := range slices.Chunk(full, rowsPerInsert) {
			if _, err := prepared.ExecContext(tx.ctx, slices.Concat(chunk...)...); err != nil {
				return err
			}
		}
	}
	if remainder == 0 {
		return nil
	}
	return tx.exec(buildInsert(remainder), slices.Concat(rows[len(rows)-remainder:]...)...)
}
