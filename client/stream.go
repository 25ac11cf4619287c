package client

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/laurel/laurel/internal/wait"
)

// openStream sends a GET request, and returns the body of its 200 response. It retries as for any other read, but
// sets no timeout.
func (c *Client) openStream(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	retryDeadline := time.Now().Add(c.retryWindow)
	for backoff := initialBackoff; ; backoff = min(2*backoff, maxBackoff) {
		request, err := c.newRequest(ctx, http.MethodGet, path, query, nil)
		if err != nil {
			return nil, err
		}
		var retryAfter time.Duration
		response, err := c.httpClient.Do(request)
		switch {
		case err != nil:
			err = wrapTransportError(err)
		case response.StatusCode == http.StatusOK:
			return response.Body, nil
		default:
			retryAfter, err = parseRetryAfter(response), readErrorResponse(response)
			_ = response.Body.Close()
		}
		delay := computeRetryDelay(backoff, retryAfter)
		if !isTransient(err) || delay > time.Until(retryDeadline) || !wait.SleepContext(ctx, delay) {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
}
