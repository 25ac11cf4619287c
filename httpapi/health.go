package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/laurel/laurel"
)

// readinessTimeout bounds the store ping of a readiness probe.
const readinessTimeout = 2 * time.Second

type healthResponse struct {
	Status string `json:"status"`
}

var healthyResponse = healthResponse{"ok"}

func newHealthRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/healthz", handler: (*requestContext).handleGetHealth,
		role:        roleNone,
		operationID: "getHealth", tag: tagOperations, summary: "Check liveness",
		description:     "Succeeds as long as the process is running.",
		responseExample: healthyResponse,
	}, {
		method: http.MethodGet, path: "/readyz", handler: (*requestContext).handleGetReadiness,
		role:        roleNone,
		operationID: "getReadiness", tag: tagOperations, summary: "Check readiness",
		description:     "Fails while the store is unreachable, and once the server is shutting down.",
		responseExample: healthyResponse,
		errors:          []*laurel.Error{laurel.ErrUnavailable},
	}}
}

func (c *requestContext) handleGetHealth() error { return c.sendResult(healthyResponse, nil) }

func (c *requestContext) handleGetReadiness() error {
	if c.draining.Load() {
		return laurel.ErrUnavailable.Errorf("the server is shutting down")
	}
	ctx, cancel := context.WithTimeout(c.ctx, readinessTimeout)
	defer cancel()
	if err := c.db.Ping(ctx); err != nil {
		// err may contain the store's address, and this route is unauthenticated.
		c.config.Logger.Warn("store is unreachable", "error", err)
		return laurel.ErrUnavailable.Errorf("the store is unreachable; the server log has the cause")
	}
	return c.handleGetHealth()
}
