package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
)

var watchers = flag.Int("watchers", 5000, "watchers of the board, in the live suites")

func init() {
	suites["live-folder"] = func(r *benchmarkRun) {
		dir, remove := tempDir()
		defer remove()
		db, b := r.openEmbedded(dir)
		defer db.Close()
		b.load()
		measureLiveRows(db, b)
	}
	suites["live-redis"] = func(r *benchmarkRun) {
		set := r.startRedis()
		defer set.stop()
		db := r.openRedis(set.server.URL())
		defer db.Close()
		b := r.openBoard(db, "bench", laurel.Spec{})
		b.load()
		measureLiveRows(db, b)
	}
}

// The leader is far ahead, and gains a point every probeEvery. So every page differs in every interval,
// and shows which of those submits it has.
const (
	leader, leaderScore = "leader", 1 << 50
	probeEvery          = 17 * time.Millisecond
)

// watcherGroup measures how long after its acknowledgement each of the leader's submits reaches each watcher.
type watcherGroup struct {
	board
	db *laurel.DB
	// acknowledged has the time of each of the leader's points.
	acknowledged [1 << 18]atomic.Int64
	// delays counts by the millisecond.
	delays [10_000]atomic.Int64
	// bytes is the memory for each watcher.
	bytes float64
}

// watcherStarter starts the watchers, and returns what stops them.
type watcherStarter func(a *watcherGroup) (stop func())

func measureLiveRows(db *laurel.DB, b board) {
	must(b.Submit(b.ctx, laurel.Submission{Member: leader, Score: laurel.Int(leaderScore)}))
	b.measureRate(b.add(uniform)) // on Redis, this loads the mirror
	for _, kind := range []struct {
		name  string
		watch watcherStarter
	}{
		{"iterators, top 10", watchByIterators(func(int) laurel.PageQuery { return laurel.PageQuery{Limit: 10, Me: leader} })},
		{"iterators, each around its own", watchByIterators(func(i int) laurel.PageQuery {
			return laurel.PageQuery{Limit: 11, Around: memberID(i % b.members), Me: leader}
		})},
		{"SSE connections, top 10", watchByConnections(20)},
		{"SSE connections, all read at once", watchByConnections(1)},
	} {
		a, row := &watcherGroup{board: b, db: db}, fmt.Sprintf("adds / unwatched, %d %s", *watchers, kind.name)
		if b.isRowSelected(row) {
			b.compareRounds(row, "/s", func() float64 { return a.runRound(kind.watch) }, func() float64 { return b.measureRate(b.add(uniform)) })
			printValue("  acknowledgement to delivery, median", " ms", a.delayAtQuantile(0.5))
			printValue("  acknowledgement to delivery, 99th percentile", " ms", a.delayAtQuantile(0.99))
			printValue("  heap and stack per watcher", " B", a.bytes)
		}
	}
}

func measureHeapAndStacks() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// startWatchers runs join, waits until the DB has all the watchers, and records their memory.
func (a *watcherGroup) startWatchers(join func(i int)) {
	a.waitForWatchers(0)
	before := measureHeapAndStacks()
	for i := range *watchers {
		join(i)
	}
	a.waitForWatchers(*watchers)
	time.Sleep(300 * time.Millisecond) // for their first pages
	a.bytes = max(a.bytes, (measureHeapAndStacks()-before)/float64(*watchers))
}

func (a *watcherGroup) waitForWatchers(n int) {
	for a.db.Watchers() != n {
		time.Sleep(10 * time.Millisecond)
	}
}

func (a *watcherGroup) runRound(watch watcherStarter) float64 {
	defer watch(a)()
	var stop atomic.Bool
	var prober sync.WaitGroup
	prober.Go(func() {
		for ; !stop.Load(); time.Sleep(probeEvery) {
			result := must(a.Submit(a.ctx, laurel.Submission{Member: leader, Score: laurel.Int(1)}))
			a.acknowledged[parsePoints(result.Entry.Score.String())].Store(time.Now().UnixNano())
		}
	})
	rate := a.measureRate(a.add(uniform))
	stop.Store(true)
	prober.Wait()
	time.Sleep(500 * time.Millisecond) // so that the last submits count too
	return rate
}

func parsePoints(score string) int { return must(strconv.Atoi(score)) - leaderScore }

// newDelayRecorder returns what one watcher calls with the leader's score on each page.
func (a *watcherGroup) newDelayRecorder() func(score string) {
	seen := -1
	return func(score string) {
		latest, now := parsePoints(score), time.Now().UnixNano()
		for ; seen >= 0 && seen < latest; seen++ {
			var delay int64 // a page may come before the acknowledgement
			if at := a.acknowledged[seen+1].Load(); at != 0 {
				delay = max(now-at, 0) / int64(time.Millisecond)
			}
			a.delays[min(int(delay), len(a.delays)-1)].Add(1)
		}
		seen = latest
	}
}

func (a *watcherGroup) delayAtQuantile(quantile float64) float64 {
	var all, below int64
	for i := range a.delays {
		all += a.delays[i].Load()
	}
	ms := 0
	for ; float64(below) < quantile*float64(all); ms++ {
		below += a.delays[ms].Load()
	}
	return float64(ms)
}

func watchByIterators(query func(i int) laurel.PageQuery) watcherStarter {
	return func(a *watcherGroup) func() {
		ctx, cancel := context.WithCancel(a.ctx)
		var group sync.WaitGroup
		a.startWatchers(func(i int) {
			group.Go(func() {
				see := a.newDelayRecorder()
				for page, err := range a.Live(ctx, query(i)) {
					if ctx.Err() == nil {
						check(err)
						see(page.Me.Score.String())
					}
				}
			})
		})
		return func() {
			cancel()
			group.Wait()
		}
	}
}

// watchByConnections stand for clients on other machines, but their readers take this one's CPU from the writers.
// So only one in timedEvery is read at once, and timed; the others are read once a second. Their memory is
// measured before the readers start.
func watchByConnections(timedEvery int) watcherStarter {
	const key = "bench"
	return func(a *watcherGroup) func() {
		url, stop := listen(must(httpapi.New(a.db, httpapi.Config{AdminKeys: []string{key}})))
		var timed, untimed []net.Conn
		a.startWatchers(func(i int) {
			conn := must(net.Dial("tcp", strings.TrimPrefix(url, "http://")))
			must(fmt.Fprintf(conn, "GET /v1/boards/bench/live?limit=10 HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\n\r\n", key))
			if i%timedEvery == 0 {
				timed = append(timed, conn)
			} else {
				untimed = append(untimed, conn)
			}
		})
		var group sync.WaitGroup
		for _, conn := range timed {
			group.Go(func() { a.readEvents(conn) })
		}
		group.Go(func() { drain(untimed) })
		return func() {
			for _, conn := range append(untimed, timed...) {
				check(conn.Close())
			}
			group.Wait()
			stop()
		}
	}
}

func (a *watcherGroup) readEvents(conn net.Conn) {
	see := a.newDelayRecorder()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if _, rest, ok := bytes.Cut(lines.Bytes(), []byte(`"score":`)); ok {
			see(string(rest[:bytes.IndexByte(rest, ',')]))
		}
	}
}

// drain reads each connection about once a second, until they are closed.
func drain(conns []net.Conn) {
	const steps = 100
	buffer := make([]byte, 1<<20)
	for len(conns) > 0 {
		for some := range slices.Chunk(conns, len(conns)/steps+1) {
			time.Sleep(time.Second / steps)
			for _, conn := range some {
				if _, err := conn.Read(buffer); err != nil {
					return
				}
			}
		}
	}
}
