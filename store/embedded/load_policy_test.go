package embedded

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

func isLoaded(t *testing.T, s *Store) bool {
	return getTables(t, s, "a")[rankedTable.Name].index.Load() != nil
}

func TestEviction_UnloadsOnlyIdleTables(t *testing.T) {
	s, n := openInMemory(t), 0
	writeStep := func() {
		n++
		require.NoError(t, commitStep(s, "a", n, 0))
	}
	for name, use := range map[string]func(){
		"writes": writeStep,
		"seeks":  func() { readWindows(t, s, "a", store.Query{Table: rankedTable, Seek: store.SeekEnd}) },
		"gets":   func() { readWindows(t, s, "a", store.Query{Table: rankedTable, Key: formatStepKey(1)}) },
	} {
		writeStep()
		for range 2 * maxIdleSweeps {
			use()
			s.evictIdleTables()
			require.True(t, isLoaded(t, s), "a table in use by %s was evicted", name)
		}
		for range maxIdleSweeps {
			readWindows(t, s, "a", store.Query{Table: rankedTable, Seek: store.SeekStart})
			s.evictIdleTables()
		}
		require.False(t, isLoaded(t, s), "reading only the row count must not keep a table loaded")
	}
	require.Equal(t, n, verifySteps(t, s, "a"))
}

func TestEviction_IsSafeDuringReadsAndCommits(t *testing.T) {
	s := openInMemory(t)
	for n := 1; n <= 50; n++ {
		var background sync.WaitGroup
		var err error
		background.Go(func() { err = commitStep(s, "a", n, 0) })
		background.Go(func() {
			for range 4 * maxIdleSweeps {
				s.evictIdleTables()
			}
		})
		readWindows(t, s, "a", store.Query{Table: rankedTable, Seek: store.SeekEnd})
		background.Wait()
		require.NoError(t, err)
		require.Equal(t, n, verifySteps(t, s, "a"))
	}
}

func TestDiskLookups_TriggerTableLoad(t *testing.T) {
	s := openInMemory(t)
	require.NoError(t, commitStep(s, "a", 1, 0))
	s = reopenStore(t, s)
	for !isLoaded(t, s) {
		window := readWindows(t, s, "a", store.Query{Table: rankedTable, Key: formatStepKey(1)})[0]
		require.Equal(t, formatStepKey(1), string(window.Value))
	}
}
