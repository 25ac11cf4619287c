package metrics_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/metrics"
	"github.com/laurel/laurel/store/embedded"
)

// BenchmarkRequest measures the cheapest HTTP read with and without metrics, and the cost of Observe alone.
func BenchmarkRequest(b *testing.B) {
	s := newTestServer(b, testutil.Must(embedded.Open(b.TempDir())), laurel.Config{})
	s.sendRequest(201, "PUT", "/v1/boards/points", "")
	s.populateBoard("points", 1000)
	m := metrics.New(s.db)
	runBenchmark := func(name string, call func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetParallelism(16)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					assert.NoError(b, call())
				}
			})
		})
	}
	for name, m := range map[string]httpapi.Metrics{"with": m, "without": nil} {
		httpServer := httptest.NewServer(testutil.Must(httpapi.New(s.db, httpapi.Config{AdminKeys: []string{adminKey}, Metrics: m})))
		board := testutil.Must(client.New(httpServer.URL, adminKey)).Board("points")
		runBenchmark(name, func() error {
			_, err := board.Member(b.Context(), "1")
			return err
		})
		httpServer.Close()
	}
	runBenchmark("alone", func() error {
		start := time.Now()
		m.Observe("getMember", "", time.Since(start))
		return nil
	})
}
