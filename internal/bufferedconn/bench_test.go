package bufferedconn

import (
	"net"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkResponse compares Serve and Write with plain net/http, on loopback round trips over one keep-alive
// connection per core. The bodies have the form of the API's most frequent responses. Only page100 is large
// enough to be buffered, so the other two measure the overhead of the wrapper.
func BenchmarkResponse(b *testing.B) {
	const (
		period      = `"period":{"id":"2026-W10","start":"2026-03-02T00:00:00Z","end":"2026-03-09T00:00:00Z","closed":false}`
		entryFields = `"rank":42,"member":"player-00324679","score":987003,"time":"2026-03-02T11:31:21.481482Z"`
	)
	for _, response := range []struct{ name, body string }{
		{"submit", `{"status":"applied","entry":{` + entryFields + `},"previous":{"score":30},"rankings":[{"period":"2026-W10","scope":"","score":987003,"changed":true}]}`},
		{"rank", `{` + entryFields + `,` + period + `,"total":1000000,"top_percent":0.0042}`},
		{"page100", `{` + period + `,"scope":"","total":1000000,"entries":[` + strings.Repeat(`{`+entryFields+`},`, 99) + `{` + entryFields + `}],"me":null}`},
	} {
		b.Run("response="+response.name+"/server=bufferedconn", func(b *testing.B) { benchmarkRoundTrips(b, []byte(response.body), Serve, Write) })
		b.Run("response="+response.name+"/server=nethttp", func(b *testing.B) {
			benchmarkRoundTrips(b, []byte(response.body), (*http.Server).Serve, func(w http.ResponseWriter, _ *http.Request, body []byte) { _, _ = w.Write(body) })
		})
	}
}

func benchmarkRoundTrips(b *testing.B, body []byte, serve func(*http.Server, net.Listener) error, writeBody func(http.ResponseWriter, *http.Request, []byte)) {
	address := startServer(b, serve, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		writeBody(w, r, body)
	})
	clients := make(chan *keepAliveClient, runtime.GOMAXPROCS(0))
	for range cap(clients) {
		clients <- newKeepAliveClient(b, address)
	}
	b.ReportAllocs()
	b.SetBytes(int64(len(body)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		client := <-clients
		for pb.Next() {
			if actual, err := client.fetchBody(len(body)); err != nil || len(actual) != len(body) {
				b.Errorf("received %d of %d bytes: %v", len(actual), len(body), err)
				return
			}
		}
	})
}
