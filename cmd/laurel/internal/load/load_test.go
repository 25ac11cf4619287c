package load

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRun_ReportsThroughputAndPercentiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var callCount atomic.Int64
		// The calls take 1, 2, ... 1,000 ms, which is 500.5 s in total.
		actual, err := Run(t.Context(), "", 1, 500*time.Second, func(context.Context) error {
			time.Sleep(time.Duration(callCount.Add(1)) * time.Millisecond)
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, int64(1000), actual.Calls)
		for expected, measured := range map[float64]float64{1000 / 500.5: actual.PerSecond, 500: actual.P50, 900: actual.P90, 990: actual.P99, 999: actual.P999} {
			require.InEpsilon(t, expected, measured, .01)
		}
	})
}
