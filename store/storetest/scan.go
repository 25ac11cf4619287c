package storetest

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

// scanTable scans all of table, calling afterPage after each page, and returns its rows by key.
func (f *fixture) scanTable(table *store.Table, limit int, afterPage func()) map[string]string {
	f.Helper()
	var allRows []store.Row
	for cursor, first := "", true; first || cursor != ""; first = false {
		rows, next, err := f.reader.Scan(f.Context(), f.shard, table, cursor, limit)
		require.NoError(f, err)
		allRows, cursor = append(allRows, rows...), next
		afterPage()
	}
	values := map[string]string{}
	for _, row := range allRows {
		values[string(row.Key)] = string(row.Value)
	}
	return values
}

func testScan(f *fixture) {
	const rowCount = 1000
	for _, table := range []*store.Table{plainTable, rankedTable} {
		f.verifyTables(table)
		f.setRows(table, generateRows(rowCount)...)
		for _, limit := range []int{1, 10, rowCount - 1, rowCount, 10 * rowCount} {
			pages := 0
			f.requireRows("the scan of", table, f.scanTable(table, limit, func() { pages++ }))
			if limit <= 10 {
				require.Greater(f, pages, 1, "a limit of %d returned all %d rows in one page", limit, rowCount)
			}
		}
	}
}

// A scan in sort key order would miss the rows that move to before its cursor.
func testScanUnderWrites(f *fixture) {
	const rowCount = 600
	pairs := generateRows(rowCount)
	f.setRows(rankedTable, pairs...)
	page := 0
	seen := f.scanTable(rankedTable, 40, func() {
		if page++; page > 20 {
			return
		}
		changes := []string{fmt.Sprint("temporary", page), "50", fmt.Sprint("temporary", page-1), ""}
		for i := page; i < rowCount; i += 20 {
			changes = append(changes, pairs[2*i], "  moved")
		}
		f.setRows(rankedTable, changes...)
	})
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(f, []string{pairs[i+1], "  moved"}, seen[pairs[i]], "scanned value of %s", pairs[i])
	}
}

func testScanPositions(f *fixture) {
	const rowCount = 600
	f.setRows(rankedTable, generateRows(rowCount)...)
	position, volatile := f.currentPosition(), f.reader.Capabilities().Volatile
	positions, seen := store.NewPositionSet(position), 0
	for page, err := range store.ScanPages(f.Context(), f.reader, f.shard, rankedTable, 100) {
		require.NoError(f, err)
		seen += len(page.Rows)
		if volatile {
			require.Equal(f, f.currentPosition(), page.Position)
		}
		f.setRows(plainTable, "seen", fmt.Sprint(seen, page.Position))
		log, err := f.reader.Tail(f.Context(), f.shard, position, 0)
		require.NoError(f, err)
		position = log.End
		positions.Extend(log.Marks...)
		require.True(f, positions.Has(page.Position), "%+v must contain %+v", positions, page.Position)
		require.False(f, positions.Has(store.Position{Seq: page.Position.Seq, Mark: page.Position.Mark ^ 2}), "%+v must check the mark of %+v", positions, page.Position)
	}
	require.GreaterOrEqual(f, seen, rowCount)
}
