package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
)

// NewInProcessClient returns a client that streams every request to handler through in-memory pipes, regardless of
// the URL's host. stop cancels the remaining requests and waits for their handlers.
func NewInProcessClient(handler http.Handler, logger *slog.Logger) (client *http.Client, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	listener := &pipeListener{pending: make(chan net.Conn), closed: ctx.Done(), cancel: cancel}
	var active sync.WaitGroup
	server := &http.Server{
		Handler:     handler,
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelError),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				active.Add(1)
			case http.StateClosed, http.StateHijacked:
				active.Done()
			}
		},
	}
	active.Go(func() { _ = server.Serve(listener) })
	return &http.Client{Transport: &http.Transport{DialContext: listener.dial, DisableCompression: true}}, func() {
		cancel()
		_ = server.Close()
		active.Wait()
	}
}

// pipeListener is a net.Listener whose connections are in-memory pipes.
type pipeListener struct {
	pending chan net.Conn
	closed  <-chan struct{}
	cancel  func()
}

func (p *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	clientConn, serverConn := net.Pipe()
	select {
	case p.pending <- serverConn:
		return clientConn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-p.pending:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipeListener) Close() error {
	p.cancel()
	return nil
}

func (p *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory", Net: "pipe"} }
