package background

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/apierror"
)

func newTestGroup() (*Group, *bytes.Buffer) {
	log := new(bytes.Buffer)
	return NewGroup(NewLogger(slog.New(slog.NewTextHandler(log, nil)))), log
}

func TestStart_RunsOneTaskPerName(t *testing.T) {
	group, _ := newTestGroup()
	defer group.Stop()
	release, errWork := make(chan struct{}), errors.New("work failed")
	work := func(context.Context) error { <-release; return errWork }

	first, started := group.Start("load", work, nil)
	require.True(t, started)
	second, started := group.Start("load", work, nil)
	require.False(t, started)
	require.Same(t, first, second)

	close(release)
	require.ErrorIs(t, first.Wait(t.Context()), errWork)
	_, started = group.Start("load", work, nil)
	require.True(t, started, "the name is free once its task is done")
}

func TestStop_CancelsTasksButNotCleanups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group, _ := newTestGroup()
		task, _ := group.Start("wait", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, nil)
		cleanupErr := errors.New("the cleanup did not finish")
		group.StartCleanup("clean up", func(ctx context.Context) error {
			time.Sleep(time.Hour)
			cleanupErr = ctx.Err()
			return nil
		})

		group.Stop()
		require.ErrorIs(t, task.Err(), context.Canceled)
		require.NoError(t, cleanupErr)

		task, started := group.Start("late", func(context.Context) error { return nil }, nil)
		require.False(t, started)
		require.ErrorIs(t, task.Wait(t.Context()), apierror.ErrClosed)
	})
}

func TestEvery_LogsARepeatedFailureOncePerInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group, log := newTestGroup()
		runCount := 0
		group.Every("poll", time.Second, func(context.Context) error { runCount++; return errors.New("connection refused") })
		time.Sleep(logInterval + 1500*time.Millisecond)
		group.Stop()
		require.Equal(t, 61, runCount)
		require.Equal(t, 2, strings.Count(log.String(), "connection refused"))
	})
}
