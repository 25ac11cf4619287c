package sqltest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	_ "github.com/go-sql-driver/mysql" // for Connect
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"
)

// Kind is a database product.
type Kind string

// The supported products. MySQL is version 8.
const (
	SQLite   Kind = "sqlite"
	Postgres Kind = "postgres"
	MariaDB  Kind = "mariadb"
	MySQL    Kind = "mysql"
)

// pgBouncer is the Kind of the pooler that NewPgBouncerURL starts.
const pgBouncer Kind = "pgbouncer"

// Kinds lists every database product.
var Kinds = []Kind{SQLite, Postgres, MariaDB, MySQL}

// A serverConfig describes how to run one kind of server.
type serverConfig struct {
	program string
	// script initializes $DIR and then execs $PROGRAM on $PORT. noSyncOptions may be appended to it.
	script, noSyncOptions string
	// stopSignal stops the server immediately. socketPattern matches the socket file that the server creates in
	// $DIR.
	stopSignal, socketPattern string
	// urlFormat takes an address and a database name. defaultDatabase always exists.
	urlFormat, defaultDatabase, databaseOptions string
}

// PostgreSQL and PgBouncer do not run as root. Unlike su, setpriv leaves no intermediate process above the server.
const dropRootScript = `set -e
run_as=
if [ "$(id -u)" = 0 ]; then
	chown nobody "$DIR"
	run_as="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
fi
`

// The pool is small and round-robin, so that consecutive transactions of a client use different sessions.
const pgBouncerScript = dropRootScript + `cat >"$DIR/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=$BACKEND_PORT user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $PORT
unix_socket_dir = $DIR
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
END
exec $run_as "$PROGRAM" "$DIR/pgbouncer.ini"`

const postgresScript = dropRootScript + `$run_as "${PROGRAM%/*}/initdb" --pgdata="$DIR/data" --username=postgres --auth=trust --encoding=UTF8 --no-locale --no-sync
exec $run_as "$PROGRAM" -D "$DIR/data" -h 127.0.0.1 -p "$PORT" -k "$DIR" -c max_connections=300`

const (
	mysqlOptions       = ` --no-defaults --user="$(id -un)" --datadir="$DIR/data" --tmpdir="$DIR" `
	mysqlListenOptions = ` --bind-address=127.0.0.1 --port="$PORT" --socket="$DIR/socket" --max-connections=300 --performance-schema=OFF`
	mysqlNoSyncOptions = "--innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 --innodb-file-per-table=0 --skip-log-bin"

	mariaDBScript = `set -e
"${PROGRAM%/*/*}/bin/mariadb-install-db"` + mysqlOptions + `--auth-root-authentication-method=normal --skip-test-db --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0
exec "$PROGRAM"` + mysqlOptions + mysqlListenOptions

	mysqlScript = `set -e
"$PROGRAM"` + mysqlOptions + `--initialize-insecure --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 --skip-log-bin
exec "$PROGRAM"` + mysqlOptions + mysqlListenOptions + " --mysqlx=OFF"
)

func (k Kind) findServerConfig() (*serverConfig, error) {
	config := &serverConfig{noSyncOptions: mysqlNoSyncOptions, stopSignal: "KILL", socketPattern: "socket", urlFormat: "mysql://root@%s/%s", defaultDatabase: "mysql"}
	// Like users' databases, use a default collation that treats many distinct strings as equal.
	config.databaseOptions = " CHARACTER SET utf8mb4"
	var pattern string
	switch k {
	case Postgres, pgBouncer:
		pattern = "/usr/lib/postgresql/*/bin/postgres"
		config = &serverConfig{
			script: postgresScript, noSyncOptions: "-c fsync=off -c full_page_writes=off", stopSignal: "QUIT", socketPattern: ".s.PGSQL.*",
			urlFormat: "postgres://postgres@%s/%s?sslmode=disable", defaultDatabase: "postgres",
		}
		if k == pgBouncer {
			pattern, config.script, config.stopSignal = "/usr/sbin/pgbouncer", pgBouncerScript, "KILL"
		}
	case MariaDB:
		pattern, config.script = "/usr/sbin/mariadbd", mariaDBScript
	case MySQL:
		cacheDir := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
		pattern, config.script = filepath.Join(cacheDir, "laurel/mysql-server-8/bin/mysqld"), mysqlScript
	default:
		return nil, fmt.Errorf("%q is not a kind of SQL server", k)
	}
	programs, _ := filepath.Glob(pattern)
	if len(programs) == 0 {
		return nil, fmt.Errorf("%s: %w", k, ErrNotInstalled)
	}
	config.program = programs[len(programs)-1]
	return config, nil
}
