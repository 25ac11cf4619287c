package mirror_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/store"
)

// The later steps of a sharded read reuse fetches that other readers started. They must still count every row
// that another process added to any shard before the read started.
func TestShardedRead_IsNeverStale(t *testing.T) {
	const rows, readers = 300, 8
	env := newTestEnv(t, eagerConfig)
	shards := rank.Shards{Store: env.mirror, Names: []string{"a", "b", "c"}, Version: 1}
	for _, name := range shards.Names {
		require.NoError(t, env.otherProcess.Commit(t.Context(), name, &store.Batch{NewVersion: 1}, new(store.Reply)))
	}
	addMember := func(n int) error {
		homeShard := shards.Names[rank.ShardIndex(formatMember(n), len(shards.Names))]
		return env.otherProcess.Commit(t.Context(), homeShard, new(newScoreBatch(formatMember(n), "", formatValue(rows-n))), new(store.Reply))
	}
	// The first member stays last, so its position is the number of the others.
	countOthers := func() (int, error) {
		call := rank.NewCall()
		defer call.Release()
		call.AddQuery(newKeyQuery(scoresTable, formatMember(0)))
		if err := shards.Read(t.Context(), call); err != nil {
			return 0, err
		}
		return call.Windows[0].Position, nil
	}
	require.NoError(t, addMember(0))
	env.waitForStats("every shard is mirrored", func(s mirror.Stats) bool {
		_, err := countOthers()
		require.NoError(t, err)
		return s.Tables == len(shards.Names)
	})

	var added atomic.Int64
	workers, ctx := errgroup.WithContext(t.Context())
	workers.Go(func() (err error) {
		for n := 1; n < rows && err == nil; n++ {
			if err = addMember(n); err == nil {
				added.Add(1)
			}
		}
		return err
	})
	for range readers {
		workers.Go(func() error {
			for minimum := 0; minimum < rows-1 && ctx.Err() == nil; {
				minimum = int(added.Load())
				if actual, err := countOthers(); err != nil {
					return err
				} else if actual < minimum {
					return fmt.Errorf("counted %d rows after %d had been added", actual, minimum)
				}
			}
			return nil
		})
	}
	require.NoError(t, workers.Wait())
	require.NotZero(t, env.mirror.Stats().LocalReads)
}
