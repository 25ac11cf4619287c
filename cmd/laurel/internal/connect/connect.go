// Package connect gives a command a client for the store that --store specifies.
//
// Commands call the HTTP API for every kind of store, so they behave the same on all of them:
//
//  1. For a server's URL, the client sends requests over the network with --key.
//  2. For Redis or a data directory, the Connector opens the store, serves the API in process, and closes the
//     store when the command's callback returns.
//  3. If a server has locked the data directory, the client uses that server's local endpoint (see package
//     server), and sends --source with each request.
//  4. If another process has locked it, the Connector polls the lock for up to --wait.
package connect

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/server"
)

// retryTimeout is shorter than the client's default, because commands are interactive.
const retryTimeout = 3 * time.Second

// ErrNoDataDirectory means that --store is a path that contains no store.
var ErrNoDataDirectory = errors.New("there is no Laurel data directory")

// Connector opens stores and clients as the flags specify.
type Connector struct {
	Store  flags.Store
	Limits flags.Limits
	Logger *slog.Logger
	// Messagef writes a message for the user to standard error.
	Messagef func(format string, args ...any)
	// Version is the version that the HTTP API reports.
	Version string
}

// WithClient calls fn with a client for the store, which must exist.
func (c *Connector) WithClient(ctx context.Context, fn func(*client.Client) error) error {
	if err := c.CheckStoreExists(); err != nil {
		return err
	}
	return c.WithClientCreatingStore(ctx, fn)
}

// WithClientCreatingStore is like WithClient, but creates the data directory if it does not exist.
func (c *Connector) WithClientCreatingStore(ctx context.Context, fn func(*client.Client) error) error {
	kind, err := c.Store.ParseKind()
	switch {
	case err != nil:
		return err
	case kind == flags.RemoteServer && c.Store.Source.IsSet():
		return flags.UsageErrorf("a remote server uses its own source; omit --source and --query, and pass them to laurel serve")
	case kind == flags.RemoteServer:
		return c.withRemoteClient(fn)
	}
	db, err := c.Open(ctx, &c.Store, kind, ForCommand)
	if served, ok := errors.AsType[ServedError](err); ok {
		return c.withLocalEndpointClient(served.endpoint, fn)
	} else if err != nil {
		return err
	}
	// No other process can run an embedded store's due maintenance, such as closing a period.
	if kind == flags.EmbeddedStore {
		if err := db.Maintain(ctx); err != nil && ctx.Err() == nil {
			c.Logger.Warn("maintenance failed; the next command will retry it", "error", err)
		}
	}
	err = c.withInProcessClient(db, fn)
	// Acknowledged writes are already in the store. Failing here would make a script repeat them.
	if closeErr := db.Close(); closeErr != nil {
		c.Messagef("Warning: %v", closeErr)
	}
	return err
}

// DryRunIfNew calls fn on a temporary store if the data directory does not exist yet, so that a rejected
// request does not leave an empty one behind. Otherwise it does nothing.
func (c *Connector) DryRunIfNew(ctx context.Context, fn func(*client.Client) error) (err error) {
	if !c.IsNewDataDirectory() {
		return nil
	}
	temporary := *c
	temporary.Store.SQL = ""
	if temporary.Store.Location, err = os.MkdirTemp("", "laurel-"); err != nil {
		return err
	}
	defer os.RemoveAll(temporary.Store.Location)
	return temporary.WithClientCreatingStore(ctx, fn)
}

// CreateResource returns the result of create, a request that creates a board, a key or a webhook. It creates
// the data directory if necessary, but only after create has succeeded in a dry run.
func (c *Connector) CreateResource[T any](ctx context.Context, create func(*client.Client) (T, error)) (resource T, err error) {
	fn := func(api *client.Client) (err error) {
		resource, err = create(api)
		return err
	}
	if err = c.DryRunIfNew(ctx, fn); err == nil {
		err = c.WithClientCreatingStore(ctx, fn)
	}
	return resource, err
}

func (c *Connector) withLocalEndpointClient(endpoint server.LocalEndpoint, fn func(*client.Client) error) error {
	if !c.Store.Source.IsSet() {
		return withHTTPClient(endpoint.URL, endpoint.Key, fn)
	}
	httpClient, err := NewSourceClient(&c.Store.Source)
	if err != nil {
		return err
	}
	return withHTTPClient(endpoint.URL, endpoint.Key, fn, client.WithHTTPClient(httpClient))
}

func (c *Connector) withRemoteClient(fn func(*client.Client) error) error {
	err := withHTTPClient(c.Store.Location, c.Store.Key, fn, client.WithCAFile(c.Store.CAFile))
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; if the server uses a private CA, pass its certificate with --tls-ca", err)
	}
	switch {
	case errors.Is(err, laurel.ErrUnauthorized) && c.Store.Key == "":
		return errors.New("the server requires a key; pass one with --key or LAUREL_KEY")
	case errors.Is(err, laurel.ErrUnauthorized):
		return errors.New("the server rejected the key, which may have been revoked; check --key or LAUREL_KEY")
	case errors.Is(err, laurel.ErrNotFound) && strings.HasSuffix(strings.TrimRight(c.Store.Location, "/"), "/v1"):
		return fmt.Errorf("%w; remove /v1 from --store", err)
	}
	return err
}

func (c *Connector) withInProcessClient(db *Database, fn func(*client.Client) error) error {
	key := server.NewKey()
	handler, err := c.NewHandler(db, key)
	if err != nil {
		return err
	}
	httpClient, stop := server.NewInProcessClient(handler, c.Logger)
	defer stop()
	return withHTTPClient("http://localhost", key, fn, client.WithHTTPClient(httpClient))
}

func withHTTPClient(url, key string, fn func(*client.Client) error, options ...client.Option) error {
	api, err := client.New(url, key, append(options, client.WithRetryFor(retryTimeout))...)
	if err != nil {
		return err
	}
	defer api.Close()
	return fn(api)
}
