// Package webhook delivers a DB's events as HTTP POST requests, signed according to Standard Webhooks:
//
//	db, err := laurel.Open(ctx, st, laurel.Config{Webhooks: webhook.Sender{}})
//
// To limit server-side request forgery, link-local, cloud metadata, multicast and unspecified addresses are
// rejected twice: when a webhook is registered, and before each connection. So are loopback and private addresses,
// for a webhook that a board-scoped key registered.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/laureltype"
)

// maxResponseBytes limits a response's headers, and how much of its body is drained to reuse the connection.
const maxResponseBytes = 64 << 10

// httpClients has a client for each value of Webhook.PublicOnly. They share no connections, because a reused
// connection is not checked again.
var httpClients = map[bool]*http.Client{false: newHTTPClient(false), true: newHTTPClient(true)}

// newHTTPClient returns a client that follows no redirects. It uses no proxy, whose dials would bypass checkIP.
func newHTTPClient(publicOnly bool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext:       newDialer(publicOnly).DialContext,
			ForceAttemptHTTP2: true, DisableCompression: true, MaxResponseHeaderBytes: maxResponseBytes,
			MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, TLSHandshakeTimeout: 10 * time.Second,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// bodyOptions escapes <, >, &, U+2028 and U+2029, and replaces invalid UTF-8 instead of failing the delivery.
var bodyOptions = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))

// Sender is a [laurel.WebhookSender]. The zero value is ready to use.
type Sender struct {
	// Timeout is how long a receiver has to respond. It defaults to 15 s.
	Timeout time.Duration
}

// Send makes one attempt to post event to webhookURL, and returns nil if the response is a 2xx. The error omits the
// response body and the URL's path, which may contain a secret.
func (s Sender) Send(ctx context.Context, webhookURL, secret string, event laurel.Event) error {
	timeout := cmp.Or(s.Timeout, 15*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the receiver did not respond within %v", timeout))
	defer cancel()
	request, err := newSignedRequest(ctx, webhookURL, secret, event)
	if err != nil {
		return stripURL(err)
	}
	response, err := httpClients[laureltype.IsPublicOnly(ctx)].Do(request)
	if errors.Is(err, errPrivateAddress) {
		return errPrivateAddress // err includes the resolved address
	} else if err != nil {
		return stripURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxResponseBytes) // the body is not used
	switch response.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the receiver returned HTTP %d, and redirects are not followed; register the final URL", response.StatusCode)
	}
	return &laureltype.ResponseError{StatusCode: response.StatusCode, RetryAfter: parseRetryAfter(response.Header.Get("Retry-After"))}
}

// parseRetryAfter returns the delay in a Retry-After header, which is seconds or an HTTP date, or 0 if it has none.
func parseRetryAfter(value string) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // 0 on a syntax error, and the maximum on overflow
	return time.Duration(seconds) * time.Second
}

func newSignedRequest(ctx context.Context, webhookURL, secret string, event laurel.Event) (*http.Request, error) {
	body, err := json.Marshal(event, bodyOptions)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(event.ID, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhookURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Laurel")
	request.Header.Set(standardwebhooks.HeaderWebhookID, event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	// This header lets the transport retry the POST if the receiver has just closed an idle connection.
	request.Header.Set("Idempotency-Key", event.ID)
	return request, nil
}

// stripURL unwraps a *url.Error, whose message includes the full URL.
func stripURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
