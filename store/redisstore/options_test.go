package redisstore_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func TestTail_UsesAtMostHalfOfPool(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	_, err := redisstore.Open(t.Context(), server.URL(), redisstore.WithPoolSize(1))
	requireError(t, err, nil, "pool_size is 1")

	const poolSize, followers = 4, 10
	st := openShard(t, server.URL(), redisstore.WithPoolSize(poolSize))
	head, err := st.Tail(t.Context(), "s", store.Position{}, 0)
	require.NoError(t, err)
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range followers {
		goroutines.Go(func() {
			log, err := st.Tail(ctx, "s", head.End, time.Hour)
			assert.NoError(t, err)
			assert.Len(t, log.Changes, 1)
		})
	}
	observationCount := 0
	testutil.WaitUntil(t, "half of the pool has been observed blocked five times", func() bool {
		blocked, _ := strconv.Atoi(server.ReadInfoField("blocked_clients"))
		require.LessOrEqual(t, blocked, poolSize/2)
		if blocked == poolSize/2 {
			observationCount++
		}
		return observationCount == 5
	})
	require.NoError(t, swapRow(st, "k", "", "1"))
	goroutines.Wait()
}

func TestWithReplicaClient_ServesReplicaReadsAndStaysOpen(t *testing.T) {
	t.Parallel()
	primary := redistest.StartSingle(t)
	replica := redistest.StartReplica(t, primary.Addr)
	// A standalone client does not need ReplicaOnly, and a replica serves any read-only command.
	dialClient := func(server *redistest.Server) rueidis.Client {
		client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{server.Addr}})
		require.NoError(t, err)
		t.Cleanup(client.Close)
		return client
	}
	reader := dialClient(replica)
	st, err := redisstore.New(t.Context(), dialClient(primary), redisstore.WithReplicaClient(reader), redisstore.WithMirror(0), redisstore.WithTimeout(30*time.Second))
	require.NoError(t, err)
	defer st.Close()
	require.NoError(t, commitBatch(st, "s", &store.Batch{NewVersion: 1}))
	require.NoError(t, swapRow(st, "k", "", "1"))

	// Make the replica differ from the primary, so that a read's result identifies the server.
	testutil.WaitUntil(t, "the replica has the row", func() bool {
		found, _ := replica.MustRun("HEXISTS", "laurel:{s}:rows:plain", "k").AsBool()
		return found
	})
	replica.MustRun("CONFIG", "SET", "replica-read-only", "no")
	replica.MustRun("HSET", "laurel:{s}:rows:plain", "k", "the replica's")
	testutil.WaitUntil(t, "the replica serves the read", func() bool {
		value, err := getRow(st, "k", true)
		require.NoError(t, err)
		return value == "the replica's"
	})
	requireRow(t, st, "k", "1")
	require.NoError(t, st.Close())
	require.NoError(t, reader.Do(t.Context(), reader.B().Ping().Build()).Error())
}
