package soak

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var (
	seed        = flag.Uint64("seed", 1, "seed of the random operations and faults")
	runDuration = flag.Duration("length", 3*time.Second, "minimum duration of fault injection")
	cluster     = flag.Bool("cluster", false, "use Redis Cluster instead of Sentinel; no Redis replies are dropped")
)

// waitTimeout bounds every wait and retry loop. It can be long because only a failing run reaches it.
const waitTimeout = 2 * time.Minute

func TestMain(m *testing.M) {
	if config := os.Getenv(configEnvVar); config != "" {
		fmt.Fprintln(os.Stderr, runServer(config))
		os.Exit(1)
	}
	m.Run()
}

func TestSoak_MatchesModelUnderFaults(t *testing.T) {
	for name, newEnv := range map[string]func(*testing.T) *testEnv{"embedded": newEmbeddedEnv, "redis": newRedisEnv} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runSoak(t, newEnv(t))
		})
	}
}

func runSoak(t *testing.T, env *testEnv) {
	defer func() { t.Logf("seed %d, %s:\n%s", *seed, *runDuration, env.counts.String()) }()
	env.setUp()
	watchCtx, stopWatching := context.WithCancel(t.Context())
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stopWatching()
	for _, s := range env.servers {
		watchers.Go(func() { s.watchLivePage(watchCtx) })
	}

	workerGroup, ctx := errgroup.WithContext(watchCtx)
	// A stopped worker still finishes its current request, because the model needs the outcome.
	workerCtx, stopWorkers := context.WithCancel(ctx)
	defer stopWorkers()
	for i := range workerCount {
		player := env.newWorker(ctx, i)
		workerGroup.Go(func() error { return runPeriodically(workerCtx, operationInterval(), player.runPlayerOperation) })
	}
	admin := env.newWorker(ctx, workerCount)
	workerGroup.Go(func() error { return runPeriodically(workerCtx, admin.clock.HourDuration/8, admin.runAdminOperation) })

	samples := env.injectFaults(ctx)
	stopWorkers()
	env.restartAll(0)
	require.NoError(t, workerGroup.Wait())

	endTime := env.config.Clock.now()
	env.restartAll(3 * time.Hour)
	env.checkEvents(endTime)
	env.checkArchive(endTime)
	env.checkLivePages()
	stopWatching()
	env.checkStoreAndBackup(endTime)
	env.checkNoLeaks(samples)
}

// retryUntilSuccess polls check until it returns nil. It fails the test with the last error after waitTimeout, or
// as soon as the test has failed for another reason.
func retryUntilSuccess(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) || t.Failed() {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func pickRandom[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// runCounters holds the named counters that are logged as the summary of a run.
type runCounters struct {
	mu     sync.Mutex
	byName map[string]int
}

func (c *runCounters) add(name string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]int{}
	}
	c.byName[name] += n
}

func (c *runCounters) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(c.byName)) {
		lines = append(lines, fmt.Sprintf("%8d  %s", c.byName[name], name))
	}
	return strings.Join(lines, "\n")
}
