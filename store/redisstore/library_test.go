package redisstore_test

import (
	"crypto/rand"
	"log/slog"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/modeltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/scenario"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func openDB(t *testing.T, st store.Store, config laurel.Config) *laurel.DB {
	t.Helper()
	db, err := laurel.Open(t.Context(), st, config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

const adminKey = "test-admin-key"

func startHTTPServer(t *testing.T, db *laurel.DB) (url string) {
	handler, err := httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// runLibrarySuites runs the shared scenarios and the model test, writing through one store and reading through
// another.
func runLibrarySuites(t *testing.T, url string, mirrored bool) {
	url, option := url+"?timeout=30s&prefix="+rand.Text(), redisstore.WithMirror(0)
	if mirrored {
		option = redisstore.WithEagerMirror()
	}
	writerStore, readerStore := openStore(t, url, option), openStore(t, url, option)
	writer, reader := openDB(t, writerStore, laurel.Config{}), openDB(t, readerStore, laurel.Config{})
	for name, run := range map[string]func(*testing.T){
		"scenarios": func(t *testing.T) {
			scenario.Run(t, func(t *testing.T) (string, string, string) {
				return startHTTPServer(t, writer), startHTTPServer(t, reader), adminKey
			})
		},
		"model": func(t *testing.T) { modeltest.Run(t, writer, reader, 12) },
	} {
		t.Run(name, func(t *testing.T) {
			reads, commits := readerStore.Stats().Mirror.LocalReads, writerStore.Stats().Mirror.LocalCommits
			run(t)
			reads, commits = readerStore.Stats().Mirror.LocalReads-reads, writerStore.Stats().Mirror.LocalCommits-commits
			require.Equal(t, mirrored, reads > 0, "%d local reads", reads)
			require.Equal(t, mirrored, commits > 0, "%d local commits", commits)
		})
	}
}

func requireScore(t *testing.T, board *laurel.Board, expected int64) {
	t.Helper()
	actual, err := getScore(board, "ada")
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func incrementScore(t *testing.T, board *laurel.Board, member string) {
	t.Helper()
	_, err := addScore(board, member, 1)
	require.NoError(t, err)
}

// Replication is paused, so a stale score proves that a replica served the read.
func TestReadReplica_UsesReplicaAndFallsBackToPrimary(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (string, []*redistest.Server){
		"sentinel": func(t *testing.T) (string, []*redistest.Server) {
			set := redistest.StartSentinelSet(t)
			return set.URL(), []*redistest.Server{set.Replica}
		},
		"cluster": func(t *testing.T) (string, []*redistest.Server) {
			cluster := redistest.StartCluster(t)
			return cluster.URL(), cluster.Replicas
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, replicas := start(t)
			url += "?timeout=30s&mirror=off"
			primaryReader, unreplicated := openBoard(t, url), openBoard(t, url+"&replicas=0")
			replicaReader := ensureBoard(t, openDB(t, openStore(t, url), laurel.Config{Reads: laurel.ReadReplica}))
			incrementScore(t, primaryReader, "ada")
			// A paused replica runs only scripts that it has already cached.
			testutil.WaitUntil(t, "a replica has run ZRANK", func() bool {
				requireScore(t, replicaReader, 1)
				return slices.ContainsFunc(replicas, func(replica *redistest.Server) bool { return countCalls(replica, "zrank") > 0 })
			})
			for _, replica := range replicas {
				replica.MustRun("CLIENT", "PAUSE", "600000", "WRITE")
			}
			incrementScore(t, unreplicated, "ada")
			testutil.WaitUntil(t, "the replica serves the read", func() bool {
				actual, err := getScore(replicaReader, "ada")
				require.NoError(t, err)
				return actual == 1
			})
			requireScore(t, primaryReader, 2)

			for _, replica := range replicas {
				replica.Kill()
			}
			requireScore(t, replicaReader, 2)
		})
	}
}

func TestMaxStaleness_BoundsAgeOfMirrorReads(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	proxy := redistest.StartProxy(t, server.Addr)
	writer := openBoard(t, server.URL())
	incrementScore(t, writer, "ada")
	openReader := func(url string, staleness time.Duration) *laurel.Board {
		st := openStore(t, url, redisstore.WithEagerMirror())
		board := ensureBoard(t, openDB(t, st, laurel.Config{MaxStaleness: staleness}))
		testutil.WaitUntil(t, "the mirror serves the read", func() bool {
			requireScore(t, board, 1)
			return st.Stats().Mirror.LocalReads > 0
		})
		return board
	}
	const shortStaleness = 20 * time.Millisecond
	lenient, strict := openReader(proxy.URL(), time.Hour), openReader(server.URL(), shortStaleness)

	// Within MaxStaleness, a read does not contact Redis.
	proxy.PartitionAll()
	incrementScore(t, writer, "ada")
	requireScore(t, lenient, 1)
	proxy.EndPartition()

	// Background polling fetches the log less often than this, so the reads must trigger the fetches.
	for expected := int64(2); expected < 30; expected++ {
		time.Sleep(shortStaleness)
		requireScore(t, strict, expected)
		incrementScore(t, writer, "ada")
	}
}
