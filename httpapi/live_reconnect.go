package httpapi

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
)

// needsReconnectEvent reports whether an error with status must be sent by sendReconnectEvent, because it is
// transient and the client would not reconnect after an error status.
//
// Every client that asks for an event stream must already handle an end event with the code unavailable. The other
// transient errors keep their status except for an EventSource, which also sends Cache-Control: no-cache.
func (c *requestContext) needsReconnectEvent(status int) bool {
	header := c.request.Header
	if c.route == nil || c.route.operationID != "getLive" || c.request.Method != http.MethodGet ||
		!strings.Contains(header.Get("Accept"), mediaTypeEventStream) {
		return false
	}
	isTransient := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	return status == http.StatusServiceUnavailable || isTransient && header.Get("Cache-Control") == "no-cache"
}

// sendReconnectEvent sends problem as the end event of an otherwise empty stream. The client reconnects after
// Retry-After, or else a second, plus up to a second of jitter.
func (c *requestContext) sendReconnectEvent(problem problemDetails) {
	header := c.writer.Header()
	header.Set("Content-Type", mediaTypeEventStream)
	header.Set("Cache-Control", "no-store, no-transform")
	delaySeconds, _ := strconv.Atoi(header.Get("Retry-After")) // 0 if there is none
	body := fmt.Appendf(nil, "retry: %d\n", cmp.Or(delaySeconds, 1)*1000+rand.N(1000))
	if c.request.Header.Get(headerLastEventID.name) != "" {
		body = append(body, "id: live\n"...) // the next attempt is a reconnection too
	}
	body = append(appendMarshaled(append(body, "event: end\ndata: "...), problem), "\n\n"...)
	c.writeHeader(http.StatusOK)
	_, _ = c.writer.Write(body) // an error means that the client has disconnected
}
