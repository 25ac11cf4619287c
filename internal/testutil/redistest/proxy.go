package redistest

import (
	"bytes"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Proxy forwards TCP connections to a server and injects network faults. It is safe for concurrent use.
type Proxy struct {
	// Addr is the proxy's listen address.
	Addr string
	tb   testing.TB

	mu                                 sync.Mutex
	target                             string
	oldText, newText                   []byte
	connections                        map[*proxyConnection]bool
	delay                              time.Duration
	shouldDrop                         func(request []byte) bool
	droppedCount                       int
	holdPattern                        []byte
	released                           chan struct{}
	allPartitioned, serversPartitioned bool
	goroutines                         sync.WaitGroup
}

type proxyConnection struct {
	client, server net.Conn
	// Proxy.mu guards these fields.
	classified, fromServer, dropReply bool
}

// StartProxy starts a proxy that stops when the test ends.
func StartProxy(tb testing.TB, target string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	p := &Proxy{Addr: listener.Addr().String(), target: target, tb: tb, connections: map[*proxyConnection]bool{}}
	p.goroutines.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.goroutines.Go(func() { p.serveConnection(client) })
		}
	})
	tb.Cleanup(func() {
		listener.Close()
		p.PartitionAll()
		p.goroutines.Wait()
	})
	return p
}

// URL returns the proxy's redis:// URL.
func (p *Proxy) URL() string { return "redis://" + p.Addr }

// SetTarget directs new connections to the address target, and leaves the current ones open, as a change of a
// DNS record does.
func (p *Proxy) SetTarget(target string) { p.updateState(func() { p.target = target }) }

// ReplaceText replaces oldText in each chunk of subsequent requests and replies. newText must have the same
// length, because the protocol prefixes each string with its length.
func (p *Proxy) ReplaceText(oldText, newText string) {
	require.Len(p.tb, newText, len(oldText))
	p.updateState(func() { p.oldText, p.newText = []byte(oldText), []byte(newText) })
}

// replaceText applies ReplaceText to chunk in place. It requires p.mu.
func (p *Proxy) replaceText(chunk []byte) {
	if p.oldText != nil {
		copy(chunk, bytes.ReplaceAll(chunk, p.oldText, p.newText))
	}
}

// SetDelay delays every subsequent request by delay.
func (p *Proxy) SetDelay(delay time.Duration) { p.updateState(func() { p.delay = delay }) }

// HoldRequest blocks the next request that contains text, and all later requests on its connection, until release is
// called or the test ends. The request is then delivered even if its client has disconnected.
func (p *Proxy) HoldRequest(text []byte) (release func()) {
	released := make(chan struct{})
	p.updateState(func() { p.holdPattern, p.released = text, released })
	release = sync.OnceFunc(func() { close(released) })
	p.tb.Cleanup(release)
	return release
}

// DropReplies passes each chunk of request data to shouldDrop, never concurrently. If shouldDrop returns true,
// the server receives the request, and the proxy closes the connection instead of forwarding the reply. A nil
// shouldDrop disables this.
func (p *Proxy) DropReplies(shouldDrop func(request []byte) bool) {
	p.updateState(func() { p.shouldDrop = shouldDrop })
}

// DroppedCount returns the number of dropped replies.
func (p *Proxy) DroppedCount() (n int) {
	p.updateState(func() { n = p.droppedCount })
	return n
}

// PartitionAll closes all current and future connections, until EndPartition.
func (p *Proxy) PartitionAll() { p.updateState(func() { p.allPartitioned = true }) }

// PartitionServers is like PartitionAll, but affects only connections from replicas and Sentinels. Unlike client
// connections, these do not start with HELLO.
func (p *Proxy) PartitionServers() { p.updateState(func() { p.serversPartitioned = true }) }

// EndPartition ends the effect of PartitionAll and PartitionServers.
func (p *Proxy) EndPartition() {
	p.updateState(func() { p.allPartitioned, p.serversPartitioned = false, false })
}

// updateState calls update under p.mu, and then closes every partitioned connection.
func (p *Proxy) updateState(update func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	update()
	for conn := range p.connections {
		if p.allPartitioned || p.serversPartitioned && conn.fromServer {
			conn.close()
		}
	}
}

func (conn *proxyConnection) close() {
	conn.client.Close()
	conn.server.Close()
}

func (p *Proxy) serveConnection(client net.Conn) {
	var target string
	p.updateState(func() { target = p.target })
	server, err := net.Dial("tcp", target)
	if err != nil {
		client.Close()
		return
	}
	conn := &proxyConnection{client: client, server: server}
	p.updateState(func() { p.connections[conn] = true })
	defer p.updateState(func() { delete(p.connections, conn) })

	var forwarders sync.WaitGroup
	requests := make(chan bufferedRequest, 256)
	forwarders.Go(func() { p.readRequests(conn, requests) })
	forwarders.Go(func() {
		for r := range requests {
			if r.released != nil {
				<-r.released
			}
			time.Sleep(time.Until(r.due))
			_, _ = server.Write(r.data) // A broken connection also ends forwardReplies.
		}
		_ = server.(*net.TCPConn).CloseWrite()
	})
	p.forwardReplies(conn)
	conn.close()
	forwarders.Wait()
}

type bufferedRequest struct {
	data     []byte
	due      time.Time
	released chan struct{}
}

func (p *Proxy) readRequests(conn *proxyConnection, requests chan<- bufferedRequest) {
	defer close(requests)
	for buffer := make([]byte, 64<<10); ; {
		n, err := conn.client.Read(buffer)
		if err != nil {
			return
		}
		r := bufferedRequest{data: bytes.Clone(buffer[:n])}
		p.updateState(func() {
			p.replaceText(r.data)
			if !conn.classified {
				conn.classified, conn.fromServer = true, !bytes.Contains(r.data, []byte("HELLO"))
			}
			conn.dropReply = conn.dropReply || p.shouldDrop != nil && p.shouldDrop(r.data)
			r.due = time.Now().Add(p.delay)
			if p.holdPattern != nil && bytes.Contains(r.data, p.holdPattern) {
				r.released, p.holdPattern = p.released, nil
			}
		})
		requests <- r
	}
}

func (p *Proxy) forwardReplies(conn *proxyConnection) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := conn.server.Read(buffer)
		if err != nil {
			return
		}
		p.mu.Lock()
		p.replaceText(buffer[:n])
		dropReply := conn.dropReply
		if dropReply {
			p.droppedCount++
		}
		p.mu.Unlock()
		if dropReply {
			return
		}
		if _, err := conn.client.Write(buffer[:n]); err != nil {
			return
		}
	}
}
