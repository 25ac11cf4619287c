package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/laurel/laurel"
)

// Metrics records every request and renders the response to GET /metrics. Package metrics implements it.
type Metrics interface {
	// Observe records one request. route is the operation id, or "unknown" if no route matched. code is the
	// error code, or "" on success.
	Observe(route string, code laurel.Code, duration time.Duration)
	// WriteText writes the metrics in the Prometheus text format.
	WriteText(w io.Writer) error
}

// figuresTimeout bounds the wait for the scan of all boards that DB.Figures performs.
const figuresTimeout = 20 * time.Second

var contentTypePrometheus = []string{"text/plain; version=0.0.4; charset=utf-8"}

func newMetricsRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/metrics", handler: (*requestContext).handleGetMetrics,
		role: roleRead, allowsLastKnownKey: true,
		operationID: "getMetrics", tag: tagOperations, summary: "Get Prometheus metrics",
		description:     "Returns the metrics of this server, the store and its Redis nodes. While the store is unreachable, the last known keys are accepted.",
		responseExample: mediaTypes{"text/plain"},
		errors:          []*laurel.Error{laurel.ErrNotFound},
	}, {
		method: http.MethodGet, path: "/v1/figures", handler: (*requestContext).handleGetFigures,
		role:        roleRead,
		operationID: "getFigures", tag: tagOperations, summary: "Get metrics as JSON",
		description:     "Returns the values behind the Prometheus metrics, except the request metrics. laurel doctor uses this operation.",
		responseExample: laurel.Figures{Writes: laurel.WriteMetrics{Batches: []uint64{2, 1}, Sent: 4}},
	}}
}

func (c *requestContext) handleGetMetrics() error {
	if c.config.Metrics == nil {
		return laurel.ErrNotFound.Errorf("metrics are disabled on this server; set Metrics in its httpapi.Config")
	}
	var body bytes.Buffer
	if err := c.config.Metrics.WriteText(&body); err != nil {
		return err
	}
	return c.sendResponse(http.StatusOK, contentTypePrometheus, body.Bytes())
}

func (c *requestContext) handleGetFigures() error {
	ctx, cancel := context.WithTimeout(c.ctx, figuresTimeout)
	defer cancel()
	return c.sendResult(c.db.Figures(ctx), nil)
}

// recordMetrics reports the finished request to Config.Metrics. A panic, which includes an aborted response,
// counts as an internal error. No error is counted if the client has disconnected.
func (c *requestContext) recordMetrics(panicked bool) {
	if c.config.Metrics == nil {
		return
	}
	operationID := "unknown"
	if c.route != nil {
		operationID = c.route.operationID
	}
	if c.ctx.Err() != nil {
		c.errorCode = ""
	} else if panicked {
		c.errorCode = errInternal.Code
	}
	c.config.Metrics.Observe(operationID, c.errorCode, time.Since(c.startTime))
}
