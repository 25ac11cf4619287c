package redisstore_test

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

const benchRows, benchCallers = 1_000_000, 100

// BenchmarkMillionRows also reports Redis CPU time, which limits the throughput of a deployment.
func BenchmarkMillionRows(b *testing.B) {
	server := redistest.StartSingle(b)
	st := openShard(b, server.URL()+"?mirror=off")
	insertScores(b, st, benchRows)
	runBenchmark := func(name string, callers int, caller func(*testing.B, *testing.PB)) {
		b.Run(name, func(b *testing.B) {
			before := server.ReadCPUSeconds()
			b.SetParallelism(max(callers/runtime.GOMAXPROCS(0), 1))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) { caller(b, pb) })
			b.StopTimer()
			b.ReportMetric((server.ReadCPUSeconds()-before)*1e9/float64(b.N), "redis-ns/op")
		})
	}
	benchmarkRead := func(name string, query func() store.Query) {
		runBenchmark(name, benchCallers, func(b *testing.B, pb *testing.PB) {
			var reply store.Reply
			for request := (store.Request{Version: 1}); pb.Next(); {
				request.Queries = append(request.Queries[:0], query())
				if err := st.Read(b.Context(), "s", &request, &reply); err != nil {
					b.Error(err)
				}
			}
		})
	}

	benchmarkRead("rank", func() store.Query {
		return store.Query{Table: scoresTable, Seek: store.SeekKey, Key: formatMember(rand.N(benchRows))}
	})
	benchmarkRead("top100", func() store.Query { return store.Query{Table: scoresTable, Seek: store.SeekStart, Count: 100} })
	benchmarkRead("absent", func() store.Query {
		return store.Query{Table: scoresTable, Seek: store.SeekSortKey, Order: encodeScore(rand.Int64N(benchRows), 0)}
	})
	runBenchmark("move", st.Capabilities().MaxConcurrentBatches, func(b *testing.B, pb *testing.PB) {
		for more := true; more; {
			var gets []store.Query
			for first := rand.N(benchRows); len(gets) < benchCallers/st.Capabilities().MaxConcurrentBatches && more; more = pb.Next() {
				gets = append(gets, store.Query{Table: scoresTable, Key: formatMember((first + len(gets)*9973) % benchRows)})
			}
			if err := updateScores(b, st, gets); err != nil {
				b.Error(err)
			}
		}
	})
}

// updateScores imitates a batch of submits: it reads rows, writes new scores and queries their ranks.
func updateScores(b *testing.B, st store.Store, gets []store.Query) error {
	var reply store.Reply
	if err := st.Read(b.Context(), "s", &store.Request{Version: 1, Queries: gets}, &reply); err != nil {
		return err
	}
	batch := store.Batch{Version: 1}
	for i, get := range gets {
		value := encodeScore(rand.Int64N(benchRows), 2)
		batch.Groups = append(batch.Groups, newSwapGroup(scoresTable, get.Key, string(reply.Windows[i].Value), string(value)))
		batch.Queries = append(batch.Queries, store.Query{Table: scoresTable, Seek: store.SeekSortKey, Order: value, Key: get.Key})
	}
	return st.Commit(b.Context(), "s", &batch, &reply)
}
