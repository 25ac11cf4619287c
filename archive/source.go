package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/laurel/laurel"
)

const (
	defaultPageSize = 4000
	// pageTimeout bounds the wait for one page of the user's query, which may first aggregate a large table.
	pageTimeout = 30 * time.Minute
	// noTimeout is the timeout of a transaction that only its context ends.
	noTimeout = 100 * 365 * 24 * time.Hour
)

// isCharsetError reports whether err means that the character set of a column or database cannot represent a
// value.
func isCharsetError(err error) bool {
	if driverErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return driverErr.Number == 1267 || driverErr.Number == 3988
	}
	driverErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && driverErr.Code == "22P05"
}

// Source is a laurel.Source that reads the result of a user-supplied query. It is safe for concurrent use.
type Source struct {
	db *database
	// fromClause wraps the query as a subquery, where only a read-only statement is valid.
	fromClause string
	// cachedColumns holds the query's result columns, or nil if they must be reloaded.
	cachedColumns atomic.Pointer[[]sourceColumn]
}

var _ laurel.Source = (*Source)(nil)

// A sourceColumn is a result column of the user's query. typeName is the database's name for its type.
type sourceColumn struct{ name, typeName string }

// OpenSource returns a Source for the database at url, which has the same forms as in Open. query must select
// member and score (or the board's columns), and may select time, data, board, period and scope. The Source never
// writes to the database, and does not connect before its first use.
func OpenSource(url, query string) (*Source, error) {
	db, err := openDatabase(url, true)
	if err != nil {
		return nil, err
	}
	if query, err = db.extractSingleStatement(query); err == nil && db.filePath != "" {
		_, err = os.Stat(db.filePath)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("source: %w", err), db.pool.Close())
	}
	return &Source{db: db, fromClause: " FROM (\n" + query + "\n) AS laurel_source"}, nil
}

// Close closes the connections.
func (s *Source) Close() error { return s.db.pool.Close() }

func (s *Source) loadColumns(ctx context.Context) (columns []sourceColumn, err error) {
	if cached := s.cachedColumns.Load(); cached != nil {
		return *cached, nil
	}
	err = s.db.runTransaction(ctx, queryTimeout, false, func(tx *transaction) error {
		rows, err := tx.QueryContext(tx.ctx, "SELECT *"+s.fromClause+" LIMIT 0")
		if err != nil {
			return fmt.Errorf("the source's query must be one valid SELECT: %w", err)
		}
		defer rows.Close()
		types, err := rows.ColumnTypes()
		for _, t := range types {
			column := sourceColumn{name: t.Name()}
			if s.db.filePath == "" { // SQLite's declared types do not describe its values: a FLOAT has double precision.
				column.typeName = t.DatabaseTypeName()
			}
			columns = append(columns, column)
		}
		return cmp.Or(err, rows.Close(), rows.Err())
	})
	if err == nil {
		s.cachedColumns.Store(&columns)
	}
	return columns, err
}

// Boards implements laurel.Source. The query must have a board column.
func (s *Source) Boards(ctx context.Context) (boards []string, err error) {
	s.cachedColumns.Store(nil)
	columns, err := s.loadColumns(ctx)
	if err != nil {
		return nil, err
	}
	board, err := findColumn(columns, "board", true)
	if err != nil {
		return nil, err
	}
	err = s.runScan(ctx, pageTimeout, func(tx *transaction) error {
		// A plain DISTINCT would merge names that differ in case.
		name := s.db.quoteIdentifier(columns[board].name)
		rows, err := tx.QueryContext(tx.ctx, "SELECT DISTINCT "+fmt.Sprintf(s.db.binaryTextFormat, name)+s.fromClause+" WHERE "+name+" IS NOT NULL")
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			boards = append(boards, "")
			if err := rows.Scan(&boards[len(boards)-1]); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	slices.Sort(boards)
	return boards, err
}

// Rows implements laurel.Source. It streams the query's result, and holds one page in memory at a time.
func (s *Source) Rows(ctx context.Context, q laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	return func(yield func([]laurel.SourceRow, error) bool) {
		s.cachedColumns.Store(nil)
		if err := s.streamRows(ctx, q, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (s *Source) streamRows(ctx context.Context, q laurel.SourceQuery, yield func([]laurel.SourceRow, error) bool) error {
	d, err := s.newRowDecoder(ctx, q)
	if err != nil {
		return err
	}
	if q.PageSize <= 0 {
		q.PageSize = defaultPageSize
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	pageTimer := time.AfterFunc(pageTimeout, func() { cancel(fmt.Errorf("the source sent no page for %v", pageTimeout)) })
	defer pageTimer.Stop()

	stopped := false
	err = s.runScan(ctx, noTimeout, func(tx *transaction) error {
		return d.scanPages(tx, s.fromClause, nil, q.PageSize, func(page []laurel.SourceRow) bool {
			pageTimer.Stop()
			if stopped = !yield(page, nil); stopped {
				cancel(nil) // otherwise rows.Close would read the rest of the result
			}
			pageTimer.Reset(pageTimeout)
			return !stopped
		})
	})
	if stopped || err == nil {
		return nil
	}
	return cmp.Or(s.db.wrapError(context.Cause(ctx)), err)
}

// Member implements laurel.Source.
func (s *Source) Member(ctx context.Context, q laurel.SourceQuery, member string) (rows []laurel.SourceRow, err error) {
	d, err := s.newRowDecoder(ctx, q)
	if err != nil {
		s.cachedColumns.Store(nil)
		return nil, err
	}
	memberColumn := d.columns[d.memberIndex]
	condition, args := s.db.memberCondition(s.db.quoteIdentifier(memberColumn.name), memberColumn.typeName, member)
	if condition == "" || !isStorableMember(member) {
		return nil, nil
	}
	err = s.db.runTransaction(ctx, queryTimeout, false, func(tx *transaction) error {
		err := d.scanPages(tx, s.fromClause+" WHERE "+condition, args, defaultPageSize, func(page []laurel.SourceRow) bool {
			// The database's collation may also match members that differ bytewise.
			rows = append(rows, slices.DeleteFunc(page, func(row laurel.SourceRow) bool { return row.Member != member })...)
			return true
		})
		if isCharsetError(err) && utf8.RuneCountInString(member) < len(member) {
			return nil
		}
		return err
	})
	if err != nil {
		s.cachedColumns.Store(nil) // The user's tables may have changed.
		return nil, err
	}
	return rows, nil
}

// scanPages passes pages of decoded rows to yield, until the rows end or yield returns false.
func (d *rowDecoder) scanPages(tx *transaction, from string, args []any, pageSize int, yield func([]laurel.SourceRow) bool) error {
	if err := d.prepareTimeZone(tx, from, args); err != nil {
		return err
	}
	var page []laurel.SourceRow
	err := d.scanCells(tx, from, args, func(cells []any) bool {
		if row, forBoard := d.decodeRow(cells); forBoard {
			page = append(page, row)
		}
		if len(page) < pageSize {
			return true
		}
		fullPage := page
		page = make([]laurel.SourceRow, 0, pageSize)
		return yield(fullPage)
	})
	if err == nil && len(page) > 0 {
		yield(page)
	}
	return err
}

// scanCells selects the decoder's columns and passes each row to visit, until the rows end or visit returns false.
func (d *rowDecoder) scanCells(tx *transaction, from string, args []any, visit func(cells []any) bool) error {
	rows, err := tx.QueryContext(tx.ctx, d.buildSelectClause(tx.dialect)+from, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	cells, destinations := make([]any, len(d.columns)), make([]any, len(d.columns))
	for i := range cells {
		destinations[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil || !visit(cells) {
			return err
		}
	}
	return rows.Err()
}
