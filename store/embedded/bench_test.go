package embedded

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

const benchmarkRowCount = 1_000_000

var entriesTable = &store.Table{Name: "entries", Ordered: true, OrderLen: 16, TieLen: 8}

// submitWorkload adds to members' scores as the library does: a speculative read, then a commit that queries
// each rank.
type submitWorkload struct {
	*Store
	keys      string // eight bytes each, in random order
	random    *rand.Rand
	timestamp uint64

	speculativeRead         store.Request
	batch                   store.Batch
	swaps                   []store.Swap
	values                  []byte
	speculativeReply, reply store.Reply
}

// openStore registers no cleanup function, which would keep a closed store on the heap.
func (w *submitWorkload) openStore(b *testing.B, dir string) {
	var err error
	w.Store, err = Open(dir)
	require.NoError(b, err)
}

func (w *submitWorkload) keyAt(i int) string { return w.keys[i%benchmarkRowCount*8:][:8] }

func (w *submitWorkload) addScores(b *testing.B, first, n int) {
	w.speculativeRead = store.Request{Version: 1, Speculative: true, Queries: w.speculativeRead.Queries[:0]}
	for i := range n {
		w.speculativeRead.Queries = append(w.speculativeRead.Queries, store.Query{Table: entriesTable, Key: w.keyAt(first + i)})
	}
	require.NoError(b, w.Read(b.Context(), "a", &w.speculativeRead, &w.speculativeReply))
	w.batch = store.Batch{Version: 1, Groups: w.batch.Groups[:0], Queries: w.batch.Queries[:0]}
	w.swaps, w.values = w.swaps[:0], w.values[:0]
	for i, old := range w.speculativeReply.Windows {
		score := uint64(1<<63 - 1)
		if old.Found {
			score = binary.BigEndian.Uint64(old.Value)
		}
		w.timestamp++
		w.values = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(w.values, score-w.random.Uint64N(100_000)), w.timestamp)
		key, value := w.keyAt(first+i), w.values[16*i:]
		w.swaps = append(w.swaps, store.Swap{Table: entriesTable, Key: key, Old: old.Value, New: value})
		w.batch.Groups = append(w.batch.Groups, store.Group{Swaps: w.swaps[i:]})
		w.batch.Queries = append(w.batch.Queries, store.Query{Table: entriesTable, Seek: store.SeekSortKey, Order: value, Key: key})
	}
	require.NoError(b, w.Commit(b.Context(), "a", &w.batch, &w.reply))
}

func (w *submitWorkload) benchmarkQuery(b *testing.B, query func(i int) store.Query) {
	request := store.Request{Version: 1, Queries: make([]store.Query, 1)}
	ctx := b.Context()
	for i := 0; b.Loop(); i++ {
		request.Queries[0] = query(i)
		if err := w.Read(ctx, "a", &request, &w.reply); err != nil {
			b.Fatal(err)
		}
	}
}

func measureLiveHeap() float64 {
	runtime.GC()
	runtime.GC() // the second cycle empties sync.Pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// Run this benchmark with CGO_ENABLED=0; otherwise Pebble allocates outside the Go heap.
func BenchmarkMillionRows(b *testing.B) {
	w := &submitWorkload{random: rand.New(rand.NewPCG(1, 2)), timestamp: 1<<63 + 1_800_000_000_000_000}
	var keys []byte
	for _, i := range w.random.Perm(benchmarkRowCount) {
		keys = fmt.Appendf(keys, "m%07d", i)
	}
	w.keys = string(keys)
	dir, baselineHeap := b.TempDir(), measureLiveHeap()
	reportHeap := func(b *testing.B) { b.ReportMetric((measureLiveHeap()-baselineHeap)/benchmarkRowCount, "heap-B/row") }
	w.openStore(b, dir)
	defer func() { require.NoError(b, w.Close()) }()
	createShard(b, w.Store, "a")
	for first := 0; first < benchmarkRowCount; first += 1000 {
		w.addScores(b, first, 1000)
	}

	for _, size := range []int{1, 100} {
		b.Run(fmt.Sprint("Commit", size), func(b *testing.B) {
			for b.Loop() {
				w.addScores(b, w.random.IntN(benchmarkRowCount), size)
			}
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "rows/s")
			reportHeap(b)
		})
	}
	b.Run("SeekKey", func(b *testing.B) {
		w.benchmarkQuery(b, func(i int) store.Query { return store.Query{Table: entriesTable, Seek: store.SeekKey, Key: w.keyAt(i)} })
	})
	b.Run("Top100", func(b *testing.B) {
		w.benchmarkQuery(b, func(int) store.Query { return store.Query{Table: entriesTable, Seek: store.SeekStart, Count: 100} })
	})
	b.Run("Around100", func(b *testing.B) {
		w.benchmarkQuery(b, func(i int) store.Query {
			return store.Query{Table: entriesTable, Seek: store.SeekKey, Key: w.keyAt(i), From: -50, Count: 100}
		})
	})
	b.Run("Reopen", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, w.Close())
			w.openStore(b, dir)
			readWindows(b, w.Store, "a", store.Query{Table: entriesTable, Seek: store.SeekKey, Key: w.keyAt(0)})
		}
		reportHeap(b)
	})
}

// BenchmarkNewIDs inserts new ids into a plain table of a million rows. Each insert first verifies that the
// id is absent.
func BenchmarkNewIDs(b *testing.B) {
	s := openStore(b, b.TempDir())
	createShard(b, s, "a")
	random := rand.New(rand.NewPCG(1, 2))
	addIDs := func(n int) {
		batch := store.Batch{Version: 1}
		for range n {
			id := fmt.Sprintf("%016x", random.Uint64())
			batch.Shared = append(batch.Shared, store.Swap{Table: plainTable, Key: id, New: []byte("eight by")})
		}
		require.NoError(b, commitBatch(s, "a", batch))
	}
	for range benchmarkRowCount / 4000 {
		addIDs(4000)
	}
	for b.Loop() {
		addIDs(100)
	}
	b.ReportMetric(float64(b.N*100)/b.Elapsed().Seconds(), "rows/s")
}
