package console_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
)

func TestEventSource_ReconnectsAfterUnavailable(t *testing.T) {
	env := newTestEnv(t)
	env.createBoard("cup", laurel.Spec{Public: true}, "ada", "1")
	drained := testutil.Must(httpapi.New(env.db, httpapi.Config{AdminKeys: []string{adminKey}}))
	drained.Drain()
	var streamCount atomic.Int32
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/boards/cup/live" && streamCount.Add(1) == 1 {
			drained.ServeHTTP(w, r)
		} else {
			env.server.Config.Handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(balancer.Close)
	tab := env.openTab(balancer.URL+"/healthz", "404")
	tab.evaluate(`(() => {
		const source = new EventSource("/v1/boards/cup/live");
		window.received = [];
		source.addEventListener("end", (event) => received.push(JSON.parse(event.data).code));
		source.onmessage = (event) => (received.push(JSON.parse(event.data).entries[0].member), source.close());
	})()`)
	tab.waitUntil(`received.join() === "unavailable,ada"`)
}
