package redisstore_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store/redisstore"
)

// openBoard opens the test board through a new store, as a separate process would.
func openBoard(t *testing.T, url string, options ...redisstore.Option) *laurel.Board {
	t.Helper()
	return ensureBoard(t, openDB(t, openStore(t, url, options...), laurel.Config{}))
}

// selectMirrorOption returns an eager mirror for an even process index, and no mirror for an odd one.
func selectMirrorOption(process int) redisstore.Option {
	if process%2 == 0 {
		return redisstore.WithEagerMirror()
	}
	return redisstore.WithMirror(0)
}

func ensureBoard(t *testing.T, db *laurel.DB) *laurel.Board {
	t.Helper()
	board, err := db.EnsureBoard(t.Context(), "points", laurel.Spec{Op: laurel.Add})
	require.NoError(t, err)
	return board
}

// addScore adds n to the score of member and returns the new score.
func addScore(board *laurel.Board, member string, n int64) (int64, error) {
	result, err := board.Submit(context.Background(), laurel.Submission{Member: member, Score: laurel.Int(n)})
	return result.Entry.Score.Int64(), err
}

func getScore(board *laurel.Board, member string) (int64, error) {
	standing, err := board.Member(context.Background(), member)
	if errors.Is(err, laurel.ErrMemberNotFound) {
		return 0, nil
	}
	return standing.Score.Int64(), err
}

// addWorkload runs goroutines that repeatedly add 1 to a few members through two stores, of which the first
// has a mirror.
type addWorkload struct {
	t             *testing.T
	stores        [2]*redisstore.Store
	boards        [2]*laurel.Board
	memberCounts  [6]struct{ acknowledged, unknown atomic.Int64 }
	addsByProcess [2]atomic.Int64
	stop          atomic.Bool
	goroutines    sync.WaitGroup
}

func startWorkload(t *testing.T, url string, options ...redisstore.Option) *addWorkload {
	w := &addWorkload{t: t}
	for process := range w.boards {
		w.stores[process] = openStore(t, url+"?timeout=30s", append(options, selectMirrorOption(process))...)
		w.boards[process] = ensureBoard(t, openDB(t, w.stores[process], laurel.Config{}))
	}
	for process := range w.boards {
		for m := range w.memberCounts {
			w.goroutines.Go(func() { w.addUntilStopped(process, m) })
		}
	}
	t.Cleanup(w.stopWorkers)
	w.waitForProgress()
	return w
}

func (w *addWorkload) addUntilStopped(process, m int) {
	for !w.stop.Load() {
		switch _, err := addScore(w.boards[process], formatMember(m), 1); {
		case err == nil:
			w.memberCounts[m].acknowledged.Add(1)
			w.addsByProcess[process].Add(1)
		case errors.Is(err, laurel.ErrOutcomeUnknown):
			w.memberCounts[m].unknown.Add(1)
		case !errors.Is(err, laurel.ErrUnavailable):
			assert.NoError(w.t, err)
			return
		}
		// Leave CPU time for the other tests.
		time.Sleep(time.Millisecond)
	}
}

func (w *addWorkload) stopWorkers() {
	w.stop.Store(true)
	w.goroutines.Wait()
}

func (w *addWorkload) waitForProgress() {
	w.t.Helper()
	for process := range w.addsByProcess {
		target := w.addsByProcess[process].Load() + 100
		testutil.WaitUntil(w.t, "both processes add more", func() bool { return w.addsByProcess[process].Load() >= target })
	}
}

// verifyScores stops the workload and asserts that every acknowledged add was applied exactly once. Each
// injected fault ends within the timeout, so no add may have an unknown outcome.
func (w *addWorkload) verifyScores() {
	w.t.Helper()
	w.waitForProgress()
	local := w.stores[0].Stats().Mirror.LocalCommits
	testutil.WaitUntil(w.t, "the mirror serves adds", func() bool { return w.stores[0].Stats().Mirror.LocalCommits > local })
	w.stopWorkers()
	for m := range w.memberCounts {
		acknowledged, unknown := w.memberCounts[m].acknowledged.Load(), w.memberCounts[m].unknown.Load()
		for _, board := range w.boards {
			actual, err := getScore(board, formatMember(m))
			require.NoError(w.t, err)
			require.Equal(w.t, acknowledged, actual, formatMember(m))
			require.Zero(w.t, unknown, formatMember(m))
		}
	}
}

// dropRandomReplies drops the replies to 10% of the scripts, transactions and log fetches.
func dropRandomReplies(proxy *redistest.Proxy) {
	random := rand.New(rand.NewPCG(1, 2))
	commands := regexp.MustCompile("EVAL|EXEC|XRANGE")
	proxy.DropReplies(func(request []byte) bool { return commands.Match(request) && random.IntN(10) == 0 })
}

func TestAdds_ApplyOnceWithDroppedRepliesAndFlushedScripts(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	redistest.StartReplica(t, server.Addr)
	proxy := redistest.StartProxy(t, server.Addr)
	w := startWorkload(t, proxy.URL())
	dropRandomReplies(proxy)
	for flushes := 0; flushes < 5 || proxy.DroppedCount() < 100; flushes++ {
		server.MustRun("SCRIPT", "FLUSH")
		w.waitForProgress()
	}
	w.verifyScores()
}

// shortGracePeriod shortens the 10 s for which commits on a promoted replica wait for a new replica.
var shortGracePeriod = redisstore.WithGracePeriod(2 * time.Second)

func TestAdds_ApplyOnceWhenSentinelPrimaryIsKilled(t *testing.T) {
	t.Parallel()
	set := redistest.StartSentinelSet(t)
	w := startWorkload(t, set.URL(), shortGracePeriod)
	set.Primary.Kill()
	set.SetFailoverTimeout(2 * time.Second)
	testutil.WaitUntil(t, "the replica is promoted", func() bool { return set.Replica.ReadInfoField("role") == "master" })
	w.verifyScores()
}

// The failover happens after the grace period, so only the majority rule prevents the old primary's writes
// from being acknowledged.
func TestAdds_ApplyOnceWhenSentinelPrimaryIsPartitioned(t *testing.T) {
	t.Parallel()
	set := redistest.StartSentinelSet(t)
	// Like the default, this grace period exceeds the 3 s for which a Sentinel's last ping reply counts.
	w := startWorkload(t, set.URL(), redisstore.WithGracePeriod(4*time.Second))
	set.Proxy.PartitionServers()
	set.SetFailoverTimeout(7 * time.Second)
	testutil.WaitUntil(t, "the replica is promoted", func() bool { return set.Replica.ReadInfoField("role") == "master" })
	w.waitForProgress()
	set.Proxy.EndPartition()
	w.verifyScores()
}

// findBoardKey returns a Redis key of the test board.
func findBoardKey(t *testing.T, cluster *redistest.ClusterSet) string {
	for _, primary := range cluster.Primaries {
		keys, _ := primary.MustRun("KEYS", "*:rows:*").AsStrSlice()
		for _, key := range keys {
			if found, _ := primary.MustRun("HEXISTS", key, formatMember(0)).AsBool(); found {
				return key
			}
		}
	}
	require.FailNow(t, "no primary has the board")
	return ""
}

func TestAdds_ApplyOnceWhenClusterPrimaryIsKilled(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	w := startWorkload(t, cluster.URL(), shortGracePeriod)
	owner := cluster.FindOwner(findBoardKey(t, cluster))
	cluster.SetFailoverTimeout(2 * time.Second)
	cluster.Primaries[owner].Kill()
	testutil.WaitUntil(t, "the replica is promoted", func() bool { return cluster.Replicas[owner].ReadInfoField("role") == "master" })
	w.verifyScores()
}

func TestAdds_ApplyOnceDuringSlotMigration(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	w := startWorkload(t, cluster.URL())
	key := findBoardKey(t, cluster)
	for range 3 {
		// Each intermediate state lasts long enough for the workers to encounter it.
		cluster.MigrateSlot(key, func() { time.Sleep(50 * time.Millisecond) })
		w.waitForProgress()
	}
	w.verifyScores()
}

func TestContendedMember_StarvesNoProcess(t *testing.T) {
	t.Parallel()
	const processes, minAddsPerProcess = 8, 20
	server := redistest.StartSingle(t)
	slowProxy := redistest.StartProxy(t, server.Addr)
	slowProxy.SetDelay(5 * time.Millisecond)
	boards := []*laurel.Board{openBoard(t, slowProxy.URL()+"?timeout=30s", selectMirrorOption(0))}
	for len(boards) < processes {
		boards = append(boards, openBoard(t, server.URL()+"?timeout=30s", selectMirrorOption(len(boards))))
	}

	// Every process keeps competing until the slowest has completed minAddsPerProcess adds.
	var total, finished atomic.Int64
	var goroutines sync.WaitGroup
	for _, board := range boards {
		goroutines.Go(func() {
			for n := 1; finished.Load() < processes; n++ {
				if _, err := addScore(board, "ada", 1); !assert.NoError(t, err) {
					finished.Store(processes)
					return
				}
				if total.Add(1); n == minAddsPerProcess {
					finished.Add(1)
				}
			}
		})
	}
	goroutines.Wait()
	actual, err := getScore(boards[0], "ada")
	require.NoError(t, err)
	require.Equal(t, total.Load(), actual)
}
