package soak

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/modeltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/wait"
)

// minLeakCheckDuration is the shortest run in which a server finishes warming up, so that growth indicates a leak.
const minLeakCheckDuration = 3 * time.Minute

// injectFaults injects every kind of fault, in rounds of random order, until runDuration has elapsed. In a run of at
// least minLeakCheckDuration, it samples the first server's resource usage after each fault in the last three
// quarters of the run, and does not kill that server while sampling.
func (env *testEnv) injectFaults(ctx context.Context) (samples []resourceUsage) {
	r, start, sampling := rand.New(rand.NewPCG(*seed, 0)), time.Now(), false
	var httpProxies []*redistest.Proxy
	for _, s := range env.servers {
		httpProxies = append(httpProxies, s.proxy)
	}
	proxiesByTarget := map[string][]*redistest.Proxy{"HTTP": httpProxies, "SQL": {env.sqlProxy}, "Redis": env.redisProxies}
	kill := func() {
		candidates := env.servers
		if sampling {
			candidates = candidates[1:]
		}
		switch {
		case len(candidates) == 0:
			return
		case len(env.servers) == 1:
			env.restartAll(0)
		default:
			target := pickRandom(r, candidates...)
			target.kill()
			target.startProcess(env.config)
		}
		env.counts.add("faults: kills", 1)
	}
	faults := []func(){kill, kill, func() {
		dropReplies(r, proxiesByTarget["HTTP"], "POST ", "PUT ", "DELETE ")
		dropReplies(r, proxiesByTarget["SQL"], "COMMIT")
		dropReplies(r, proxiesByTarget["Redis"], "EVALSHA")
	}}
	if env.usesRedis() {
		faults = append(faults, func() {
			env.failOver(r)
			env.counts.add("faults: failovers", 1)
		})
	}

	sleepRandom := func() { wait.SleepContext(ctx, time.Duration(r.Int64N(int64(env.config.Clock.HourDuration/2)))) }
	for time.Since(start) < *runDuration && ctx.Err() == nil && !env.t.Failed() {
		if !sampling && *runDuration >= minLeakCheckDuration && time.Since(start) > *runDuration/4 {
			sampling = true
			env.fillChangeLog(ctx)
			env.servers[0].saveProfiles("early")
		}
		// In each round, an SQL outage overlaps one of the other faults.
		outageIndex := r.IntN(len(faults))
		for i, fault := range r.Perm(len(faults)) {
			if sleepRandom(); i == outageIndex {
				env.sqlProxy.PartitionAll()
				env.counts.add("faults: SQL outages", 1)
				sleepRandom()
			}
			faults[fault]()
			if sleepRandom(); sampling {
				samples = append(samples, env.servers[0].fetchUsage())
			}
			env.sqlProxy.EndPartition()
		}
	}
	if sampling {
		env.servers[0].saveProfiles("late")
	}
	for name, proxies := range proxiesByTarget {
		for _, proxy := range proxies {
			proxy.DropReplies(nil)
			env.counts.add("faults: dropped replies from "+name, proxy.DroppedCount())
		}
	}
	return samples
}

// dropReplies makes each proxy drop the replies to a few upcoming requests that contain one of substrings.
func dropReplies(r *rand.Rand, proxies []*redistest.Proxy, substrings ...string) {
	for _, proxy := range proxies {
		remaining, interval := 2+r.IntN(10), 1+r.IntN(8)
		remaining *= interval
		proxy.DropReplies(func(request []byte) bool {
			if remaining == 0 || !slices.ContainsFunc(substrings, func(s string) bool { return bytes.Contains(request, []byte(s)) }) {
				return false
			}
			remaining--
			return remaining%interval == 0
		})
	}
}

// fillChangeLog fills the embedded store's in-memory change log to its 32 MiB limit. The workers would take most
// of an hour to fill it, and the growth would look like a leak.
func (env *testEnv) fillChangeLog(ctx context.Context) {
	if env.usesRedis() {
		return
	}
	c := env.servers[0].client
	retryUntilSuccess(env.t, func() error { return testutil.ErrorOf(c.EnsureBoard(ctx, "padding", laurel.Spec{Op: laurel.Add})) })
	// A shard keeps a change log only after something has tailed it, which Rebuild does.
	retryUntilSuccess(env.t, func() error { return testutil.ErrorOf(c.Board("padding").Rebuild(ctx, laurel.RebuildOptions{})) })
	batch := make([]laurel.Submission, 100)
	for i := range batch {
		batch[i] = laurel.Submission{Member: modeltest.MemberName(i), Score: laurel.Int(1), Data: marshalObject("text", strings.Repeat("x", 4000))}
	}
	for range 100 {
		retryUntilSuccess(env.t, func() error { return testutil.ErrorOf(c.Board("padding").SubmitBatch(ctx, batch)) })
	}
}

// checkNoLeaks compares the first and last thirds of samples. In-flight work only increases usage, so it compares
// their lower quartiles.
func (env *testEnv) checkNoLeaks(samples []resourceUsage) {
	if *runDuration < minLeakCheckDuration {
		return
	}
	lowerQuartile := func(samples []resourceUsage, getValue func(resourceUsage) int) int {
		values := make([]int, len(samples))
		for i, u := range samples {
			values[i] = getValue(u)
		}
		slices.Sort(values)
		return values[len(values)/4]
	}
	third := len(samples) / 3
	for _, metric := range []struct {
		name      string
		getValue  func(resourceUsage) int
		tolerance int
	}{
		// The heap tolerance allows for expected growth: the state of each closed ranking, and the audit log.
		{"heap, KiB", func(u resourceUsage) int { return u.HeapKiB }, 8 << 10},
		{"goroutines", func(u resourceUsage) int { return u.Goroutines }, 25},
	} {
		early, late := lowerQuartile(samples[:third], metric.getValue), lowerQuartile(samples[len(samples)-third:], metric.getValue)
		env.counts.add("process: "+metric.name+", early", early)
		env.counts.add("process: "+metric.name+", late", late)
		assert.LessOrEqual(env.t, late, early+metric.tolerance, "%s grew from %d to %d", metric.name, early, late)
	}
	if reads := samples[len(samples)-1].MirrorReads; env.usesRedis() {
		env.counts.add("reads from the mirror", reads)
		assert.NotZero(env.t, reads, "the mirror served no reads")
	}
}
