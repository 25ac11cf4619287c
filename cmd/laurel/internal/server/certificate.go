package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"
)

// certificateReloadInterval is the minimum time between two reads of the certificate files.
const certificateReloadInterval = time.Second

// NewTLSConfig returns a configuration that serves the certificate in the PEM files certFile and keyFile, and
// reloads it when they change.
func NewTLSConfig(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	c := &certificateReloader{certFile: certFile, keyFile: keyFile, logger: logger}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.getCertificate}, c.reloadIfChanged()
}

// certificateReloader caches a key pair and reloads it during handshakes.
type certificateReloader struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu         sync.Mutex
	current    *tls.Certificate
	lastLoaded time.Time
	// lastContents is the content of both files at the last read, so that an invalid pair is reported once.
	lastContents []byte
}

func (c *certificateReloader) getCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.lastLoaded) >= certificateReloadInterval {
		// A renewal replaces one file before the other, so the pair can be invalid for a short time.
		if err := c.reloadIfChanged(); err != nil {
			c.logger.Warn("cannot load the new TLS certificate; still serving the previous one", "error", err)
		}
	}
	return c.current, nil
}

func (c *certificateReloader) reloadIfChanged() error {
	c.lastLoaded = time.Now()
	cert, certErr := os.ReadFile(c.certFile)
	key, keyErr := os.ReadFile(c.keyFile)
	contents := bytes.Join([][]byte{cert, key}, []byte{0})
	if bytes.Equal(contents, c.lastContents) {
		return nil
	}
	c.lastContents = contents
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err == nil {
		c.current = &pair
	}
	return err
}
