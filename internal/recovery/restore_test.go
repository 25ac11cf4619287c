package recovery_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
)

func TestWebhooksAndQueues_AreRestoredAfterRedisDataLoss(t *testing.T) {
	server, recorder, sql := redistest.StartSingle(t), new(laureltest.EventRecorder), "sqlite:"+filepath.Join(t.TempDir(), "backup.db")
	config := laurel.Config{Manual: true, Webhooks: recorder, Archive: testutil.Must(archive.Open(t.Context(), sql))}
	db, _ := laureltest.OpenRedisBoard(t, server.URL(), config)
	laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "web"})
	require.NoError(t, db.Close())
	db, board := laureltest.OpenRedisBoard(t, server.URL(),
		laurel.Config{Manual: true, Archive: testutil.Must(archive.Open(t.Context(), sql))})
	laureltest.CloseScopes(t, board, 2)
	require.NoError(t, errors.Join(db.Maintain(t.Context()), db.Close()))

	server.MustRun("FLUSHALL")
	config = recorder.NewConfig()
	config.Manual, config.Archive = true, testutil.Must(archive.Open(t.Context(), sql))
	db, _ = laureltest.OpenRedisBoard(t, server.URL(), config)
	require.NoError(t, db.Maintain(t.Context()))
	for _, receiver := range []string{"web", laurel.HookID} {
		require.Equal(t, "period.closed b all 0, period.closed b all 1", recorder.FormatEvents(receiver))
	}
}
