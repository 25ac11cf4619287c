package redisstore_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func getReadinessStatus(t *testing.T, serverURL string) int {
	response, err := http.DefaultClient.Do(testutil.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, serverURL+"/readyz", nil)))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestFailoverBehindOneAddress_ServesNoStaleReadAndReconnects(t *testing.T) {
	t.Parallel()
	for name, staleData := range map[string]string{"replica serves stale data": "yes", "replica returns MASTERDOWN": "no"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			demoted := redistest.StartSingle(t, "replica-serve-stale-data "+staleData)
			promoted := redistest.StartReplica(t, demoted.Addr)
			proxy := redistest.StartProxy(t, demoted.Addr)
			gracePeriod := redisstore.WithGracePeriod(time.Second)
			st := openShard(t, proxy.URL(), redisstore.WithEagerMirror(), gracePeriod)
			db := openDB(t, st, laurel.Config{Manual: true})
			board, serverURL := ensureBoard(t, db), startHTTPServer(t, db)
			testutil.Must(addScore(board, "ada", 1))
			requireScore(t, board, 1)
			require.NoError(t, swapRow(st, "k", "", "stale"))

			// The demoted server follows an unresponsive primary, and therefore retains its old data.
			unresponsive := redistest.StartSingle(t)
			unresponsive.Pause()
			promoted.MustRun("REPLICAOF", "NO", "ONE")
			demoted.MustRun(strings.Fields("REPLICAOF " + strings.Replace(unresponsive.Addr, ":", " ", 1))...)
			direct := openStore(t, promoted.URL()+"?replicas=0")
			require.NoError(t, swapRow(direct, "k", "stale", "fresh"))
			testutil.Must(addScore(ensureBoard(t, openDB(t, direct, laurel.Config{Manual: true})), "ada", 10))

			for name, read := range map[string]func(context.Context) error{
				"get": func(ctx context.Context) error {
					return st.Read(ctx, "s", &store.Request{Version: 1, Queries: []store.Query{{Table: plainTable, Key: "k"}}}, new(store.Reply))
				},
				"mirrored": func(ctx context.Context) error { return testutil.ErrorOf(board.Member(ctx, "ada")) },
				"tail":     func(ctx context.Context) error { return testutil.ErrorOf(st.Tail(ctx, "s", store.Position{}, 0)) },
				"scan": func(ctx context.Context) error {
					_, _, err := st.Scan(ctx, "s", plainTable, "", 10)
					return err
				},
			} {
				ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
				require.Error(t, read(ctx), name)
				cancel()
			}
			require.Equal(t, http.StatusServiceUnavailable, getReadinessStatus(t, serverURL))

			proxy.SetTarget(promoted.Addr)
			requireRow(t, st, "k", "fresh")
			require.EqualValues(t, 111, testutil.Must(addScore(board, "ada", 100)))
			requireScore(t, board, 111)
			require.Equal(t, http.StatusOK, getReadinessStatus(t, serverURL))
		})
	}
}

func TestFailoverBehindOneAddress_LeavesPrimaryThatWasNotDemoted(t *testing.T) {
	t.Parallel()
	former := redistest.StartSingle(t)
	promoted := redistest.StartReplica(t, former.Addr)
	proxy := redistest.StartProxy(t, former.Addr)
	writer, reader := openShard(t, proxy.URL(), shortGracePeriod), openStore(t, proxy.URL())
	require.NoError(t, swapRow(writer, "k", "", "1"))

	promoted.MustRun("REPLICAOF", "NO", "ONE")
	proxy.SetTarget(promoted.Addr)
	require.NoError(t, swapRow(writer, "k", "1", "2"))
	require.Equal(t, "2", promoted.MustRunString("HGET", "laurel:{s}:rows:plain", "k"))
	promoted.MustRun("HSET", "laurel:{s}:rows:plain", "k", "3")
	testutil.WaitUntil(t, "an idle process reads from the new primary", func() bool { return testutil.Must(getRow(reader, "k", false)) == "3" })
}
