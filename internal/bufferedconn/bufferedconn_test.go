package bufferedconn

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startServer serves handler on a loopback port with serve until the test ends, and returns the address.
func startServer(tb testing.TB, serve func(*http.Server, net.Listener) error, handler http.HandlerFunc) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: handler}
	go func() { _ = serve(server, listener) }()
	tb.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

// keepAliveClient sends sequential requests on one connection.
type keepAliveClient struct {
	conn   net.Conn
	reader *bufio.Reader
	body   bytes.Buffer
}

func newKeepAliveClient(tb testing.TB, address string) *keepAliveClient {
	conn, err := net.Dial("tcp", address)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = conn.Close() })
	return &keepAliveClient{conn: conn, reader: bufio.NewReader(conn)}
}

// fetchBody requests the path "/<size>". The result is valid until the next call.
func (c *keepAliveClient) fetchBody(size int) ([]byte, error) {
	_, _ = fmt.Fprintf(c.conn, "GET /%d HTTP/1.1\r\nHost: test\r\n\r\n", size)
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	_, err = c.body.ReadFrom(response.Body)
	return c.body.Bytes(), err
}

func generateBody(size int) []byte { return bytes.Repeat([]byte{'a' + byte(size%26)}, size) }

// flushHookWriter calls onFlush after net/http has passed the complete response to the connection.
type flushHookWriter struct {
	http.ResponseWriter
	onFlush func()
}

func (w flushHookWriter) Flush() {
	w.ResponseWriter.(http.Flusher).Flush()
	w.onFlush()
}

// connectToNewServer starts a server that responds to "/<size>" with generateBody(size), and calls onFlush for
// each buffered response.
func connectToNewServer(t *testing.T, onFlush func(*bufferingConn)) *keepAliveClient {
	return newKeepAliveClient(t, startServer(t, Serve, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Length", r.URL.Path[1:])
		conn := r.Context().Value(connContextKey{}).(*bufferingConn)
		Write(flushHookWriter{w, func() { onFlush(conn) }}, r, generateBody(size))
	}))
}

func TestWrite_SendsConsecutiveResponsesOfAnySize(t *testing.T) {
	client := connectToNewServer(t, func(*bufferingConn) {})
	for _, size := range []int{0, maxBufferedBytes, minBufferedBytes - 1, minBufferedBytes, 4096, 1, maxBufferedBytes + 1, 9000} {
		actual, err := client.fetchBody(size)
		require.NoError(t, err, "size %d", size)
		require.Equal(t, string(generateBody(size)), string(actual), "size %d", size)
	}
}

func TestWrite_BuffersCompleteResponse(t *testing.T) {
	buffers := make(chan []byte, 1)
	client := connectToNewServer(t, func(conn *bufferingConn) { buffers <- bytes.Clone(*conn.buffer) })
	_, err := client.fetchBody(9000)
	require.NoError(t, err)
	buffered := <-buffers
	require.True(t, bytes.HasPrefix(buffered, []byte("HTTP/1.1 200")), "the %d buffered bytes lack the status line", len(buffered))
	require.True(t, bytes.HasSuffix(buffered, generateBody(9000)), "the %d buffered bytes lack the body", len(buffered))
}

func TestWrite_ClosesConnectionOnError(t *testing.T) {
	client := connectToNewServer(t, func(conn *bufferingConn) { _ = conn.SetWriteDeadline(time.Unix(1, 0)) })
	_, err := client.fetchBody(9000)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
