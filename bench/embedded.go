package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
)

func init() { suites["folder"] = embeddedSuite }

func (r *benchmarkRun) openEmbedded(dir string) (*laurel.DB, board) {
	db := must(laurel.Open(r.ctx, must(embedded.Open(dir)), laurel.Config{}))
	return db, r.openBoard(db, "bench", laurel.Spec{})
}

func embeddedSuite(r *benchmarkRun) {
	dir, remove := tempDir()
	defer remove()
	set := r.startRedis()
	defer set.stop()
	empty := set.usedMemory()
	set.load()
	setBytes := set.usedMemory() - empty

	heapBefore, residentBefore := measureMemory()
	db, b := r.openEmbedded(dir)
	defer func() { check(db.Close()) }()
	b.load()

	printValue("4 KiB appends with fsync", "/s", measureFsyncRate(dir))
	r.compare("synced add with its rank", b.add(uniform), set.add(uniform))
	r.compare("one member's rank", b.rank, set.rank)
	r.compare("top 100", b.top, set.top)
	r.compare("around me (11)", b.around, set.around)
	r.compare("one member's rank, a tenth writes", mixReadsAndWrites(b.rank, b.add(uniform)), mixReadsAndWrites(set.rank, set.add(uniform)))
	r.compare("top 100, a tenth writes", mixReadsAndWrites(b.top, b.add(uniform)), mixReadsAndWrites(set.top, set.add(uniform)))

	heap, resident := measureMemory()
	members := float64(r.members)
	printRow("heap per member", " B", (heap-heapBefore)/members, setBytes/members)
	printRow("resident memory per member", " B", (resident-residentBefore)/members, set.info("memory", "used_memory_rss")/members)

	r.compareRounds("reopen to first answer / pipelined ZADD", " ms", func() float64 {
		check(db.Close())
		return measureMilliseconds(func() {
			db, b = r.openEmbedded(dir)
			check(b.rank(r.newCaller(1)))
		})
	}, set.load)
	r.compare("synced add with its rank, by Zipf's law", b.add(byZipf), set.add(byZipf))
	r.compare("synced add with its rank and an id", b.addWithID, set.add(uniform))
}

// measureMemory returns the live heap and the resident memory of this process. The second needs Linux.
func measureMemory() (heap, resident float64) {
	runtime.GC() // the first collection only moves sync.Pool contents to the victim cache
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var size, pages int
	must(fmt.Fscan(bytes.NewReader(must(os.ReadFile("/proc/self/statm"))), &size, &pages))
	return float64(stats.HeapAlloc), float64(pages * os.Getpagesize())
}

func measureFsyncRate(dir string) float64 {
	file := must(os.Create(filepath.Join(dir, "fsync")))
	defer file.Close()
	block, n, start := make([]byte, 4096), 0, time.Now()
	for ; time.Since(start) < 500*time.Millisecond; n++ {
		must(file.Write(block))
		check(file.Sync())
	}
	return float64(n) / time.Since(start).Seconds()
}
