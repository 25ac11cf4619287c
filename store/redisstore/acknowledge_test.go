package redisstore_test

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func TestCommit_RunsWaitOnlyWithReplica(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	st := openShard(t, server.URL())
	require.NoError(t, swapRow(st, "k", "", "1"))
	require.Zero(t, countCalls(server, "wait"))
	replica := redistest.StartReplica(t, server.Addr)
	require.NoError(t, swapRow(st, "k", "1", "2"))
	require.Equal(t, "2", replica.MustRunString("HGET", "laurel:{s}:rows:plain", "k"))
	require.NotZero(t, countCalls(server, "wait"))
}

func TestReplicasParameter_SetsRequiredConfirmations(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	replica := redistest.StartReplica(t, server.Addr)
	longTimeout := openShard(t, server.URL()+"?replicas=1&timeout=30s")
	require.NoError(t, swapRow(longTimeout, "k", "", "1"))
	require.NoError(t, swapRow(longTimeout, "k", "1", "1"))
	requireOutcomeUnknown(t, openStore(t, server.URL()+"?replicas=2&timeout=2s"), "two", "", "1")

	replica.Pause()
	// A batch that only compares still depends on rows that the replica may lack.
	oneReplica := openStore(t, server.URL()+"?replicas=1&timeout=2s", redisstore.WithGracePeriod(0))
	requireOutcomeUnknown(t, oneReplica, "k", "1", "1")
	noReplicas := openStore(t, server.URL()+"?replicas=0")
	require.NoError(t, swapRow(noReplicas, "k", "1", "2"))
	require.Zero(t, noReplicas.Stats().Resent)
	require.Zero(t, noReplicas.Stats().Unreplicated)
}

// logBuffer collects log output, and is safe to read while the store writes to it.
type logBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) countOccurrences(substring string) int {
	l.Lock()
	defer l.Unlock()
	return strings.Count(l.text.String(), substring)
}

func TestCommit_ProceedsWithoutReplicaAfterGracePeriod(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	replica := redistest.StartReplica(t, server.Addr)
	openShard(t, server.URL())
	replica.Kill()

	var log logBuffer
	st := openStore(t, server.URL()+"?timeout=9s", redisstore.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	started := time.Now()
	require.NoError(t, swapRow(st, "k", "", "1"))
	require.GreaterOrEqual(t, time.Since(started), 10*time.Second)
	require.NoError(t, swapRow(st, "k", "1", "2"))
	waits := countCalls(server, "wait")
	require.NoError(t, swapRow(st, "k", "2", "3"))
	require.EqualValues(t, 3, st.Stats().Unreplicated)
	require.Equal(t, 1, log.countOccurrences("level=WARN"))
	require.Equal(t, waits, countCalls(server, "wait"))

	replica.Restart()
	testutil.WaitUntil(t, "the store detects the restarted replica", func() bool { return log.countOccurrences("no longer") == 1 })
	require.NoError(t, swapRow(st, "k", "3", "4"))
	require.Equal(t, "4", replica.MustRunString("HGET", "laurel:{s}:rows:plain", "k"))
	require.EqualValues(t, 3, st.Stats().Unreplicated)
}

// requireMajorityRule asserts that st, whose primary has no replica, acknowledges commits only after
// restoreMajority.
func requireMajorityRule(t *testing.T, st *redisstore.Store, restoreMajority func()) {
	t.Helper()
	requireOutcomeUnknown(t, st, "k", "", "1")
	require.Zero(t, st.Stats().Unreplicated)
	restoreMajority()
	testutil.WaitUntil(t, "a commit succeeds without a replica", func() bool { return swapRow(st, "k", "1", "1") == nil })
	require.NotZero(t, st.Stats().Unreplicated)
}

// These Sentinels have a failover timeout of one minute, and keep reporting the unreachable primary until
// then.
func TestUnreplicatedCommit_RequiresSentinelMajority(t *testing.T) {
	t.Parallel()
	set := redistest.StartSentinelSet(t)
	openShard(t, set.URL())
	set.Proxy.PartitionServers()
	// After a restart, only the Sentinels know that there was a replica.
	set.Primary.MustRun("CONFIG", "SET", "appendonly", "yes")
	testutil.WaitUntil(t, "the primary has saved", func() bool {
		return set.Primary.ReadInfoField("aof_rewrite_in_progress") == "0" && set.Primary.ReadInfoField("aof_rewrite_scheduled") == "0"
	})
	set.Primary.MustRun("CONFIG", "REWRITE")
	set.Primary.Restart()
	require.Equal(t, "0", set.Primary.ReadInfoField("repl_backlog_active"))

	st := openStore(t, set.URL()+"?timeout=3s", redisstore.WithGracePeriod(time.Second))
	requireMajorityRule(t, st, func() {
		set.Replica.Kill()
		set.Sentinels[0].Kill()
		set.Proxy.EndPartition()
	})
}

func TestUnreplicatedCommit_RequiresClusterMajority(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	openShard(t, cluster.URL())
	st := openStore(t, cluster.URL()+"?timeout=4s", redisstore.WithGracePeriod(time.Second))
	owner := cluster.FindOwner("{s}")
	cluster.Replicas[owner].Kill()
	cluster.Primaries[(owner+1)%3].Pause()
	cluster.Primaries[(owner+2)%3].Pause()
	requireMajorityRule(t, st, cluster.Primaries[(owner+1)%3].Resume)
}

func TestConcurrentCommits_ShareWaitPerNode(t *testing.T) {
	t.Parallel()
	const shards, rounds = 48, 5
	cluster := redistest.StartCluster(t)
	st := openStore(t, cluster.URL()+"?timeout=30s")
	countClusterCalls := func(command string) (n int) {
		for _, primary := range cluster.Primaries {
			n += countCalls(primary, command)
		}
		return n
	}
	var writers sync.WaitGroup
	for shard := range shards {
		require.NoError(t, commitBatch(st, fmt.Sprint(shard), &store.Batch{NewVersion: 1}))
	}
	before := countClusterCalls("wait")
	for shard := range shards {
		writers.Go(func() {
			for round := range rounds {
				batch := store.Batch{Version: 1, Groups: []store.Group{newSwapGroup(plainTable, fmt.Sprint(round), "", "v")}}
				assert.NoError(t, commitBatch(st, fmt.Sprint(shard), &batch))
			}
		})
	}
	writers.Wait()
	waitCount := countClusterCalls("wait") - before
	require.NotZero(t, waitCount)
	require.Less(t, waitCount, shards*rounds)
}
