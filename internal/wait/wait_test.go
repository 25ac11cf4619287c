package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWithGracePeriod_StartsWhenParentIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancelParent := context.WithTimeout(t.Context(), time.Hour)
		defer cancelParent()
		ctx, cancel := WithGracePeriod(parent, time.Minute)
		defer cancel()
		start := time.Now()
		require.False(t, SleepContext(ctx, 2*time.Hour))
		require.Equal(t, time.Hour+time.Minute, time.Since(start))
	})
}
