package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/budget"
	"github.com/laurel/laurel/internal/serverapi"
)

// maxPooledBufferBytes is the capacity of the largest buffer that is reused, so that occasional large
// requests do not pin memory.
const maxPooledBufferBytes = 256 << 10

var requestPool = sync.Pool{New: func() any { return new(requestContext) }}

// requestContext holds the state of one request and its response. It is pooled, so nothing may reference
// it after the route's handler returns.
type requestContext struct {
	*Handler
	writer  http.ResponseWriter
	request *http.Request
	ctx     context.Context

	route        *route
	timeout      time.Duration
	pathSegments []string
	// paramValues has one element for each of route.params, at the same index.
	paramValues []parameterValue

	requestBuffer, responseBuffer []byte
	responseStarted               bool

	// reservation is the part of the memory budget that the request holds. It is nil for a small request.
	reservation *budget.Reservation

	// startTime and errorCode are reported to Config.Metrics.
	startTime time.Time
	errorCode laurel.Code

	// caller is nil until authentication succeeds.
	caller *laurel.Caller
	// usesPublicAccess means that the caller has no permission of its own, so the request is allowed only if
	// the board is public.
	usesPublicAccess bool
	// board caches the board in the path. It is nil until loadBoard succeeds.
	board *laurel.Board
	// playerWritableBoards caches the boards for which checkPlayerWrites has succeeded.
	playerWritableBoards []string

	// auditPending means that auditEntry must be completed and recorded before the response starts.
	auditPending bool
	auditEntry   laurel.AuditEntry
}

// serveRequest runs the steps that the package comment lists.
func (c *requestContext) serveRequest() error {
	routeErr := c.matchRoute()
	if c.request.ContentLength != 0 {
		// net/http drains the body even of a rejected request, so the deadline is always needed.
		c.extendReadDeadline()
	}
	if isPreflight := c.setCORSHeaders(); isPreflight {
		return c.sendNoContent(nil)
	}
	if routeErr != nil {
		return routeErr
	}
	if err := c.authorizeRequest(); err != nil {
		return err
	}
	if err := c.parseQuery(); err != nil {
		return err
	}
	if c.isRestricted() {
		c.ctx = serverapi.WithPublicOnly(c.ctx)
	}
	c.auditPending = c.route.role == roleAdmin && c.route.method != http.MethodGet
	if c.request.ContentLength != 0 && c.route.requestExample == nil && c.route.role != roleNone {
		if err := c.requireEmptyBody(); err != nil {
			return err
		}
	}
	return c.route.handler(c)
}

// finishRequest records metrics, and then either converts a panic to an error response or returns c to the
// pool. It must be deferred directly, because it calls recover.
func (c *requestContext) finishRequest() {
	panicValue := recover()
	c.reservation.Release()
	c.recordMetrics(panicValue != nil)
	switch panicValue {
	case nil:
		*c = requestContext{
			pathSegments: c.pathSegments[:0], paramValues: c.paramValues[:0],
			requestBuffer: recycleBuffer(c.requestBuffer), responseBuffer: recycleBuffer(c.responseBuffer),
		}
		requestPool.Put(c)
	case http.ErrAbortHandler:
		panic(panicValue)
	default:
		c.sendError(fmt.Errorf("panic: %v\n%s", panicValue, debug.Stack()))
	}
}

// recycleBuffer returns buffer with length 0, or nil if it is too large to pool.
func recycleBuffer(buffer []byte) []byte {
	if cap(buffer) > maxPooledBufferBytes {
		return nil
	}
	return buffer[:0]
}

// extendReadDeadline sets the read deadline to c.timeout from now. The error is ignored because it occurs
// only when there is no underlying connection.
func (c *requestContext) extendReadDeadline() {
	_ = http.NewResponseController(c.writer).SetReadDeadline(time.Now().Add(c.timeout))
}

// extendWriteDeadline is the equivalent of extendReadDeadline for writes.
func (c *requestContext) extendWriteDeadline() {
	_ = http.NewResponseController(c.writer).SetWriteDeadline(time.Now().Add(c.timeout))
}
