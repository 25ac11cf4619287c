// Package load runs a closed-loop load test, and measures throughput and latency percentiles.
package load

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Result is one measurement. The percentiles are call latencies in milliseconds, accurate to 1%.
type Result struct {
	Name      string  `json:"name"`
	Calls     int64   `json:"calls"`
	PerSecond float64 `json:"per_second"`
	P50       float64 `json:"p50_ms"`
	P90       float64 `json:"p90_ms"`
	P99       float64 `json:"p99_ms"`
	P999      float64 `json:"p999_ms"`
}

// Run invokes call back to back from callerCount goroutines, at least once in each, until duration has elapsed. It
// stops at the first error, because measurements that include failed calls are meaningless.
func Run(ctx context.Context, name string, callerCount int, duration time.Duration, call func(context.Context) error) (Result, error) {
	var latencies latencyHistogram
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for range callerCount {
		group.Go(func() error {
			for {
				callStart := time.Now()
				if err := call(ctx); err != nil {
					return err
				}
				if latencies.record(time.Since(callStart)); time.Since(start) >= duration {
					return nil
				}
			}
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	calls := latencies.total.Load()
	return Result{
		Name: name, Calls: calls, PerSecond: float64(calls) / time.Since(start).Seconds(),
		P50: latencies.quantileMillis(.5), P90: latencies.quantileMillis(.9), P99: latencies.quantileMillis(.99), P999: latencies.quantileMillis(.999),
	}, nil
}

// latencyHistogram counts durations from a nanosecond to hours, in buckets whose width grows by 1% each.
type latencyHistogram struct {
	buckets [3072]atomic.Int64
	total   atomic.Int64
}

var logBucketGrowth = math.Log(1.01)

func (h *latencyHistogram) record(d time.Duration) {
	h.buckets[min(int(math.Log(float64(max(d, 1)))/logBucketGrowth), len(h.buckets)-1)].Add(1)
	h.total.Add(1)
}

// quantileMillis returns the quantile q in milliseconds.
func (h *latencyHistogram) quantileMillis(q float64) float64 {
	i := 0
	for remaining := int64(math.Ceil(q*float64(h.total.Load()))) - h.buckets[0].Load(); remaining > 0; remaining -= h.buckets[i].Load() {
		i++
	}
	return math.Round(math.Exp((float64(i)+.5)*logBucketGrowth)/1e3) / 1e3
}
