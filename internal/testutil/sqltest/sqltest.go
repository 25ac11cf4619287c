package sqltest

import (
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
)

// sharedServers holds one server per kind, which starts on first use and stops when the test binary exits.
var sharedServers = map[Kind]func() (*Server, error){}

func init() {
	for _, kind := range Kinds {
		sharedServers[kind] = sync.OnceValues(func() (*Server, error) { return Start(kind, false) })
	}
}

// ForEachKind runs test on a new database of each kind, as a subtest named after the kind.
func ForEachKind(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	runForKinds(t, Kinds, test)
}

// ForEachServer runs test on a new database of each kind except SQLite, as a subtest named after the kind.
func ForEachServer(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	runForKinds(t, Kinds[1:], test)
}

func runForKinds(t *testing.T, kinds []Kind, test func(t *testing.T, url string)) {
	t.Helper()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) { test(t, NewDatabaseURL(t, kind)) })
	}
}

// KindOf returns the kind that the subtest tb is named after.
func KindOf(tb testing.TB) Kind { return Kind(path.Base(tb.Name())) }

// NewDatabaseURL creates a database and returns its URL. If the server is not installed, it skips the test, or fails it if
// $CI is set and Debian packages that kind.
func NewDatabaseURL(tb testing.TB, kind Kind) string {
	tb.Helper()
	if kind == SQLite {
		return "sqlite:" + filepath.Join(tb.TempDir(), "archive.db")
	}
	server, err := sharedServers[kind]()
	requireStarted(tb, kind, err)
	rawURL, err := server.NewDatabase()
	require.NoError(tb, err)
	return rawURL
}

func requireStarted(tb testing.TB, kind Kind, err error) {
	tb.Helper()
	if errors.Is(err, ErrNotInstalled) && (os.Getenv("CI") == "" || kind == MySQL) {
		tb.Skip(err)
	}
	require.NoError(tb, err)
}

// NewPgBouncerURL returns a URL that reaches the PostgreSQL database at rawURL through a new PgBouncer in
// transaction mode, which stops when the test ends.
func NewPgBouncerURL(tb testing.TB, rawURL string) string {
	tb.Helper()
	u, err := url.Parse(rawURL)
	require.NoError(tb, err)
	pooler, err := startServer(pgBouncer, true, "BACKEND_PORT="+u.Port())
	requireStarted(tb, pgBouncer, err)
	tb.Cleanup(pooler.Stop)
	u.Host = pooler.Addr
	return u.String()
}

// OpenDB calls Connect, and closes the pool when the test ends.
func OpenDB(tb testing.TB, url string) *sql.DB {
	tb.Helper()
	db, err := Connect(url)
	require.NoError(tb, err)
	tb.Cleanup(func() { db.Close() })
	return db
}

// NewProxiedURL returns a URL that reaches the database at rawURL through a new proxy, and that proxy. The test can use the
// proxy to disconnect, reconnect or stall the clients of that URL only.
func NewProxiedURL(tb testing.TB, rawURL string) (string, *redistest.Proxy) {
	tb.Helper()
	u, err := url.Parse(rawURL)
	require.NoError(tb, err)
	require.NotEmpty(tb, u.Host, "%s is not a server URL", rawURL)
	proxy := redistest.StartProxy(tb, u.Host)
	u.Host = proxy.Addr
	return u.String(), proxy
}
