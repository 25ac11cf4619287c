// Package client is the Go client of a Laurel server. It mirrors the library's API, and uses its types and
// errors:
//
//	c, err := client.New("http://127.0.0.1:7700", key)
//	res, err := c.Board("points").Submit(ctx, laurel.Submission{Member: "ada", Score: laurel.Int(120)})
//
// Every type is safe for concurrent use.
//
// # Retries
//
//  1. An attempt that fails with a transient error (no response, server unavailable or rate limited) is
//     retried with exponential backoff, for the duration set by [WithRetryFor].
//  2. A read is always safe to retry. So is a submit, because all its attempts carry the same
//     Idempotency-Key and the server applies it once.
//  3. Any other write is retried only while no attempt can have taken effect.
//  4. A write that fails after an attempt that may have taken effect returns [laurel.ErrOutcomeUnknown].
//     [laurel.ErrUnavailable] means that nothing was written.
//
// File transfers and long-running operations, such as a rebuild, are attempted once and have no timeout
// other than the context's.
package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Client provides access to the boards and profiles of one server.
type Client struct {
	baseURL       string
	authorization string
	httpClient    *http.Client
	retryWindow   time.Duration
	caFile        string
}

// Option overrides one of a Client's defaults.
type Option func(*Client)

// WithHTTPClient sends requests through a copy of client. The copy does not follow redirects.
func WithHTTPClient(client *http.Client) Option { return func(c *Client) { c.httpClient = client } }

// WithCAFile trusts the CA certificates in the PEM file at path instead of the system's. An empty path has
// no effect.
func WithCAFile(path string) Option { return func(c *Client) { c.caFile = path } }

// WithRetryFor sets how long after its first failure a call may still be retried. d ranges from 0, which
// disables retries, to five minutes. The default is 15 s.
func WithRetryFor(d time.Duration) Option { return func(c *Client) { c.retryWindow = d } }

// New returns a client of the server at baseURL, such as "http://127.0.0.1:7700". It sends no request.
// key is an API key, a player token, or empty for anonymous access to public boards.
func New(baseURL, key string, options ...Option) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return nil, errors.New("client: the server URL must be like http://127.0.0.1:7700, with no user, query or fragment")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("client: the key contains a space, a line break or a non-ASCII character; copy it again")
	}
	c := &Client{baseURL: strings.TrimRight(u.String(), "/"), retryWindow: defaultRetryWindow}
	if key != "" {
		c.authorization = "Bearer " + key
	}
	for _, option := range options {
		option(c)
	}
	if c.retryWindow < 0 || c.retryWindow > maxRetryWindow {
		return nil, fmt.Errorf("client: WithRetryFor is %v; use a duration from 0 to %v", c.retryWindow, maxRetryWindow)
	}
	var httpClient http.Client
	switch {
	case c.httpClient != nil && c.caFile != "":
		return nil, errors.New("client: WithCAFile cannot be combined with WithHTTPClient; set the CA certificates in that client's transport")
	case c.httpClient != nil:
		httpClient = *c.httpClient
	default:
		if httpClient.Transport, err = newTransport(c.caFile); err != nil {
			return nil, err
		}
	}
	// Following a redirect would send the key to a URL that the caller did not choose.
	httpClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.httpClient = &httpClient
	return c, nil
}

func newTransport(caFile string) (*http.Transport, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256, IdleConnTimeout: 50 * time.Second}
	if caFile == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("client: read the CA file: %w", err)
	}
	transport.TLSClientConfig, transport.ForceAttemptHTTP2 = &tls.Config{RootCAs: x509.NewCertPool()}, true
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("client: CA file %s contains no PEM certificate", caFile)
	}
	return transport, nil
}

// Close closes the client's idle connections.
func (c *Client) Close() error {
	c.httpClient.CloseIdleConnections()
	return nil
}
