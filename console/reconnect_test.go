package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
)

func TestLiveStream_ReconnectsAfterServerIsUnavailable(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{Public: true}, "ada", "2")
	drainingAPI := testutil.Must(httpapi.New(env.db, httpapi.Config{AdminKeys: []string{adminKey}}))
	drainingAPI.Drain()
	var pendingFailures atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/live") && pendingFailures.Add(-1) >= 0 {
			drainingAPI.ServeHTTP(w, r)
		} else {
			env.server.Config.Handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })

	pendingFailures.Store(1)
	tab := env.openTab(server.URL+"/embed/points", "503")
	tab.waitForMembers("ada")
	env.submitScores(board, "kit", "3")
	tab.waitForMembers("kit", "ada")

	pendingFailures.Store(1)
	tab.evaluate(`(new EventSource("/v1/boards/points/live").onmessage = (event) => { window.liveTotal = JSON.parse(event.data).total }, "")`)
	tab.waitUntil(`window.liveTotal === 2`)
}
