package mirror_test

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

const benchMembers, benchCallers = 200_000, 100

// BenchmarkLibrary times a hot board with and without the mirror, and reports Redis's CPU time.
func BenchmarkLibrary(b *testing.B) {
	server, ctx := redistest.StartSingle(b), b.Context()
	openBoard := func(st store.Store) *laurel.Board {
		db, err := laurel.Open(ctx, st, laurel.Config{})
		require.NoError(b, err)
		board, err := db.EnsureBoard(ctx, "points", laurel.Spec{Op: laurel.Add})
		require.NoError(b, err)
		return board
	}
	unmirrored, mirrored := openBoard(openUnmirrored(b, server.URL())), openBoard(openMirror(b, openUnmirrored(b, server.URL()), mirror.Config{Eager: true}))
	submissions := make([]laurel.Submission, benchMembers)
	for i := range submissions {
		submissions[i] = laurel.Submission{Member: formatMember(i), Score: laurel.Int(rand.Int64N(1e6))}
	}
	for first := 0; first < benchMembers; first += 5000 {
		_, err := unmirrored.SubmitBatch(ctx, submissions[first:first+5000])
		require.NoError(b, err)
	}
	_, err := mirrored.Top(ctx, 1)
	require.NoError(b, err)

	for _, call := range []struct {
		name string
		run  func(*laurel.Board, laurel.Submission) error
	}{
		{"rank", func(board *laurel.Board, s laurel.Submission) error {
			return testutil.ErrorOf(board.Member(ctx, s.Member))
		}},
		{"top100", func(board *laurel.Board, _ laurel.Submission) error { return testutil.ErrorOf(board.Top(ctx, 100)) }},
		{"add", func(board *laurel.Board, s laurel.Submission) error { return testutil.ErrorOf(board.Submit(ctx, s)) }},
	} {
		for i, board := range []*laurel.Board{unmirrored, mirrored} {
			b.Run(call.name+[]string{"/off", "/on"}[i], func(b *testing.B) {
				var started atomic.Int64
				var callers sync.WaitGroup
				before := server.ReadCPUSeconds()
				b.ResetTimer()
				for range benchCallers {
					callers.Go(func() {
						for started.Add(1) <= int64(b.N) {
							if err := call.run(board, submissions[rand.IntN(benchMembers)]); err != nil {
								b.Error(err)
								return
							}
						}
					})
				}
				callers.Wait()
				b.StopTimer()
				b.ReportMetric((server.ReadCPUSeconds()-before)*1e9/float64(b.N), "redis-ns/op")
			})
		}
	}
}
