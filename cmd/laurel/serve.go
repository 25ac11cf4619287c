package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/server"
)

const (
	adminKeyFile = "admin.key"
	// minAdminKeyLength is the length below which an admin key is considered guessable.
	minAdminKeyLength = 16
)

// serveFlags holds the flags that serve and demo share.
type serveFlags struct {
	listen, logFormat, logLevel string
	drainTimeout                time.Duration
	// Only serve registers certFile and keyFile.
	certFile, keyFile string
}

func (f *serveFlags) register(cmd *cobra.Command, logLevel string) {
	f.logFormat, f.logLevel = "text", logLevel
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:7700", "the `address` to listen on; :7700 is every interface")
	cmd.Flags().DurationVar(&f.drainTimeout, "drain-timeout", 20*time.Second, "how long in-flight requests may take to finish after SIGINT or SIGTERM")
	flags.AddChoice(cmd, &f.logFormat, "log-format", "the log format", "text", "json")
	flags.AddChoice(cmd, &f.logLevel, "log-level", "the minimum log level", "debug", "info", "warn", "error")
}

func (a *app) configureLogger(f *serveFlags) error {
	var tieCounts slog.Level
	err := tieCounts.UnmarshalText([]byte(f.logLevel))
	options := &slog.HandlerOptions{Level: tieCounts}
	if a.connector.Logger = slog.New(slog.NewTextHandler(a.printer.Stderr, options)); f.logFormat == "json" {
		a.connector.Logger = slog.New(slog.NewJSONHandler(a.printer.Stderr, options))
	}
	return err
}

func (a *app) newServeCommand() *cobra.Command {
	var f serveFlags
	var adminKey string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the boards over HTTP",
		Long: `Serve the boards over HTTP, until SIGINT or SIGTERM.

The admin key is LAUREL_ADMIN_KEY. Without one, a key is generated on the first start and stored in a file that only
you can read. Other commands can use the data directory while it is being served.`,
		Example: `  laurel serve
  laurel serve --store redis://localhost:6379 --listen :7700 --log-format json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.configureLogger(&f); err != nil {
				return err
			}
			return a.runServe(cmd.Context(), &f, strings.TrimSpace(adminKey))
		},
	}
	f.register(cmd, "info")
	cmd.Flags().StringVar(&adminKey, "admin-key", "", "the admin `key`; LAUREL_ADMIN_KEY keeps it out of the process list")
	cmd.Flags().StringVar(&f.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`, which is reloaded when it changes")
	cmd.Flags().StringVar(&f.keyFile, "tls-key", "", "the PEM `file` with that certificate's private key")
	a.connector.Limits.RegisterServerLimits(cmd.Flags())
	return cmd
}

func (a *app) runServe(ctx context.Context, f *serveFlags, adminKey string) (err error) {
	kind, err := a.connector.Store.ParseKind()
	if err != nil {
		return err
	} else if kind == flags.RemoteServer {
		return flags.UsageErrorf("--store is another server's URL; specify a data directory or a Redis URL")
	}
	tlsConfig, err := a.loadTLSConfig(f)
	if err != nil {
		return err
	}
	if a.connector.IsNewDataDirectory() {
		// Probe the address first, so that an unusable one leaves no data directory behind. The probe is closed
		// because clients would hang on it while the store opens.
		probe, err := net.Listen("tcp", f.listen)
		if err != nil {
			return explainListenError(err)
		}
		_ = probe.Close() // it has accepted no connections
	}
	db, err := a.connector.Open(ctx, &a.connector.Store, kind, connect.ForServer)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, db.Close()); err == nil {
			a.connector.Logger.Info("stopped")
		}
	}()
	var directory string
	if kind == flags.EmbeddedStore {
		directory = a.connector.Store.Location
	}
	keyOrigin := slog.String("admin_key_from", "settings")
	if adminKey == "" {
		var path string
		if adminKey, path, err = loadOrCreateAdminKey(directory); err != nil {
			return fmt.Errorf("load or create the admin key file, since LAUREL_ADMIN_KEY is not set: %w", err)
		}
		keyOrigin = slog.String("admin_key_file", path)
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return explainListenError(err)
	}
	defer listener.Close()
	if err := a.checkAdminKey(adminKey, listener); err != nil {
		return err
	}
	s := server.Server{Listener: listener, TLS: tlsConfig, DataDirectory: directory, DrainTimeout: f.drainTimeout}
	s.OnReady = func() { a.connector.Logger.Info("serving", "url", s.URL(), keyOrigin, "version", getVersion()) }
	return a.serveDB(ctx, db, adminKey, s)
}

// loadTLSConfig returns nil for plain HTTP.
func (a *app) loadTLSConfig(f *serveFlags) (*tls.Config, error) {
	switch {
	case f.certFile == "" && f.keyFile == "":
		return nil, nil
	case f.certFile == "" || f.keyFile == "":
		return nil, flags.UsageErrorf("--tls-cert and --tls-key must be used together; pass both")
	}
	config, err := server.NewTLSConfig(f.certFile, f.keyFile, a.connector.Logger)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return config, nil
}

// checkAdminKey rejects a guessable key unless listener is on a loopback address.
func (a *app) checkAdminKey(key string, listener net.Listener) error {
	if len(key) >= minAdminKeyLength {
		return nil
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return flags.UsageErrorf("the admin key could be guessed, and %s is reachable from other machines; use a key of %d random characters or more", listener.Addr(), minAdminKeyLength)
	}
	a.connector.Logger.Warn("the admin key could be guessed; use a longer one before a proxy or another user can reach this server", "least_length", minAdminKeyLength)
	return nil
}

// serveDB sets the handler of s to the API for db, and runs s.
func (a *app) serveDB(ctx context.Context, db *connect.Database, adminKey string, s server.Server) (err error) {
	s.Logger, s.EndpointKey = a.connector.Logger, server.NewKey()
	if s.Handler, err = a.connector.NewHandler(db, s.EndpointKey, adminKey); err != nil {
		return err
	}
	return s.Run(ctx)
}

// loadOrCreateAdminKey stores the key in directory or, if that is "", in the user's config directory.
func loadOrCreateAdminKey(directory string) (key, path string, err error) {
	if directory == "" {
		if directory, err = os.UserConfigDir(); err != nil {
			return "", "", err
		}
		directory = filepath.Join(directory, "laurel")
	}
	path = filepath.Join(directory, adminKeyFile)
	key, err = server.LoadOrCreateKey(path)
	return key, path, err
}

func explainListenError(err error) error {
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return flags.UsageErrorf("--listen: %w; use a value like 127.0.0.1:7700, or :7700 for every interface", errors.Unwrap(err))
	}
	return fmt.Errorf("%w; use another --listen, like 127.0.0.1:7701", err)
}
