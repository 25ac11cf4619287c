package embedded

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

var (
	plainTable  = &store.Table{Name: "plain"}
	rankedTable = &store.Table{Name: "ranked", Ordered: true, OrderLen: 2, TieLen: 1}
)

func openStore(t testing.TB, dir string, options ...Option) *Store {
	t.Helper()
	s, err := Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func commitBatch(s *Store, shard string, batch store.Batch) error {
	return s.Commit(context.Background(), shard, &batch, &store.Reply{})
}

func createShard(t testing.TB, s *Store, shard string) {
	t.Helper()
	require.NoError(t, commitBatch(s, shard, store.Batch{NewVersion: 1}))
}

func swapRow(s *Store, shard string, table *store.Table, key, oldValue, newValue string) error {
	return commitBatch(s, shard, store.Batch{Version: 1, Shared: []store.Swap{{Table: table, Key: key, Old: []byte(oldValue), New: []byte(newValue)}}})
}

func readWindows(t testing.TB, s *Store, shard string, queries ...store.Query) []store.Window {
	t.Helper()
	var reply store.Reply
	require.NoError(t, s.Read(context.Background(), shard, &store.Request{Version: 1, Queries: queries}, &reply))
	return reply.Windows
}

func formatStepKey(n int) string { return fmt.Sprintf("%06d", n) }

// commitStep commits step n, counted from 1. It stores n in the "steps" row and adds one row to each table.
func commitStep(s *Store, shard string, n, padding int) error {
	count := store.Swap{Table: plainTable, Key: "steps", New: []byte(formatStepKey(n))}
	if n > 1 {
		count.Old = []byte(formatStepKey(n - 1))
	}
	value := []byte(formatStepKey(n) + strings.Repeat("x", padding))
	return commitBatch(s, shard, store.Batch{Version: 1, Shared: []store.Swap{
		count, {Table: rankedTable, Key: formatStepKey(n), New: value}, {Table: plainTable, Key: formatStepKey(n), New: value},
	}})
}

// verifySteps returns the number of steps in shard, and fails the test if any step is partially applied.
func verifySteps(t *testing.T, s *Store, shard string) int {
	t.Helper()
	windows := readWindows(t, s, shard, store.Query{Table: plainTable, Key: "steps"}, store.Query{Table: rankedTable, Seek: store.SeekStart},
		store.Query{Table: rankedTable, Seek: store.SeekStart, Count: 1 << 30})
	n, _ := strconv.Atoi(string(windows[0].Value)) // a missing row parses as 0
	scanned, _, err := s.Scan(t.Context(), shard, plainTable, "", 1<<30)
	require.NoError(t, err)
	require.Equal(t, n, windows[1].Total, "total of the ordered table")
	require.Len(t, windows[2].Rows, n, "rows of the ordered table")
	require.Len(t, scanned, n+min(n, 1), "rows of the plain table")
	for i, row := range windows[2].Rows {
		expected := formatStepKey(i + 1)
		require.Equal(t, expected, string(row.Key))
		require.True(t, strings.HasPrefix(string(row.Value), expected), "step %s has the value %.20q", expected, row.Value)
		require.Equal(t, row.Value, scanned[i].Value, "step %s differs between the tables", expected)
	}
	return n
}

func getTables(t *testing.T, s *Store, name string) map[string]*tableState {
	t.Helper()
	sh, err := s.readLockShard(name)
	require.NoError(t, err)
	defer sh.mu.RUnlock()
	return sh.tables
}
