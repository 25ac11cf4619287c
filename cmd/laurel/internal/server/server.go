// Package server serves Laurel's HTTP handler on the network, on a local endpoint, and in process.
//
// Only one process can open a data directory, so other commands reach a served one through the local endpoint:
//
//  1. The server, which holds the directory's lock, listens on a loopback port. It writes the URL and an admin key
//     for this run to server.json, which only the directory's owner can read.
//  2. A command that finds the directory locked reads that file and sends a random challenge to /knock.
//  3. The server responds with the HMAC-SHA256 of the challenge under the key.
//  4. If the HMAC is correct, the command sends its requests with the key. Otherwise the file is stale, and the
//     command keeps waiting for the lock.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/console"
	"github.com/laurel/laurel/internal/bufferedconn"
)

// Connection limits. The handler sets the deadlines for request and response bodies, which differ by route.
const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Handler is an http.Handler whose Drain method is called when the server begins to shut down.
type Handler interface {
	http.Handler
	Drain()
}

// Server serves one handler.
type Server struct {
	Handler  Handler
	Listener net.Listener
	// TLS, if set, enables HTTPS and HTTP/2 on Listener.
	TLS    *tls.Config
	Logger *slog.Logger
	// DataDirectory, if set, enables a LocalEndpoint with EndpointKey, which Handler must accept as an admin key.
	DataDirectory, EndpointKey string
	// DrainTimeout limits how long shutdown waits for in-flight requests.
	DrainTimeout time.Duration
	// OnReady is called once the server accepts requests.
	OnReady func()
}

// URL returns the base URL of Listener.
func (s Server) URL() string {
	if s.TLS != nil {
		return "https://" + s.Listener.Addr().String()
	}
	return "http://" + s.Listener.Addr().String()
}

// Run serves until ctx is done, and then drains the in-flight requests.
func (s Server) Run(ctx context.Context) error {
	handlers := map[net.Listener]http.Handler{s.Listener: console.Mount(s.Handler)}
	if s.DataDirectory != "" {
		endpoint, err := openLocalEndpoint(s.DataDirectory, s.EndpointKey)
		if err != nil {
			return fmt.Errorf("open the local endpoint: %w", err)
		}
		defer RemoveEndpointFile(s.DataDirectory)
		handlers[endpoint] = withChallengeRoute(s.EndpointKey, s.Handler)
	}
	group, ctx := errgroup.WithContext(ctx)
	draining := make(chan struct{})
	for listener, handler := range handlers {
		server := &http.Server{
			Handler:           handler,
			ReadHeaderTimeout: headerTimeout,
			IdleTimeout:       idleTimeout,
			MaxHeaderBytes:    maxHeaderBytes,
			ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
		}
		group.Go(func() error {
			if err := s.serveListener(server, listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
		group.Go(func() error {
			<-draining
			return s.drainConnections(server)
		})
	}
	s.OnReady()
	<-ctx.Done()
	s.Handler.Drain()
	s.Logger.Info("draining", "timeout", s.DrainTimeout.String())
	close(draining)
	return group.Wait()
}

func (s Server) serveListener(server *http.Server, listener net.Listener) error {
	if s.TLS == nil || listener != s.Listener {
		return bufferedconn.Serve(server, listener)
	}
	server.TLSConfig = s.TLS
	return server.ServeTLS(listener, "", "")
}

func (s Server) drainConnections(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.DrainTimeout)
	defer cancel()
	err := server.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		s.Logger.Warn("closing the connections that did not finish within the drain timeout")
		return server.Close()
	}
	return err
}
