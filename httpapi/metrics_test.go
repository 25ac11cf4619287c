package httpapi

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/metrics"
	"github.com/laurel/laurel/store/redisstore"
)

func TestMetrics_AcceptsLastKnownKeyWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	redis := redistest.StartSingle(t)
	openHandler := func() *Handler {
		st := testutil.Must(redisstore.Open(t.Context(), redis.URL()+"?timeout=1s"))
		db := testutil.Must(laurel.Open(t.Context(), st, laurel.Config{Logger: discardLogger}))
		t.Cleanup(func() { _ = db.Close() })
		return testutil.Must(New(db, Config{AdminKeys: []string{testAdminKey}, Metrics: metrics.New(db), Logger: discardLogger}))
	}
	// h authenticates no request before the outage, and learns of the keys only by polling.
	h, other := openHandler(), openHandler()
	key, revokedKey := createKey(t, other, laurel.RoleAdmin), createKey(t, other, laurel.RoleRead)
	require.NoError(t, other.db.RevokeKey(t.Context(), laurel.AdminKeyID, revokedKey.ID))
	scopedKey := createKey(t, other, laurel.RoleRead, "points")
	testutil.WaitUntil(t, "the server has polled the keys", func() bool { return serverapi.GetServices(h.db).Keys.FindTenant(scopedKey.ID) != "" })
	redis.Kill()
	time.Sleep(time.Second) // the key cache expires

	response := sendRequest(h, key.Secret, http.MethodGet, "/metrics", "")
	requireStatus(t, response, http.StatusOK)
	require.Regexp(t, `laurel_redis_up\{.*\} 0`, response.Body.String())
	requireProblem(t, sendRequest(h, key.Secret, http.MethodGet, "/v1/me", ""), 503, "unavailable")
	requireProblem(t, sendRequest(h, scopedKey.Secret, http.MethodGet, "/metrics", ""), 403, "forbidden")
	for _, credential := range []string{revokedKey.Secret, key.Secret + "x"} {
		requireProblem(t, sendRequest(h, credential, http.MethodGet, "/metrics", ""), 503, "unavailable")
	}
}
