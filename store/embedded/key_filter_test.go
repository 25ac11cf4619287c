package embedded

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

func insertRows(t *testing.T, s *Store, from, to int) {
	batch := store.Batch{Version: 1}
	for i := from; i < to; i++ {
		batch.Shared = append(batch.Shared, store.Swap{Table: plainTable, Key: strconv.Itoa(i), New: []byte("seen")})
	}
	require.NoError(t, commitBatch(s, "a", batch))
}

func TestKeyFilter_ContainsKeysAddedBeforeDuringAndAfterScan(t *testing.T) {
	s, rowCount := openInMemory(t), 20_000
	insertRows(t, s, 0, rowCount)
	table := getTables(t, s, "a")[plainTable.Name]
	for f := table.filter.Load(); f == nil || f.existingKeys.Load() == nil || len(f.segments) < 2; f = table.filter.Load() {
		insertRows(t, s, rowCount, rowCount+100)
		if rowCount += 100; f != nil && f.existingKeys.Load() != nil {
			f.remainingCapacity = 0 // simulates a full last segment
		}
	}
	filter, falsePositives := table.filter.Load(), 0
	for i := range rowCount {
		require.False(t, filter.excludesKey([]byte(strconv.Itoa(i))), "the filter excludes row %d of %d", i, rowCount)
		if !filter.excludesKey([]byte(strconv.Itoa(rowCount + i))) {
			falsePositives++
		}
	}
	require.LessOrEqual(t, falsePositives, rowCount/100)
	for _, i := range []int{0, rowCount / 2, rowCount - 1} {
		require.ErrorIs(t, swapRow(s, "a", plainTable, strconv.Itoa(i), "", "again"), store.ErrConflict)
	}
}

func TestKeyFilter_IsRebuiltAfterManyDeletions(t *testing.T) {
	s := openInMemory(t)
	insertRows(t, s, 0, 1)
	table, filters := getTables(t, s, "a")[plainTable.Name], map[*keyFilter]bool{}
	for round := 1; round < 200; round++ {
		insertRows(t, s, 100*round, 100*round+100)
		removal := store.Batch{Version: 1}
		for i := range 100 {
			removal.Shared = append(removal.Shared, store.Swap{Table: plainTable, Key: strconv.Itoa(100*round + i), Old: []byte("seen")})
		}
		require.NoError(t, commitBatch(s, "a", removal))
		if f := table.filter.Load(); f != nil {
			filters[f] = true
		}
	}
	require.GreaterOrEqual(t, len(filters), 2, "the filter was not rebuilt after 20,000 inserts and deletions")
}
