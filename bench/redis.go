package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/redisstore"
)

func init() { suites["redis"] = redisSuite }

func (r *benchmarkRun) openRedis(url string) *laurel.DB {
	return must(laurel.Open(r.ctx, must(redisstore.Open(r.ctx, url)), laurel.Config{}))
}

func redisSuite(r *benchmarkRun) {
	set := r.startRedis()
	defer set.stop()
	empty := set.usedMemory()
	set.load()
	withSet := set.usedMemory()

	st := must(redisstore.Open(r.ctx, set.server.URL()))
	db, unmirrored := must(laurel.Open(r.ctx, st, laurel.Config{})), r.openRedis(set.server.URL()+"?mirror=off")
	hot := hotRun{r, st}
	defer db.Close()
	defer unmirrored.Close()
	b, cold := r.openBoard(db, "bench", laurel.Spec{}), r.openBoard(unmirrored, "bench", laurel.Spec{})
	b.load()
	members := float64(r.members)
	printRow("Redis memory per member, without the log", " B", (set.usedMemory()-withSet-set.streamBytes())/members, (withSet-empty)/members)

	r.compare("one member's rank, mirror off", cold.rank, set.rank)
	r.compare("top 100, mirror off", cold.top, set.top)
	r.compare("around me (11), mirror off", cold.around, set.around)
	r.compare("a deep page of 100, mirror off", cold.deepPage, set.deepPage)
	r.compare("add with its rank, mirror off", cold.add(uniform), set.add(uniform))

	hot.compareHot("one member's rank, hot board", b.rank, set.rank)
	r.compareRounds("Redis CPU per read of a rank, hot board", " us", func() float64 {
		hot.warmUp(b.rank)
		return set.cpuPerCall(b.rank)
	}, func() float64 { return set.cpuPerCall(set.rank) })
	hot.compareHot("top 100, hot board", b.top, set.top)
	hot.compareBesideWriter("one member's rank, another process writing", set, b.rank, set.rank)
	hot.compareBesideWriter("top 100, another process writing", set, b.top, set.top)

	hot.compareHot("add with its rank, members uniform", b.add(uniform), set.add(uniform))
	hot.compareHot("add with its rank, members by Zipf's law", b.add(byZipf), set.add(byZipf))
	hot.compareHot("add with its rank, against the four-call recipe", b.add(uniform), set.addByRecipe)
	hot.compareHot("add with its rank and an id", b.addWithID, set.add(uniform))
	r.measureShardedRows(unmirrored)
	r.measureDeletion(set, db)
}

// hotRun measures through a store with a mirror.
type hotRun struct {
	*benchmarkRun
	store *redisstore.Store
}

// compareHot first gives the mirror the time to find the board hot and to load it.
func (r hotRun) compareHot(row string, laurel, baseline operation) {
	if r.isRowSelected(row) {
		r.warmUp(laurel)
		r.compare(row, laurel, baseline)
	}
}

func (r hotRun) warmUp(do operation) {
	warming := *r.benchmarkRun
	warming.round = 200 * time.Millisecond
	for range 100 {
		before := r.store.Stats().Mirror
		warming.measureRate(do)
		if after := r.store.Stats().Mirror; after.LocalReads-before.LocalReads > 20*(after.PassedReads-before.PassedReads) {
			return
		}
	}
	fmt.Println("  the mirror did not take the board")
}

func (r *benchmarkRun) measureShardedRows(db *laurel.DB) {
	const row = "8 shards, one caller: a deep page / the first"
	if r.isRowSelected(row) {
		b := r.openBoard(db, "sharded", laurel.Spec{Shards: 8})
		b.load()
		// Many callers would share one result for the first page, and not for the others.
		alone := *r
		alone.callers = 1
		alone.compare(row, b.deepPage, b.top)
	}
}

// measureDeletion compares the longest that any one command holds Redis, by its SLOWLOG.
func (r *benchmarkRun) measureDeletion(set sortedSet, db *laurel.DB) {
	const row = "deleting the board: longest command, against DEL"
	longest := func(work func() error) (ms float64) {
		check(set.client.ConfigSet(r.ctx, "slowlog-max-len", "100000").Err())
		check(set.client.ConfigSet(r.ctx, "slowlog-log-slower-than", "0").Err())
		check(set.client.SlowLogReset(r.ctx).Err())
		check(work())
		for _, entry := range must(set.client.SlowLogGet(r.ctx, -1).Result()) {
			ms = max(ms, entry.Duration.Seconds()*1000)
		}
		return ms
	}
	if r.isRowSelected(row) {
		printRow(row, " ms",
			longest(func() error { return db.DeleteBoard(r.ctx, "bench") }),
			longest(func() error { return set.client.Del(r.ctx, setKey).Err() }))
	}
}

func (s sortedSet) cpuPerCall(do operation) float64 {
	before, start := s.cpuSeconds(), time.Now()
	calls := s.measureRate(do) * time.Since(start).Seconds()
	return (s.cpuSeconds() - before) / calls * 1e6
}

func (s sortedSet) streamBytes() (total float64) {
	keys := s.client.ScanType(s.ctx, 0, "*", 1000, "stream").Iterator()
	for key := range keys.Vals(s.ctx) {
		total += float64(must(s.client.MemoryUsage(s.ctx, key, 0).Result()))
	}
	check(keys.Err())
	return total
}

// writerVariable makes this program the other process: "laurel URL" or "plain ADDRESS".
const writerVariable = "LAUREL_BENCH_WRITER"

// writesPerSecond is the other process's write rate, the same for both sides.
const writesPerSecond = 10_000

func (r hotRun) compareBesideWriter(row string, set sortedSet, laurel, baseline operation) {
	beside := func(target string, do operation) func() float64 {
		return func() float64 {
			writer := exec.CommandContext(r.ctx, must(os.Executable()), fmt.Sprint("-members=", r.members))
			writer.Env, writer.Stderr = append(os.Environ(), writerVariable+"="+target), os.Stderr
			stop, started := must(writer.StdinPipe()), bufio.NewReader(must(writer.StdoutPipe()))
			check(writer.Start())
			must(started.ReadString('\n'))
			rate := r.measureRate(do)
			check(stop.Close())
			check(writer.Wait())
			return rate
		}
	}
	if r.isRowSelected(row) {
		r.warmUp(laurel)
		r.compareRounds(row, "/s", beside("laurel "+set.server.URL()+"?mirror=off", laurel), beside("plain "+set.server.Addr, baseline))
	}
}

// writeAtFixedRate adds at a fixed rate until standard input ends.
func (r *benchmarkRun) writeAtFixedRate(target string) {
	var add operation
	if side, address, _ := strings.Cut(target, " "); side == "laurel" {
		add = r.openBoard(r.openRedis(address), "bench", laurel.Spec{}).add(uniform)
	} else {
		add = r.connect(address).add(uniform)
	}
	for i := range r.callers {
		go func() {
			c := r.newCaller(uint64(i))
			interval := time.Second * time.Duration(r.callers) / writesPerSecond
			time.Sleep(time.Duration(c.Int64N(int64(interval))))
			for range time.Tick(interval) {
				check(add(c))
			}
		}()
	}
	fmt.Println("writing")
	_, _ = os.Stdin.Read(make([]byte, 1))
}
