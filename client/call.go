package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel"
)

// callKind determines when a call is safe to retry.
type callKind int

const (
	// writeCall is retried only while no attempt can have taken effect, because a second application could
	// overwrite another client's write.
	writeCall callKind = iota
	// readCall has no side effects.
	readCall
	// submitCall carries an idempotency key, so the server applies it once.
	submitCall
)

// apiCall is one logical request, and the state that it accumulates over its attempts.
type apiCall struct {
	kind           callKind
	method, path   string
	query          url.Values
	idempotencyKey string
	ifMatch        string
	// body, if set, is encoded as JSON into encodedBody. A caller may set encodedBody instead.
	body        any
	encodedBody []byte
	// decodeResponse, if set, receives the body of a 2xx response.
	decodeResponse func([]byte) error

	// statusCode, etag and retryAfter are from the most recent response.
	statusCode int
	etag       string
	retryAfter time.Duration
	// maybeApplied is set once an attempt may have taken effect without the client learning its result.
	maybeApplied bool
}

// getJSON executes a GET request and decodes the response.
func getJSON[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	return requestJSON[T](ctx, c, &apiCall{kind: readCall, method: http.MethodGet, path: path, query: query})
}

// requestJSON executes call and decodes the response.
func requestJSON[T any](ctx context.Context, c *Client, call *apiCall) (response T, err error) {
	call.decodeResponse = func(data []byte) error { return decodeJSON(data, &response) }
	err = c.executeCall(ctx, call)
	return response, err
}

// newRequest returns an authenticated request. path must already be escaped.
func (c *Client) newRequest(ctx context.Context, method, path string, query url.Values, body io.Reader) (*http.Request, error) {
	requestURL := c.baseURL + path
	if len(query) > 0 {
		requestURL += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, requestURL, body)
	if err == nil && c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	return request, err
}

// connectionTrace records how far the HTTP transport got in obtaining a connection for a request.
type connectionTrace struct{ requested, connected atomic.Bool }

// traceConnection returns a context whose request updates the returned trace.
func traceConnection(ctx context.Context) (context.Context, *connectionTrace) {
	trace := new(connectionTrace)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { trace.requested.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { trace.connected.Store(true) },
	}), trace
}

// attemptCall sends call once.
func (c *Client) attemptCall(ctx context.Context, call *apiCall) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	ctx, trace := traceConnection(ctx)
	request, err := c.newRequest(ctx, call.method, call.path, call.query, bytes.NewReader(call.encodedBody))
	if err != nil {
		return err
	}
	if call.encodedBody != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if call.ifMatch != "" {
		request.Header.Set("If-Match", call.ifMatch)
	}
	if call.kind == submitCall {
		request.Header.Set("Idempotency-Key", call.idempotencyKey)
		// With GetBody, the transport would retry silently and hide an attempt that may have been applied.
		request.GetBody = nil
	}

	call.retryAfter = 0
	response, err := c.httpClient.Do(request)
	if err != nil {
		// The request is known to be unsent only if the transport asked for a connection and got none.
		call.maybeApplied = call.maybeApplied || trace.connected.Load() || !trace.requested.Load()
		return wrapTransportError(err)
	}
	defer response.Body.Close()
	return call.handleResponse(response)
}

// handleResponse decodes response, or returns the error that it represents, and updates the call's state.
func (call *apiCall) handleResponse(response *http.Response) error {
	call.statusCode, call.etag, call.retryAfter = response.StatusCode, response.Header.Get("ETag"), parseRetryAfter(response)
	if call.statusCode/100 != 2 {
		err := readErrorResponse(response)
		// Among 5xx responses, only a problem document with the code "unavailable" guarantees that nothing
		// was written.
		notApplied := errors.Is(err, laurel.ErrUnavailable) && isProblemResponse(response)
		call.maybeApplied = call.maybeApplied || (call.statusCode >= 500 && !notApplied)
		return err
	}
	data, err := io.ReadAll(response.Body)
	if call.decodeResponse == nil {
		return nil
	}
	if err != nil {
		err = wrapTransportError(err)
	} else {
		err = call.decodeResponse(data)
	}
	if _, isItemError := errors.AsType[*retryableItemError](err); err != nil && !isItemError {
		call.maybeApplied = true
	}
	return err
}
