package archive

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
	"modernc.org/sqlite"
)

const (
	connectTimeout = 10 * time.Second
	maxConnections = 16
	// maxConnectionLifetime bounds how long a process that only reads stays on a demoted primary.
	maxConnectionLifetime = time.Minute
)

// openDatabase validates rawURL and creates a pool without connecting. Its errors never include rawURL, which may
// contain a password.
func openDatabase(rawURL string, readOnly bool) (d *database, err error) {
	switch scheme, rest, _ := strings.Cut(rawURL, ":"); scheme {
	case "sqlite":
		d, err = openSQLite(strings.TrimPrefix(rest, "//"), readOnly)
	case "postgres", "postgresql":
		d, err = openPostgres(rawURL, readOnly)
	case "mysql":
		d, err = openMySQL(rawURL, readOnly)
	default:
		err = errors.New("must start with sqlite:, postgres:// or mysql://")
	}
	if err != nil {
		return nil, fmt.Errorf("SQL URL: %w", err)
	}
	d.pool.SetMaxOpenConns(maxConnections)
	d.pool.SetMaxIdleConns(maxConnections)
	d.pool.SetConnMaxIdleTime(time.Minute)
	if d.filePath == "" {
		d.pool.SetConnMaxLifetime(maxConnectionLifetime)
	}
	return d, nil
}

func openSQLite(path string, readOnly bool) (*database, error) {
	if path == "" || path == ":memory:" {
		return nil, errors.New("has no file path; use the form sqlite:boards.db")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	pool, err := openSQLitePool(buildSQLiteURI(path, readOnly))
	return &database{pool: pool, dialect: sqliteDialect, name: "sqlite:" + path, filePath: path, writeLock: semaphore.NewWeighted(1)}, err
}

func buildSQLiteURI(path string, readOnly bool) string {
	options := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(" + strconv.FormatInt(queryTimeout.Milliseconds(), 10) + ")"}}
	if !readOnly {
		options.Set("mode", "rw")
		options["_pragma"] = append(options["_pragma"], "synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)",
			"cache_size(-16384)", "journal_size_limit(67108864)")
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return file.String()
}

func openSQLitePool(uri string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(uri)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// parseServerURL rejects a URL whose password would be parsed as another component, and so could appear in
// messages.
func parseServerURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Opaque != "" || strings.Contains(rawURL, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, errors.New("cannot be parsed; use the form SCHEME://user:password@host:port/database, " +
			"with any @ : / ? # or % inside a component escaped as %40 %3A %2F %3F %23 or %25")
	}
	return u, nil
}

func openPostgres(rawURL string, readOnly bool) (*database, error) {
	u, err := parseServerURL(rawURL)
	if err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(rawURL)
	if err != nil {
		// The message starts with the URL, in backquotes.
		message := err.Error()
		return nil, errors.New(strings.TrimPrefix(message[strings.LastIndexByte(message, '`')+1:], ": "))
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	sqlDialect := newPostgresDialect(config, readOnly)
	return &database{pool: sql.OpenDB(newPostgresConnector(*config, readOnly)), dialect: sqlDialect, name: "postgres://" + u.Host + u.Path}, nil
}

func openMySQL(rawURL string, readOnly bool) (*database, error) {
	u, err := parseServerURL(rawURL)
	if err != nil {
		return nil, err
	}
	options, err := url.ParseQuery(u.RawQuery)
	// The driver would send "password" to the server as a session variable, and panics on "strict".
	if err != nil || options.Has("password") || options.Has("strict") {
		return nil, errors.New("has parameters that the MySQL driver does not accept; use the form mysql://user:password@host/database?tls=true")
	}
	name := strings.TrimPrefix(u.Path, "/")
	if name == "" {
		return nil, errors.New("has no database name; use the form mysql://user:password@host:3306/database")
	}
	options.Set("charset", "utf8mb4")
	options.Del("collation")
	options.Del("time_zone")
	settings := []string{mysqlArchiveSettings, "SET SESSION TRANSACTION READ WRITE"}
	if readOnly {
		settings = []string{mysqlSourceSettings}
	}
	host := net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	config, err := mysql.ParseDSN("tcp(" + host + ")/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.DBName = u.User.Username(), name
	config.Passwd, _ = u.User.Password()
	config.Timeout, config.Logger = cmp.Or(config.Timeout, connectTimeout), &mysql.NopLogger{}
	config.Loc, config.ParseTime, config.MultiStatements, config.ClientFoundRows = time.UTC, false, false, true
	config.InterpolateParams = !readOnly // Saves a round trip, but is safe only for this package's own statements.
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return &database{pool: sql.OpenDB(settingsConnector{connector, settings}), dialect: mysqlDialect, name: "mysql://" + host + "/" + name}, nil
}
