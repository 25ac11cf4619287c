package archive

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/semaphore"
)

// queryTimeout bounds a transaction of ordinary size, and therefore the wait for an unresponsive server.
const queryTimeout = 30 * time.Second

// A database is a connection pool and its SQL dialect.
type database struct {
	*dialect
	pool *sql.DB
	// name is the URL without credentials.
	name string
	// filePath and writeLock are set only for SQLite, which allows one writer at a time. SQLite's own lock is
	// acquired by polling, which would starve the backup during a long Put. The semaphore is FIFO.
	filePath  string
	writeLock *semaphore.Weighted
}

// A transaction runs statements on one connection. It is started and ended with SQL statements instead of sql.Tx,
// because the MySQL driver ignores the context while it commits a sql.Tx.
type transaction struct {
	*sql.Conn
	*dialect
	ctx context.Context
}

// runTransaction runs work, and commits if work returns nil. timeout bounds the whole call.
func (d *database) runTransaction(ctx context.Context, timeout time.Duration, write bool, work func(*transaction) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	begin, readOnlyQuery := d.beginRead, ""
	if write {
		begin, readOnlyQuery = d.beginWrite, d.readOnlyQuery
	}
	if write && d.writeLock != nil {
		if err := d.writeLock.Acquire(ctx, 1); err != nil {
			return d.wrapError(err)
		}
		defer d.writeLock.Release(1)
	}
	tx, err := d.beginTransaction(ctx, begin, readOnlyQuery)
	if err != nil {
		return d.wrapError(err)
	}
	defer tx.Close()
	committed := false
	defer func() {
		if !committed && tx.exec("ROLLBACK") != nil {
			tx.discardConnection()
		}
	}()
	if err = work(tx); err == nil {
		err = tx.exec("COMMIT")
		committed = err == nil
	}
	if errors.Is(err, driver.ErrBadConn) {
		err = cmp.Or(ctx.Err(), err) // pgx also returns ErrBadConn when the context is done
	}
	return d.wrapError(err)
}

var errReadOnlyServer = errors.New("the server is read-only; the URL must address the primary")

// beginTransaction runs statements on a pooled connection. It skips idle connections that a server restart has
// broken. If readOnlyQuery returns a row, a failover may have moved the server's address, so it reconnects once.
func (d *database) beginTransaction(ctx context.Context, statements []string, readOnlyQuery string) (tx *transaction, err error) {
	reconnected := false
	for range maxConnections + 2 {
		tx = &transaction{dialect: d.dialect, ctx: ctx}
		if tx.Conn, err = d.pool.Conn(ctx); err != nil {
			break
		}
		if err = tx.runBeginStatements(statements, readOnlyQuery); err == nil {
			return tx, nil
		}
		if tx.discardConnection(); d.filePath != "" {
			break
		}
		if errors.Is(err, errReadOnlyServer) {
			if d.closeIdleConnections(); reconnected {
				break
			}
			reconnected = true
		}
	}
	return nil, err
}

func (tx *transaction) runBeginStatements(statements []string, readOnlyQuery string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(tx.ctx, statement); err != nil {
			return err
		}
	}
	if readOnlyQuery == "" {
		return nil
	}
	isReadOnly, err := tx.queryRow(readOnlyQuery, nil, new(int))
	if isReadOnly {
		return errReadOnlyServer
	}
	return err
}

func (d *database) closeIdleConnections() {
	d.pool.SetMaxIdleConns(0)
	d.pool.SetMaxIdleConns(maxConnections)
}

// discardConnection closes the underlying connection, which releases its transaction and locks.
func (tx *transaction) discardConnection() {
	_ = tx.Raw(func(any) error { return driver.ErrBadConn }) // Raw returns the callback's error
}

// wrapError prefixes a non-nil err with the database's name.
func (d *database) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", d.name, err)
}

func (tx *transaction) exec(statement string, args ...any) error {
	_, err := tx.execCounting(statement, args...)
	return err
}

// execCounting runs statement and returns the number of matched rows.
func (tx *transaction) execCounting(statement string, args ...any) (int64, error) {
	result, err := tx.ExecContext(tx.ctx, tx.renderStatement(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// queryRow scans the single result row of statement into destinations, and reports whether the row exists.
func (tx *transaction) queryRow(statement string, args []any, destinations ...any) (bool, error) {
	err := tx.QueryRowContext(tx.ctx, tx.renderStatement(statement), args...).Scan(destinations...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// acquireLock holds the named row of laurel_locks until the transaction ends. The row's use count grows by a
// random step, so that a database restored to an earlier state does not reach the same count through different
// changes.
func (tx *transaction) acquireLock(name string) error {
	return tx.exec("UPDATE laurel_locks SET uses = uses + ? WHERE name = ?", 1+rand.N(1<<24), name)
}

// queryRows runs statement and scans each result row into the fields of a T.
func queryRows[T any](tx *transaction, fields func(*T) []any, statement string, args ...any) ([]T, error) {
	rows, err := tx.QueryContext(tx.ctx, tx.renderStatement(statement), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	item := new(T)
	for destinations := fields(item); rows.Next(); {
		if err := rows.Scan(destinations...); err != nil {
			return nil, err
		}
		all = append(all, *item)
	}
	return all, rows.Err()
}

// singleColumn is the fields argument of queryRows for a result with one column.
func singleColumn[T any](value *T) []any { return []any{value} }
