package embedded

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

func withMemoryLimit(limitBytes int64) Option {
	return func(s *Store) { s.memory.limitBytes = limitBytes }
}

func TestIndexMemory_RefusesOversizedTableAndServesOthers(t *testing.T) {
	const padding = 20_000
	dir := t.TempDir()
	s := openStore(t, dir, withMemoryLimit(8<<20))
	createShard(t, s, "large")
	createShard(t, s, "small")
	var err error
	stepCount := 0
	for ; stepCount < 1000; stepCount++ {
		if err = commitStep(s, "large", stepCount+1, padding); err != nil {
			break
		}
	}
	require.ErrorContains(t, err, "raise the memory limit of 8.0 MiB")
	require.NoError(t, commitStep(s, "small", 1, 0))
	require.NoError(t, commitStep(s, "small", 2, 0))
	require.NoError(t, s.Close())
	require.Zero(t, s.memory.usedBytes.Load())

	s = openStore(t, dir, withMemoryLimit(2<<20))
	for range 2 {
		request := store.Request{Version: 1, Queries: []store.Query{{Table: rankedTable, Seek: store.SeekStart, Count: 1}}}
		err = s.Read(t.Context(), "large", &request, &store.Reply{})
		require.ErrorIs(t, err, store.ErrUnavailable)
		require.ErrorContains(t, err, "raise the memory limit of 2.0 MiB")
		require.Zero(t, s.memory.usedBytes.Load())
	}
	requiredBytes, limitBytes := s.IndexMemory()
	require.Greater(t, requiredBytes, limitBytes)
	require.Equal(t, 2, verifySteps(t, s, "small"))
	require.NoError(t, s.Close())
	require.Equal(t, stepCount, verifySteps(t, openStore(t, dir, withMemoryLimit(8<<20)), "large"))
}

func TestDetectMemoryLimit_HonorsGoMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	require.EqualValues(t, 200<<20, DetectMemoryLimit())
}
