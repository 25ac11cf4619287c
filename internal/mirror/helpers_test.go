package mirror_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

const shard = "s"

var (
	plainTable    = &store.Table{Name: "plain"}
	scoresTable   = newOrderedTable("scores")
	eagerConfig   = mirror.Config{Eager: true}
	discardLogger = slog.New(slog.DiscardHandler)
)

func newOrderedTable(name string) *store.Table {
	return &store.Table{Name: name, Ordered: true, OrderLen: 8, TieLen: 8}
}

// openUnmirrored opens a Redis store without a mirror.
func openUnmirrored(tb testing.TB, url string) store.Store {
	tb.Helper()
	st, err := redisstore.Open(tb.Context(), url, redisstore.WithMirror(0), redisstore.WithLogger(discardLogger), redisstore.WithTimeout(30*time.Second))
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, st.Close()) })
	return st
}

func openMirror(tb testing.TB, inner store.Store, config mirror.Config) *mirror.Store {
	m := mirror.Wrap(inner, config)
	tb.Cleanup(func() { require.NoError(tb, m.Close()) })
	return m
}

// testEnv is a Redis server with one shard at version 1, a mirror of it, and a second store that represents
// another process.
type testEnv struct {
	*testing.T
	server       *redistest.Server
	otherProcess store.Store
	hooks        *hookedStore
	mirror       *mirror.Store
}

func newTestEnv(t *testing.T, config mirror.Config) *testEnv {
	env := &testEnv{T: t, server: redistest.StartSingle(t)}
	env.otherProcess, env.hooks = openUnmirrored(t, env.server.URL()), &hookedStore{Store: openUnmirrored(t, env.server.URL())}
	env.mirror = openMirror(t, env.hooks, config)
	env.commitBatch(env.otherProcess, store.Batch{NewVersion: 1})
	return env
}

// hookedStore wraps a real store with hooks to block Tail, and to run code after Commit or around Scan.
type hookedStore struct {
	store.Store
	tailMu       sync.RWMutex
	blockedCount atomic.Int32
	afterCommit  func(*store.Reply)
	aroundScan   func(scan func())
}

func (t *hookedStore) Tail(ctx context.Context, shard string, after store.Position, wait time.Duration) (store.Log, error) {
	t.blockedCount.Add(1)
	t.tailMu.RLock()
	t.blockedCount.Add(-1)
	defer t.tailMu.RUnlock()
	return t.Store.Tail(ctx, shard, after, wait)
}

func (t *hookedStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	err := t.Store.Commit(ctx, shard, batch, reply)
	if t.afterCommit != nil {
		t.afterCommit(reply)
	}
	return err
}

func (t *hookedStore) Scan(ctx context.Context, shard string, table *store.Table, cursor string, limit int) (rows []store.Row, next string, err error) {
	scan := func() { rows, next, err = t.Store.Scan(ctx, shard, table, cursor, limit) }
	if t.aroundScan != nil {
		t.aroundScan(scan)
	} else {
		scan()
	}
	return rows, next, err
}

// withLogBlocked runs work while the mirror cannot fetch the log.
func (env *testEnv) withLogBlocked(work func()) {
	env.hooks.tailMu.Lock()
	defer env.hooks.tailMu.Unlock()
	work()
}

func (env *testEnv) commitBatch(st store.Store, batch store.Batch) *store.Reply {
	env.Helper()
	reply := new(store.Reply)
	require.NoError(env, st.Commit(env.Context(), shard, &batch, reply))
	return reply
}

func formatValue(n int) string { return fmt.Sprintf("%08d", n) }

func formatMember(n int) string { return fmt.Sprint("member", n) }

func newSwapGroup(table *store.Table, key, oldValue, newValue string) store.Group {
	return store.Group{Swaps: []store.Swap{{Table: table, Key: key, Old: []byte(oldValue), New: []byte(newValue)}}}
}

// newScoreBatch returns a batch that swaps one row of scoresTable.
func newScoreBatch(key, oldValue, newValue string, queries ...store.Query) store.Batch {
	return store.Batch{Version: 1, Groups: []store.Group{newSwapGroup(scoresTable, key, oldValue, newValue)}, Queries: queries}
}

// insertMembers inserts the members [first, end), each with its index as its value.
func (env *testEnv) insertMembers(table *store.Table, first, end int) {
	env.Helper()
	for first < end {
		batch := store.Batch{Version: 1}
		for ; first < end && len(batch.Groups) < 1000; first++ {
			batch.Groups = append(batch.Groups, newSwapGroup(table, formatMember(first), "", formatValue(first)))
		}
		env.commitBatch(env.otherProcess, batch)
	}
}

func newKeyQuery(table *store.Table, key string) store.Query {
	return store.Query{Table: table, Seek: store.SeekKey, Key: key}
}

func newRequest(queries ...store.Query) store.Request {
	return store.Request{Version: 1, Queries: queries}
}

func (env *testEnv) readFrom(st store.Store, request store.Request) *store.Reply {
	env.Helper()
	reply := new(store.Reply)
	require.NoError(env, st.Read(env.Context(), shard, &request, reply))
	return reply
}

// requireValue asserts the value of the first window of request, and reports whether the mirror served the
// read.
func (env *testEnv) requireValue(request store.Request, expected string) (local bool) {
	env.Helper()
	before := env.mirror.Stats().LocalReads
	require.Equal(env, expected, string(env.readFrom(env.mirror, request).Windows[0].Value))
	return env.mirror.Stats().LocalReads > before
}

// waitForLocalRead repeats requireValue until the mirror serves the read.
func (env *testEnv) waitForLocalRead(request store.Request, expected string) {
	env.Helper()
	testutil.WaitUntil(env, "the mirror serves the read", func() bool { return env.requireValue(request, expected) })
}

// addHeat queries the first member of table n times in one read, and reports whether the mirror served it.
func (env *testEnv) addHeat(table *store.Table, n int) (local bool) {
	env.Helper()
	request := newRequest()
	for range n {
		request.Queries = append(request.Queries, newKeyQuery(table, formatMember(0)))
	}
	return env.requireValue(request, formatValue(0))
}

func (env *testEnv) waitForStats(description string, condition func(mirror.Stats) bool) {
	env.Helper()
	testutil.WaitUntil(env, description, func() bool { return condition(env.mirror.Stats()) })
}

// requireVersionError asserts that err is a *store.VersionError that reports the shard version expected.
func requireVersionError(tb testing.TB, err error, expected uint64) {
	tb.Helper()
	var versionErr *store.VersionError
	require.ErrorAs(tb, err, &versionErr)
	require.Equal(tb, expected, versionErr.Actual)
}
