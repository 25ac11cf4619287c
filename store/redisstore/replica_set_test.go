package redisstore_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

// replicatedPrimary is the primary of shard "s", which has two replicas.
type replicatedPrimary struct {
	url                    string
	primary, secondReplica *redistest.Server
}

var twoReplicaTopologies = map[string]func(*testing.T) replicatedPrimary{
	"single": func(t *testing.T) replicatedPrimary {
		primary := redistest.StartSingle(t)
		redistest.StartReplica(t, primary.Addr)
		return replicatedPrimary{primary.URL(), primary, redistest.StartReplica(t, primary.Addr)}
	},
	"sentinel": func(t *testing.T) replicatedPrimary {
		set := redistest.StartSentinelSet(t)
		return replicatedPrimary{set.URL(), set.Primary, set.AddReplica()}
	},
	"cluster": func(t *testing.T) replicatedPrimary {
		cluster := redistest.StartCluster(t)
		owner := cluster.FindOwner("{s}")
		return replicatedPrimary{cluster.URL(), cluster.Primaries[owner], cluster.AddReplica(owner)}
	},
}

func countLaggingReplicas(t *testing.T, st *redisstore.Store) (count int) {
	for _, node := range st.Report(t.Context()).Nodes {
		count += node.LaggingReplicas
	}
	return count
}

// requireCommitBlocks asserts that a commit is not acknowledged within two WAIT timeouts.
func requireCommitBlocks(t *testing.T, st store.Store) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 1200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, st.Commit(ctx, "s", &store.Batch{Version: 1}, new(store.Reply)), context.DeadlineExceeded)
}

func TestCommit_WaitsForEveryInSyncReplica(t *testing.T) {
	t.Parallel()
	for name, start := range twoReplicaTopologies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const gracePeriod = 2 * time.Second
			servers := start(t)
			testutil.WaitUntil(t, "both replicas are online", func() bool {
				return servers.primary.CountOnlineReplicas() == 2
			})
			st := openShard(t, servers.url, redisstore.WithGracePeriod(gracePeriod))
			require.Zero(t, countLaggingReplicas(t, st))

			// The primary's INFO now lists one replica, also for a process that starts later.
			servers.secondReplica.Kill()
			testutil.WaitUntil(t, "the replica has disconnected", func() bool { return servers.primary.CountOnlineReplicas() == 1 })
			requireCommitBlocks(t, openStore(t, servers.url))
			startedAt := time.Now()
			require.NoError(t, swapRow(st, "k", "", "1"))
			require.GreaterOrEqual(t, time.Since(startedAt), gracePeriod)
			require.Equal(t, 1, countLaggingReplicas(t, st))
			require.Zero(t, st.Stats().Unreplicated)

			servers.secondReplica.Restart()
			testutil.WaitUntil(t, "the replica has rejoined the set", func() bool { return countLaggingReplicas(t, st) == 0 })
			servers.secondReplica.Kill()
			requireCommitBlocks(t, st)
		})
	}
}

func TestCommit_StopsWaitingForConnectedReplicaThatLags(t *testing.T) {
	t.Parallel()
	servers := twoReplicaTopologies["single"](t)
	testutil.WaitUntil(t, "both replicas are online", func() bool { return servers.primary.CountOnlineReplicas() == 2 })
	st := openShard(t, servers.url, redisstore.WithGracePeriod(time.Second))
	servers.secondReplica.MustRun("CLIENT", "PAUSE", "60000", "WRITE")
	require.NoError(t, swapRow(st, "k", "", "1"))
	require.Equal(t, 1, countLaggingReplicas(t, st))

	resentCount := st.Stats().Resent
	require.NoError(t, swapRow(st, "k", "1", "2"))
	require.Equal(t, resentCount, st.Stats().Resent)
	require.Equal(t, 1, countLaggingReplicas(t, st))
}

func TestCommitWithoutOneReplica_RequiresSentinelMajority(t *testing.T) {
	t.Parallel()
	set := redistest.StartSentinelSet(t)
	secondReplica := set.AddReplica()
	openShard(t, set.URL())
	st := openStore(t, set.URL()+"?timeout=2s", redisstore.WithGracePeriod(time.Second))
	// The majority that this process cannot reach could promote the replica that the primary cannot reach.
	secondReplica.Kill()
	set.Sentinels[1].Pause()
	set.Sentinels[2].Pause()
	requireOutcomeUnknown(t, st, "k", "", "1")
	set.Sentinels[1].Resume()
	set.Sentinels[2].Resume()
	testutil.WaitUntil(t, "a commit succeeds with one replica", func() bool { return swapRow(st, "k", "1", "1") == nil })
}
