package integration

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

// testEnv is a real store and SQL database with a fake clock. Each DB opened on it simulates one process.
type testEnv struct {
	t       testing.TB
	store   store.Store
	sql     *archive.SQL
	sqlURL  string
	redis   *redistest.Server
	elapsed atomic.Int64

	mu        sync.Mutex
	events    []string
	putCounts map[string]int
	logs      strings.Builder
}

func newTestEnv(t testing.TB, st store.Store, sqlURL string) *testEnv {
	if sqlURL == "" {
		sqlURL = sqltest.NewDatabaseURL(t, sqltest.SQLite)
	}
	env := &testEnv{t: t, store: st, sql: testutil.Must(archive.Open(ctx, sqlURL)), sqlURL: sqlURL, putCounts: map[string]int{}}
	t.Cleanup(func() { require.NoError(t, cmp.Or(env.store.Close(), env.sql.Close())) })
	return env
}

// newEmbeddedEnv returns a testEnv on an in-memory embedded store. An empty sqlURL selects SQLite.
func newEmbeddedEnv(t testing.TB, sqlURL string) *testEnv {
	return newTestEnv(t, testutil.Must(embedded.Open("data", embedded.WithFS(vfs.NewMem()))), sqlURL)
}

// openRedis opens a Redis store with a timeout long enough for an overloaded machine.
func openRedis(url string) *redisstore.Store {
	return testutil.Must(redisstore.Open(ctx, url, redisstore.WithTimeout(time.Minute)))
}

// newRedisEnv returns a testEnv on a new Redis server. An empty sqlURL selects SQLite.
func newRedisEnv(t testing.TB, sqlURL string) *testEnv {
	server := redistest.StartSingle(t)
	env := newTestEnv(t, openRedis(server.URL()), sqlURL)
	env.redis = server
	return env
}

func runOnEachStore(t *testing.T, test func(*testing.T, *testEnv)) {
	t.Run("embedded", func(t *testing.T) { test(t, newEmbeddedEnv(t, "")) })
	t.Run("redis", func(t *testing.T) { test(t, newRedisEnv(t, "")) })
}

func (env *testEnv) now() time.Time               { return startTime.Add(time.Duration(env.elapsed.Load())) }
func (env *testEnv) advanceClock(d time.Duration) { env.elapsed.Add(int64(d)) }

// advanceAndMaintain advances the fake clock by d and then runs db's due maintenance.
func (env *testEnv) advanceAndMaintain(d time.Duration, db *laurel.DB) {
	env.t.Helper()
	env.advanceClock(d)
	require.NoError(env.t, db.Maintain(ctx))
}

type configOption func(*laurel.Config)

func withoutSQL(config *laurel.Config)         { config.Archive = nil }
func withBackgroundWork(config *laurel.Config) { config.Manual = false }

func (env *testEnv) withClockSkew(skew time.Duration) configOption {
	return func(config *laurel.Config) { config.Now = func() time.Time { return env.now().Add(skew) } }
}

func (env *testEnv) openDB(options ...configOption) *laurel.DB {
	return env.openDBInProcess(new(simulatedProcess), options...)
}

func (env *testEnv) openDBInProcess(p *simulatedProcess, options ...configOption) *laurel.DB {
	env.t.Helper()
	db, err := env.tryOpenDB(p, options...)
	require.NoError(env.t, err)
	return db
}

func (env *testEnv) tryOpenDB(p *simulatedProcess, options ...configOption) (*laurel.DB, error) {
	config := laurel.Config{Manual: true, Now: env.now, Archive: &processSQL{env.sql, env, p}, Logger: slog.New(slog.NewTextHandler(env, nil))}
	for _, option := range options {
		option(&config)
	}
	db, err := laurel.Open(ctx, &processStore{env.store, env, p}, config)
	if err == nil {
		env.t.Cleanup(func() {
			p.crashed.Store(true)
			_ = db.Close() // fails because a crashed process cannot sync the backup
		})
	}
	return db, err
}

// Write collects the log output of every process.
func (env *testEnv) Write(line []byte) (int, error) {
	env.mu.Lock()
	defer env.mu.Unlock()
	return env.logs.Write(line)
}

func (env *testEnv) hasLogged(substring string) bool {
	env.mu.Lock()
	defer env.mu.Unlock()
	return strings.Contains(env.logs.String(), substring)
}

// sortedEvents returns the committed events in sorted order.
func (env *testEnv) sortedEvents() []string {
	env.mu.Lock()
	defer env.mu.Unlock()
	return slices.Sorted(slices.Values(env.events))
}

func (env *testEnv) recordEvents(batch *store.Batch) {
	env.mu.Lock()
	defer env.mu.Unlock()
	for _, swap := range batch.Shared {
		var e laurel.Event
		if swap.Table.Name != "events" || len(swap.Old) > 0 || json.Unmarshal(swap.New[swap.Table.OrderLen:], &e) != nil {
			continue
		}
		text := fmt.Sprint(strings.TrimPrefix(string(e.Type), "period."), ":", e.Data.Period, "/", e.Data.Scope)
		if e.Data.Total != nil {
			text += fmt.Sprint("=", *e.Data.Total)
		}
		env.events = append(env.events, text)
	}
}

// querySQL runs a statement on the SQL database and returns its single result column, if it has one.
func (env *testEnv) querySQL(text string) (found []string) {
	env.t.Helper()
	require.NoError(env.t, env.sql.Ping(ctx))
	db := testutil.Must(sqltest.Connect(env.sqlURL))
	defer db.Close()
	result, err := db.QueryContext(ctx, text)
	require.NoError(env.t, err)
	defer result.Close()
	for result.Next() {
		var value string
		require.NoError(env.t, result.Scan(&value))
		found = append(found, value)
	}
	require.NoError(env.t, result.Err())
	return found
}

// queryArchivedMembers returns the members of period's archived overall ranking, in rank order.
func (env *testEnv) queryArchivedMembers(period string) []string {
	return env.querySQL(`SELECT member FROM laurel_history WHERE board = 'b' AND period = '` + period + `' AND scope = '' ORDER BY position`)
}

// isInStore reports whether a process without SQL can read a ranking.
func (env *testEnv) isInStore(period, scope string) bool {
	env.t.Helper()
	_, err := getBoard(env.openDB(withoutSQL)).Period(period).Scope(scope).Top(ctx, 1)
	if err != nil {
		requireAPIError(env.t, err, laurel.ErrUnavailable, "--sql")
	}
	return err == nil
}

// processStore wraps the store for one simulated process, injecting its faults and the fake clock.
type processStore struct {
	store.Store
	env  *testEnv
	proc *simulatedProcess
}

func (s *processStore) Close() error { return nil }

func (s *processStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	err := s.proc.beginWrite("commit " + shard)
	if err == nil {
		err = s.Store.Commit(ctx, shard, batch, reply)
	}
	if err == nil {
		s.env.recordEvents(batch)
	}
	return err
}

func (s *processStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	if s.proc.crashed.Load() {
		return errCrashed
	}
	err := s.Store.Read(ctx, shard, request, reply)
	reply.Now = s.env.now()
	return err
}

func (s *processStore) Scan(ctx context.Context, shard string, table *store.Table, cursor string, limit int) ([]store.Row, string, error) {
	s.proc.runHook("scan " + table.Name)
	defer s.proc.runHook("scanned " + table.Name)
	return s.Store.Scan(ctx, shard, table, cursor, limit)
}
