package mirror_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
)

func TestLoad_MatchesRedisUnderConcurrentWrites(t *testing.T) {
	const rows, writers = 30_000, 2
	env := newTestEnv(t, eagerConfig)
	env.insertMembers(scoresTable, 0, rows)
	writerCtx, stop := context.WithCancel(t.Context())
	defer stop()
	var workers errgroup.Group
	for w, writer := range [writers]store.Store{env.otherProcess, env.mirror} {
		workers.Go(func() error {
			random, values := rand.New(rand.NewPCG(1, uint64(w))), map[int]string{}
			for writerCtx.Err() == nil {
				batch, first := store.Batch{Version: 1}, random.IntN(rows)
				for i := range 200 {
					n := (first+i)%(rows/writers)*writers + w
					old, written := values[n]
					if !written {
						old = formatValue(n)
					}
					values[n] = formatValue(random.IntN(rows))[:8*min(random.IntN(4), 1)]
					batch.Groups = append(batch.Groups, newSwapGroup(scoresTable, formatMember(n), old, values[n]))
				}
				if err := writer.Commit(t.Context(), shard, &batch, new(store.Reply)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "absent")), "")
	stop()
	require.NoError(t, workers.Wait())
	allRows := newRequest(store.Query{Table: scoresTable, Seek: store.SeekStart, Count: rows})
	require.Equal(t, env.readFrom(env.otherProcess, allRows).Windows, env.readFrom(env.mirror, allRows).Windows)
	stats := env.mirror.Stats()
	require.EqualValues(t, 1, stats.Loads)
	require.Zero(t, stats.Drops)
}

func TestFollower_PollsLogWithoutReaders(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "a")), "")
	empty := env.mirror.Stats().Bytes
	env.insertMembers(scoresTable, 0, 1000)
	env.waitForStats("the rows arrive", func(s mirror.Stats) bool { return s.Bytes > empty })
}

func TestLogGap_ReloadsTable(t *testing.T) {
	for name, test := range map[string]struct {
		// When injectFault runs, member 0 has the value 1, and the saved snapshot has the value 0.
		injectFault func(*testEnv)
		expected    string
	}{
		"trimmed log": {func(env *testEnv) {
			env.commitBatch(env.otherProcess, newScoreBatch(formatMember(0), formatValue(1), formatValue(2)))
			keys, err := env.server.MustRun("SCAN", "0", "COUNT", "1000", "TYPE", "stream").ToArray()
			require.NoError(env, err)
			logs, err := keys[1].AsStrSlice()
			require.NoError(env, err)
			env.server.MustRun("XTRIM", logs[0], "MAXLEN", "1")
		}, formatValue(2)},
		"older snapshot": {func(env *testEnv) { env.server.Restart() }, formatValue(0)},
		"older snapshot, written again": {func(env *testEnv) {
			env.server.Restart()
			env.waitForRedis()
			env.commitBatch(env.otherProcess, newScoreBatch("another", "", formatValue(5)))
			env.commitBatch(env.mirror, newScoreBatch("a third", "", formatValue(6)))
		}, formatValue(0)},
		"shard recreated": {func(env *testEnv) {
			env.commitBatch(env.otherProcess, store.Batch{Version: 1, Destroy: true})
			env.commitBatch(env.otherProcess, store.Batch{NewVersion: 1})
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			env, request := newTestEnv(t, eagerConfig), newRequest(newKeyQuery(scoresTable, formatMember(0)))
			env.insertMembers(scoresTable, 0, 1)
			env.server.MustRun("SAVE")
			env.commitBatch(env.otherProcess, newScoreBatch(formatMember(0), formatValue(0), formatValue(1)))
			env.waitForLocalRead(request, formatValue(1))
			env.withLogBlocked(func() {
				test.injectFault(env)
				env.waitForRedis()
			})
			env.waitForLocalRead(request, test.expected)
			stats := env.mirror.Stats()
			require.EqualValues(t, 1, stats.Gaps)
			require.EqualValues(t, 2, stats.Loads)
		})
	}
}

// The scan reads a write that is lost before the log is fetched, so the log itself has no gap.
func TestLoad_DiscardsWriteLostAfterScan(t *testing.T) {
	for name, writtenAgain := range map[string]bool{"shorter log": false, "log of equal length": true} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t, eagerConfig)
			env.server.MustRun("SAVE")
			env.hooks.aroundScan = func(scan func()) {
				env.hooks.aroundScan = nil
				env.withLogBlocked(func() {
					env.commitBatch(env.otherProcess, newScoreBatch("lost", "", formatValue(1)))
					scan()
					env.server.Restart()
					env.waitForRedis()
					if writtenAgain {
						env.commitBatch(env.otherProcess, newScoreBatch("another", "", formatValue(2)))
					}
				})
			}
			env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "lost")), "")
		})
	}
}

func TestRead_CountsLogWaitTowardTimeout(t *testing.T) {
	env, request := newTestEnv(t, mirror.Config{Eager: true, Timeout: time.Nanosecond}), newRequest(newKeyQuery(scoresTable, "a"))
	env.waitForLocalRead(request, "")
	readResult := make(chan error)
	env.withLogBlocked(func() {
		testutil.WaitUntil(t, "a fetch is blocked", func() bool { return env.hooks.blockedCount.Load() > 0 })
		env.server.MustRun("XTRIM", "laurel:{s}:log", "MAXLEN", "0")
		go func() { readResult <- env.mirror.Read(t.Context(), shard, &request, new(store.Reply)) }()
		testutil.WaitUntil(t, "the read waits for the log", func() bool { return env.mirror.CountWaiters(shard) > 0 })
	})
	err := <-readResult
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.NotErrorIs(t, err, context.DeadlineExceeded)
}

// waitForRedis waits until both stores have reconnected to the server.
func (env *testEnv) waitForRedis() {
	for _, st := range []store.Store{env.otherProcess, env.hooks.Store} {
		testutil.WaitUntil(env, "Redis responds", func() bool {
			_, err := st.Tail(env.Context(), shard, store.Position{}, 0)
			return !errors.Is(err, store.ErrUnavailable)
		})
	}
}

func TestRedisRestartedEmpty_DropsTable(t *testing.T) {
	env, request := newTestEnv(t, eagerConfig), newRequest(newKeyQuery(scoresTable, formatMember(0)))
	env.insertMembers(scoresTable, 0, 1)
	env.waitForLocalRead(request, formatValue(0))
	env.server.Kill()
	for range 2 {
		require.ErrorIs(t, env.mirror.Read(t.Context(), shard, &request, new(store.Reply)), store.ErrUnavailable)
	}
	env.server.Restart()
	env.waitForRedis()
	err := env.mirror.Read(t.Context(), shard, &request, new(store.Reply))
	requireVersionError(t, err, 0)
	env.waitForStats("the table is dropped", func(s mirror.Stats) bool { return s.Tables == 0 && s.Bytes == 0 })
}

func TestOutage_RetainsTables(t *testing.T) {
	env, request := newTestEnv(t, eagerConfig), newRequest(newKeyQuery(scoresTable, formatMember(0)))
	env.insertMembers(scoresTable, 0, 1)
	env.waitForLocalRead(request, formatValue(0))
	env.server.MustRun("SAVE")
	env.server.Kill()
	require.Error(t, env.mirror.Read(t.Context(), shard, &request, new(store.Reply)))
	env.server.Restart()
	env.waitForRedis()
	env.waitForLocalRead(request, formatValue(0))
	require.EqualValues(t, 1, env.mirror.Stats().Loads)
}

func TestCommit_HandlesFaultAfterWrite(t *testing.T) {
	for name, test := range map[string]struct {
		injectFault func(*testEnv)
		expected    error
	}{
		"Redis is killed":        {func(env *testEnv) { env.server.Kill() }, store.ErrOutcomeUnknown},
		"the shard is destroyed": {func(env *testEnv) { env.commitBatch(env.otherProcess, store.Batch{Version: 1, Destroy: true}) }, store.ErrOutcomeUnknown},
		"the version changes":    {func(env *testEnv) { env.commitBatch(env.otherProcess, store.Batch{Version: 1, NewVersion: 2}) }, nil},
		"the table outgrows the mirror, and the version changes": {func(env *testEnv) {
			env.commitBatch(env.otherProcess, newScoreBatch("large", "", strings.Repeat("9", store.MaxValue)))
			env.commitBatch(env.otherProcess, store.Batch{Version: 1, NewVersion: 2})
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t, mirror.Config{Eager: true, Budget: 32 << 10})
			env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "a")), "")
			env.hooks.afterCommit = func(reply *store.Reply) {
				clearPositions(reply)
				test.injectFault(env)
			}
			batch, reply := newScoreBatch("a", "", formatValue(1), newKeyQuery(scoresTable, "a")), new(store.Reply)
			err := env.mirror.Commit(t.Context(), shard, &batch, reply)
			require.ErrorIs(t, err, test.expected)
			require.NotErrorIs(t, err, store.ErrUnavailable)
			require.NotErrorAs(t, err, new(*store.VersionError))
			if err == nil {
				require.True(t, reply.Applied[0])
				require.Len(t, reply.Windows, 1)
				require.Equal(t, formatValue(1), string(reply.Windows[0].Value))
			}
		})
	}
}

func TestChangedDescription_ReloadsTable(t *testing.T) {
	env := newTestEnv(t, eagerConfig)
	env.waitForLocalRead(newRequest(newKeyQuery(scoresTable, "a")), "")
	shorter := &store.Table{Name: scoresTable.Name, Ordered: true, OrderLen: 1}
	env.commitBatch(env.otherProcess, store.Batch{Version: 1, Groups: []store.Group{newSwapGroup(shorter, "a", "", "1")}})
	env.waitForStats("the table is dropped", func(s mirror.Stats) bool { return s.Tables == 0 })
	env.waitForLocalRead(newRequest(newKeyQuery(shorter, "a")), "1")
}
