// Package laureltest is the fixture for tests of the engine's components, which use the public API of package
// laurel. It provides an in-memory store with a fake clock, builders for specs and submissions, formatters for
// results, and store wrappers that count or fail operations.
package laureltest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

// Clock is a fake clock that changes only when a test sets or advances it. It is safe for concurrent use.
type Clock struct{ unixMicros atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return time.UnixMicro(c.unixMicros.Load()) }

// Set sets the clock to an RFC 3339 timestamp.
func (c *Clock) Set(timestamp string) { c.unixMicros.Store(ParseTime(timestamp).UnixMicro()) }

// Advance moves the clock forward by d.
func (c *Clock) Advance(d time.Duration) { c.unixMicros.Add(d.Microseconds()) }

// Env is an in-memory store on which a test can open several DBs, to simulate several processes. They all
// use Clock, and are closed when the test ends.
type Env struct {
	Store store.Store
	Clock *Clock

	tb testing.TB
}

// NewEnv returns an Env with an empty store. Its clock starts at 2026-03-02T10:00:00Z, a Monday.
func NewEnv(tb testing.TB) *Env {
	env := &Env{Clock: new(Clock), tb: tb}
	env.Clock.Set("2026-03-02T10:00:00Z")
	env.Store = testutil.Must(embedded.Open("data", embedded.WithFS(vfs.NewMem()), embedded.WithClock(env.Clock.Now)))
	tb.Cleanup(func() { require.NoError(tb, env.Store.Close()) })
	return env
}

// OpenDB is OpenDBWith for the Env's own store and the default Config.
func (env *Env) OpenDB() *laurel.DB { return env.OpenDBWith(env.Store, laurel.Config{}) }

// OpenDBWith opens a DB on st, which is the Env's store or a wrapper of it. The DB runs no background work,
// so the test controls that by calling Maintain.
func (env *Env) OpenDBWith(st store.Store, config laurel.Config) *laurel.DB {
	config.Now, config.Manual = env.Clock.Now, true
	return openDB(env.tb, UnclosableStore{st}, config)
}

// OpenBackgroundDB opens a DB that runs background work, and delivers events to recorder.
func (env *Env) OpenBackgroundDB(recorder *EventRecorder) *laurel.DB {
	config := recorder.NewConfig()
	config.Now = env.Clock.Now
	return openDB(env.tb, UnclosableStore{env.Store}, config)
}

// OpenBoard opens another DB, and calls EnsureBoard on it.
func (env *Env) OpenBoard(specJSON string) *laurel.Board {
	return EnsureBoard(env.tb, env.OpenDB(), specJSON)
}

// AdvanceAndMaintain advances the clock by d, and then runs the maintenance that is due on db.
func (env *Env) AdvanceAndMaintain(db *laurel.DB, d time.Duration) {
	env.tb.Helper()
	env.Clock.Advance(d)
	require.NoError(env.tb, db.Maintain(env.tb.Context()))
}

// OpenRedisBoard opens a DB on the Redis server at url, and ensures that it has the board "b" with the
// default spec. The DB is closed when the test ends.
func OpenRedisBoard(tb testing.TB, url string, config laurel.Config) (*laurel.DB, *laurel.Board) {
	db := openDB(tb, testutil.Must(redisstore.Open(tb.Context(), url)), config)
	return db, EnsureBoard(tb, db, `{}`)
}

func openDB(tb testing.TB, st store.Store, config laurel.Config) *laurel.DB {
	db := testutil.Must(laurel.Open(tb.Context(), st, config))
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })
	return db
}
