package redisstore_test

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

var (
	plainTable  = &store.Table{Name: "plain"}
	scoresTable = &store.Table{Name: "scores", Ordered: true, OrderLen: 16, TieLen: 8}
)

// TestMain raises the test parallelism above the CPU count, because most of these tests wait on servers.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

// openStore opens a store with a timeout that tolerates an overloaded machine, unless url sets its own.
func openStore(tb testing.TB, url string, options ...redisstore.Option) (st *redisstore.Store) {
	tb.Helper()
	defaults := []redisstore.Option{redisstore.WithLogger(slog.New(slog.DiscardHandler)), redisstore.WithTimeout(30 * time.Second)}
	require.NoError(tb, retryWhileUnavailable(tb, func() (err error) {
		st, err = redisstore.Open(tb.Context(), url, append(defaults, options...)...)
		return err
	}))
	tb.Cleanup(func() { require.NoError(tb, st.Close()) })
	return st
}

// retryWhileUnavailable repeats a call whose short timeout may expire before it reaches Redis.
func retryWhileUnavailable(tb testing.TB, call func() error) (err error) {
	tb.Helper()
	testutil.WaitUntil(tb, "the store is available", func() bool {
		if err = call(); errors.Is(err, store.ErrUnavailable) {
			tb.Log(err)
		}
		return !errors.Is(err, store.ErrUnavailable)
	})
	return err
}

// requireOutcomeUnknown asserts that a swap through a store with a short timeout fails with
// store.ErrOutcomeUnknown.
func requireOutcomeUnknown(tb testing.TB, st store.Store, key, old, value string) {
	tb.Helper()
	requireError(tb, retryWhileUnavailable(tb, func() error { return swapRow(st, key, old, value) }), store.ErrOutcomeUnknown, "")
}

// openShard opens a store and creates the shard "s" at version 1.
func openShard(tb testing.TB, url string, options ...redisstore.Option) *redisstore.Store {
	tb.Helper()
	st := openStore(tb, url, options...)
	require.NoError(tb, commitBatch(st, "s", &store.Batch{NewVersion: 1}))
	return st
}

// requireError asserts that err contains substring, matches expected unless that is nil, and does not match
// both store.ErrUnavailable and store.ErrOutcomeUnknown.
func requireError(tb testing.TB, err, expected error, substring string) {
	tb.Helper()
	require.ErrorContains(tb, err, substring)
	if expected != nil {
		require.ErrorIs(tb, err, expected)
	}
	if errors.Is(err, store.ErrUnavailable) {
		require.NotErrorIs(tb, err, store.ErrOutcomeUnknown)
	}
}

func commitBatch(st store.Store, shard string, batch *store.Batch) error {
	return st.Commit(context.Background(), shard, batch, new(store.Reply))
}

func newSwapGroup(table *store.Table, key, old, value string) store.Group {
	return store.Group{Swaps: []store.Swap{{Table: table, Key: key, Old: []byte(old), New: []byte(value)}}}
}

// swapRow changes a row of plainTable in shard "s", or fails with store.ErrConflict.
func swapRow(st store.Store, key, old, value string) error {
	return commitBatch(st, "s", &store.Batch{Version: 1, Shared: newSwapGroup(plainTable, key, old, value).Swaps})
}

func getRow(st store.Store, key string, replica bool) (string, error) {
	var reply store.Reply
	request := store.Request{Version: 1, Replica: replica, Queries: []store.Query{{Table: plainTable, Key: key}}}
	if err := st.Read(context.Background(), "s", &request, &reply); err != nil {
		return "", err
	}
	return string(reply.Windows[0].Value), nil
}

func requireRow(tb testing.TB, st store.Store, key, expected string) {
	tb.Helper()
	actual, err := getRow(st, key, false)
	require.NoError(tb, err)
	require.Equal(tb, expected, actual, "row %q", key)
}

// encodeScore returns a value of scoresTable, which sorts the highest score first.
func encodeScore(score, time int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(^score)^1<<63), uint64(time))
}

// countCalls returns how many times server has run command.
func countCalls(server *redistest.Server, command string) int {
	count, _, _ := strings.Cut(strings.TrimPrefix(server.ReadInfoField("cmdstat_"+command), "calls="), ",")
	n, _ := strconv.Atoi(count)
	return n
}

// requireVersionError asserts that err is a *store.VersionError that reports the shard version expected.
func requireVersionError(tb testing.TB, err error, expected uint64) {
	tb.Helper()
	var versionErr *store.VersionError
	require.ErrorAs(tb, err, &versionErr)
	require.Equal(tb, expected, versionErr.Actual)
}

func requireKeys(t *testing.T, server *redistest.Server, pattern string, expected ...string) {
	t.Helper()
	keys, err := server.MustRun("KEYS", pattern).AsStrSlice()
	require.NoError(t, err)
	require.ElementsMatch(t, expected, keys)
}

func formatMember(i int) string { return fmt.Sprintf("player:%07d", i) }

// insertScores inserts the given number of rows into scoresTable of shard "s", with scores spread over as many
// values.
func insertScores(tb testing.TB, st store.Store, rows int) {
	batch := store.Batch{Version: 1}
	for i := range rows {
		batch.Groups = append(batch.Groups, newSwapGroup(scoresTable, formatMember(i), "", string(encodeScore(int64(i)*7919%int64(rows), 1))))
		if len(batch.Groups) == st.Capabilities().BatchRows || i == rows-1 {
			require.NoError(tb, commitBatch(st, "s", &batch))
			batch.Groups = batch.Groups[:0]
		}
	}
}
