// Package bufferedconn sends an HTTP response in a single write system call. By default, net/http flushes its
// 4 KiB buffer and then writes the remainder, so a page of 100 entries takes two system calls and wakes the
// client twice.
//
//  1. [Serve] wraps each accepted TCP connection and stores it in the request context.
//  2. [Write] switches the connection to buffering, writes the body and flushes net/http, so that the header
//     and the body collect in the buffer.
//  3. Write switches buffering off and sends the buffer.
package bufferedconn

import (
	"context"
	"net"
	"net/http"
	"sync"
)

const (
	// A body smaller than minBufferedBytes fits in the buffer of net/http together with its header.
	minBufferedBytes = 3 << 10
	// For a body larger than maxBufferedBytes, the copy costs more than the saved system call.
	maxBufferedBytes = 64 << 10
)

// Serve calls server.Serve with connections that Write can buffer. It overwrites server.ConnContext.
func Serve(server *http.Server, listener net.Listener) error {
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connContextKey{}, conn)
	}
	return server.Serve(bufferingListener{listener})
}

type connContextKey struct{}

type bufferingListener struct{ net.Listener }

func (l bufferingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcpConn, ok := conn.(*net.TCPConn); ok {
		return &bufferingConn{TCPConn: tcpConn}, err
	}
	return conn, err
}

// bufferingConn needs no lock: without TLS it carries HTTP/1, where only the handler's goroutine writes.
type bufferingConn struct {
	*net.TCPConn
	// buffer collects all writes while it is not nil.
	buffer *[]byte
}

func (c *bufferingConn) Write(p []byte) (int, error) {
	if c.buffer == nil {
		return c.TCPConn.Write(p)
	}
	*c.buffer = append(*c.buffer, p...)
	return len(p), nil
}

var bufferPool = sync.Pool{New: func() any { return new([]byte) }}

// Write sends the complete body of a response whose Content-Length header is set. It works on any connection,
// but buffers only those from Serve. It returns no error, because a failed write means that the client is
// disconnected.
func Write(w http.ResponseWriter, r *http.Request, body []byte) {
	var conn *bufferingConn
	if len(body) >= minBufferedBytes && len(body) <= maxBufferedBytes {
		conn, _ = r.Context().Value(connContextKey{}).(*bufferingConn)
	}
	if conn == nil {
		_, _ = w.Write(body)
		return
	}
	buffer := bufferPool.Get().(*[]byte)
	defer bufferPool.Put(buffer)
	*buffer, conn.buffer = (*buffer)[:0], buffer
	_, _ = w.Write(body)
	_ = http.NewResponseController(w).Flush()
	conn.buffer = nil
	if _, err := conn.Write(*buffer); err != nil {
		// net/http considers the response sent, and would write the next response after the truncated one.
		_ = conn.Close()
	}
}
