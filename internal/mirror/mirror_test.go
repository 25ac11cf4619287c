package mirror_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/internal/testutil/leaktest"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/storetest"
)

func TestStore_PassesConformanceSuite(t *testing.T) {
	for name, config := range map[string]mirror.Config{
		"eager":    eagerConfig,
		"churning": {Threshold: 1, Period: time.Millisecond, Budget: 32 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			server := redistest.StartSingle(t)
			var localReads, localCommits uint64
			storetest.Run(t, func(t *testing.T) (writer, reader store.Store) {
				url := server.URL() + "?prefix=" + rand.Text()
				writerMirror, readerMirror := openMirror(t, openUnmirrored(t, url), config), openMirror(t, openUnmirrored(t, url), config)
				t.Cleanup(func() {
					localReads += readerMirror.Stats().LocalReads
					localCommits += writerMirror.Stats().LocalCommits
				})
				return writerMirror, readerMirror
			})
			if config.Eager {
				require.NotZero(t, localReads)
				require.NotZero(t, localCommits)
			}
		})
	}
}

// Two processes each update one row in two tables atomically. Every read must return equal values from both
// tables, and include every commit that was acknowledged before it started.
func TestRead_IsNeverStale(t *testing.T) {
	const commits, readers = 400, 16
	env, secondTable := newTestEnv(t, eagerConfig), newOrderedTable("second")
	env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "a"), newKeyQuery(secondTable, "a")), "")
	var acknowledged [2]atomic.Int64
	valueAt := func(n int64) string { return formatValue(int(n))[:8*min(n, 1)] }
	workers, ctx := errgroup.WithContext(t.Context())
	for w, writer := range []store.Store{env.otherProcess, env.mirror} {
		key := formatMember(w)
		workers.Go(func() error {
			var reply store.Reply
			for n := range int64(commits) {
				batch := newScoreBatch(key, valueAt(n), valueAt(n+1), newKeyQuery(secondTable, key))
				batch.Groups = append(batch.Groups, newSwapGroup(secondTable, key, valueAt(n), valueAt(n+1)))
				if err := writer.Commit(ctx, shard, &batch, &reply); err != nil {
					return err
				}
				if actual := string(reply.Windows[0].Value); actual != valueAt(n+1) {
					return fmt.Errorf("commit %d returned %q", n+1, actual)
				}
				acknowledged[w].Add(1)
			}
			return nil
		})
		for range readers / 2 {
			workers.Go(func() error {
				var reply store.Reply
				request := newRequest(newKeyQuery(scoresTable, key), newKeyQuery(secondTable, key))
				for minimum := int64(0); minimum < commits && ctx.Err() == nil; {
					minimum = acknowledged[w].Load()
					if err := env.mirror.Read(ctx, shard, &request, &reply); err != nil {
						return err
					}
					if a, b := string(reply.Windows[0].Value), string(reply.Windows[1].Value); a != b || a < valueAt(minimum) {
						return fmt.Errorf("read %q and %q after commit %d", a, b, minimum)
					}
				}
				return nil
			})
		}
	}
	require.NoError(t, workers.Wait())
	stats := env.mirror.Stats()
	require.EqualValues(t, commits, stats.LocalCommits)
	require.Zero(t, stats.Drops)
	require.Less(t, stats.Fetches, stats.LocalReads, "readers must share fetches")
}

func TestRead_TakesVersionFromLog(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	env.insertMembers(scoresTable, 0, 1)
	request := newRequest(newKeyQuery(scoresTable, formatMember(0)))
	env.waitForLocalRead(request, formatValue(0))
	env.withLogBlocked(func() {
		env.commitBatch(env.otherProcess, store.Batch{Version: 1, NewVersion: 2})
		env.requireValue(store.Request{Version: 2, Queries: request.Queries, MaxStaleness: time.Hour}, formatValue(0))
	})
	err := env.mirror.Read(t.Context(), shard, &request, new(store.Reply))
	requireVersionError(t, err, 2)
}

func TestRead_IsStaleOnlyWithinMaxStaleness(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	env.insertMembers(scoresTable, 0, 1)
	request := newRequest(newKeyQuery(scoresTable, formatMember(0)))
	env.waitForLocalRead(request, formatValue(0))
	env.withLogBlocked(func() {
		env.commitBatch(env.otherProcess, newScoreBatch(formatMember(0), formatValue(0), formatValue(1)))
		request.MaxStaleness = time.Hour
		env.requireValue(request, formatValue(0))
	})
	request.MaxStaleness = time.Nanosecond
	env.requireValue(request, formatValue(1))
}

func TestRead_CancellationDoesNotAffectOtherReaders(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	request := newRequest(newKeyQuery(scoresTable, "a"))
	env.waitForLocalRead(request, "")
	uncancelledResult := make(chan error)
	env.withLogBlocked(func() {
		go func() { uncancelledResult <- env.mirror.Read(t.Context(), shard, &request, new(store.Reply)) }()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		require.ErrorIs(t, env.mirror.Read(ctx, shard, &request, new(store.Reply)), store.ErrUnavailable)
	})
	require.NoError(t, <-uncancelledResult)
}

func TestSpeculativeRead_ReflectsOwnCommits(t *testing.T) {
	for _, hasPositions := range []bool{true, false} {
		env := newTestEnv(t, eagerConfig)
		if !hasPositions {
			env.hooks.afterCommit = clearPositions
		}
		env.insertMembers(plainTable, 0, 1)
		env.insertMembers(scoresTable, 0, 1)
		request := newRequest(store.Query{Table: scoresTable, Key: formatMember(0)}, store.Query{Table: plainTable, Key: formatMember(0)})
		request.Speculative, request.Clock = true, true
		env.waitForLocalRead(request, formatValue(0))
		for n := range 50 {
			batch := newScoreBatch(formatMember(0), formatValue(n), formatValue(n+1))
			batch.Groups = append(batch.Groups, newSwapGroup(scoresTable, "rejected", formatValue(1), formatValue(2)))
			env.commitBatch(env.mirror, batch)
			require.True(t, env.requireValue(request, formatValue(n+1)), "the mirror must serve a speculative read")
		}
		env.requireValue(newRequest(newKeyQuery(scoresTable, "rejected")), "")
		env.withLogBlocked(func() {
			reply := env.readFrom(env.mirror, request)
			storeTime := env.readFrom(env.otherProcess, store.Request{Version: 1, Clock: true}).Now
			require.False(t, reply.Windows[1].Found)
			require.WithinDuration(t, storeTime, reply.Now, time.Minute)
		})
	}
}

func TestCommit_SucceedsWhileFetchIsBlocked(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	request := newRequest(newKeyQuery(scoresTable, "a"))
	env.waitForLocalRead(request, "")
	env.withLogBlocked(func() {
		env.waitForStats("a fetch is blocked", func(mirror.Stats) bool { return env.hooks.blockedCount.Load() > 0 })
		env.commitBatch(env.mirror, newScoreBatch("a", "", formatValue(1)))
	})
	env.waitForLocalRead(request, formatValue(1))
}

func clearPositions(reply *store.Reply) {
	reply.Before, reply.After = store.Position{}, store.Position{}
}

func TestPlainTable_IsReadFromInnerStore(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	env.insertMembers(plainTable, 0, 1)
	env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "a")), "")
	get := store.Query{Table: plainTable, Key: formatMember(0)}
	require.False(t, env.requireValue(newRequest(get, newKeyQuery(scoresTable, "a")), formatValue(0)))
	require.Equal(t, 1, env.mirror.Stats().Tables)
}

func TestLocalRead_DoesNotAllocate(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	env.insertMembers(scoresTable, 0, 10)
	request, reply := newRequest(newKeyQuery(scoresTable, formatMember(3))), new(store.Reply)
	env.waitForLocalRead(request, formatValue(3))
	request.MaxStaleness = time.Hour
	env.withLogBlocked(func() {
		require.Zero(t, testing.AllocsPerRun(1000, func() {
			require.NoError(t, env.mirror.Read(t.Context(), shard, &request, reply))
		}))
	})
}

func TestClose_StopsGoroutinesAndReleasesTables(t *testing.T) {
	env := newTestEnv(t, mirror.Config{Threshold: 1})
	env.insertMembers(scoresTable, 0, 1)
	large := newOrderedTable("large")
	env.insertMembers(large, 0, 20_000)
	running := goleak.IgnoreCurrent()
	m := openMirror(t, openUnmirrored(t, env.server.URL()), mirror.Config{Threshold: 1})
	env.mirror = m
	env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, formatMember(0))), formatValue(0))
	for stats := m.Stats(); stats.Loading+stats.Tables < 2; stats = m.Stats() {
		env.addHeat(large, 500)
	}
	require.NoError(t, m.Close())
	require.NoError(t, leaktest.Find(running))
	stats := m.Stats()
	require.Zero(t, stats.Tables)
	require.Zero(t, stats.Loading)
	require.Zero(t, stats.Bytes)
}
