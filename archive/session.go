package archive

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// This file overrides the defaults of a server, database or user that would change a result or refuse a statement.
// Statement and lock timeouts are disabled because every transaction has its own timeout. A source keeps the
// settings that select the syntax of its query.

// MySQL executes the /*!80000 comment and MariaDB the /*M! comment.
const mysqlCommonSettings = `SET SESSION time_zone = '+00:00', autocommit = 1, completion_type = 'NO_CHAIN',
	sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, sql_auto_is_null = 0,
	lock_wait_timeout = 3600, innodb_lock_wait_timeout = 3600
	/*!80000 , max_execution_time = 0 */
	/*M! , max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0 */`

const (
	// wait_timeout releases the locks of a disconnected client.
	mysqlArchiveSettings = mysqlCommonSettings + `, wait_timeout = 120, unique_checks = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'`
	// The write timeout is long because a rebuild reads rows only as fast as it can write them.
	mysqlSourceSettings = mysqlCommonSettings + `, wait_timeout = 3600, net_write_timeout = 3600, group_concat_max_len = 16777216,
		sql_mode = TRIM(BOTH ',' FROM REPLACE(CONCAT(',', @@sql_mode, ','), ',PAD_CHAR_TO_FULL_LENGTH,', ','))`
)

// A settingsConnector runs statements on each new MySQL connection.
type settingsConnector struct {
	driver.Connector
	statements []string
}

// Connect implements driver.Connector.
func (c settingsConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range c.statements {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

// PostgreSQL's settings are local to each transaction, because a pooler shares a session between clients.
// transaction_timeout exists since version 17.
const postgresCommonSettings = `; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
	SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0'`

const (
	// The timeout releases the locks of a disconnected client. client_encoding is unchanged, because stored text
	// must be read with the conversion that wrote it.
	postgresArchiveSettings = postgresCommonSettings + `; SET LOCAL idle_in_transaction_session_timeout = '2min'`
	postgresSourceSettings  = postgresCommonSettings + `; SET LOCAL idle_in_transaction_session_timeout = '1h';
		SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 1; SET LOCAL gin_fuzzy_search_limit = 0`
)

// newPostgresDialect returns a dialect whose transactions start by applying the settings. It moves search_path
// from config to those settings, because PgBouncer rejects it as a startup parameter.
func newPostgresDialect(config *pgx.ConnConfig, isSource bool) *dialect {
	d, settings := *postgresDialect, postgresArchiveSettings
	if isSource {
		settings = postgresSourceSettings
	}
	for name, value := range config.RuntimeParams {
		switch strings.ToLower(name) {
		case "search_path":
			delete(config.RuntimeParams, name)
			settings += "; SELECT set_config('search_path', E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(value) + "', true)"
		case "timezone":
			d.setTimeZone = ""
		}
	}
	d.beginRead, d.beginWrite = []string{d.beginRead[0] + settings}, []string{d.beginWrite[0] + settings}
	return &d
}

// A postgresConnector uses named prepared statements only on a direct connection. They belong to a server session,
// which a pooler such as PgBouncer reassigns after each transaction.
type postgresConnector struct {
	// The embedded Connector uses the configured query mode, and pooled uses unnamed statements.
	driver.Connector
	pooled       driver.Connector
	behindPooler atomic.Bool
}

func newPostgresConnector(config pgx.ConnConfig, isSource bool) driver.Connector {
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return stdlib.GetConnector(config)
	}
	if isSource {
		// Nothing is cached, because the user's tables may change.
		config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
		return stdlib.GetConnector(config)
	}
	direct := stdlib.GetConnector(config)
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return &postgresConnector{Connector: direct, pooled: stdlib.GetConnector(config)}
}

// Connect implements driver.Connector. It detects a pooler by the process ID in the startup message, which a pooler
// generates itself.
func (c *postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if c.behindPooler.Load() {
		return c.pooled.Connect(ctx)
	}
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	pgxConn := conn.(*stdlib.Conn).Conn()
	var backendPID uint32
	if err := pgxConn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&backendPID); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	if backendPID == pgxConn.PgConn().PID() {
		return conn, nil
	}
	c.behindPooler.Store(true)
	conn.Close()
	return c.pooled.Connect(ctx)
}
