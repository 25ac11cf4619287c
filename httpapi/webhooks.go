package httpapi

import (
	"net/http"
	"slices"

	"github.com/laurel/laurel"
)

type webhookList struct {
	Webhooks []laurel.Webhook `json:"webhooks"`
}

type retryReport struct {
	Retried int `json:"retried"`
}

var (
	paramFailedLimit = &parameter{name: "limit", kind: kindInteger, min: 1, max: laurel.MaxLimit, description: "The maximum number of deliveries to return. Defaults to 100."}
	paramEvent       = &parameter{name: "event", description: "Retries only the event with this id."}
)

func newWebhookRoutes() []*route {
	const webhookPath = "/v1/webhooks/{id}"
	spec := laurel.WebhookSpec{URL: "http://127.0.0.1:8080/rewards", Events: []laurel.EventType{laurel.PeriodClosed}, Boards: []string{"weekly-cup"}}
	webhook := laurel.Webhook{ID: "wh_m4x7qk2vd3hz6tra", WebhookSpec: spec, MadeBy: laurel.AdminKeyID, Created: exampleTime}
	webhookWithSecret := webhook
	webhookWithSecret.Secret = "whsec_..."
	delivery := laurel.Delivery{Attempts: 11, TriedAt: examplePeriod.End.AddDate(0, 0, 2), Error: "the receiver returned HTTP 500", Event: laurel.Event{
		ID: "evt_z5n2c7wq4kf3yb6d", Type: laurel.PeriodClosed, Timestamp: examplePeriod.End,
		Data: laurel.EventData{Board: "weekly-cup", Period: examplePeriod.ID, Total: new(2), PendingReviews: new(0)},
	}}
	return []*route{{
		method: http.MethodPost, path: "/v1/webhooks", handler: (*requestContext).handleAddWebhook,
		role: roleAdmin, allowsScopedKey: true, alwaysCreates: true,
		operationID: "addWebhook", tag: tagCompetitions, summary: "Register a webhook",
		description: "Events are posted to the URL at least once, with Standard Webhooks signatures. The secret is returned only in this response. " +
			"The webhook receives events only for the boards of the key that created it, and stops when that key is revoked. " +
			"Only a key for all boards may register a loopback or private address.",
		requestExample:  spec,
		responseExample: webhookWithSecret,
	}, {
		method: http.MethodGet, path: "/v1/webhooks", handler: (*requestContext).handleListWebhooks,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "listWebhooks", tag: tagCompetitions, summary: "List webhooks",
		description:     "Returns the webhooks, oldest first. A board-scoped key sees only webhooks whose boards are a subset of its own.",
		responseExample: webhookList{[]laurel.Webhook{webhook}},
	}, {
		method: http.MethodDelete, path: webhookPath, handler: (*requestContext).handleDeleteWebhook,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "deleteWebhook", tag: tagCompetitions, summary: "Delete a webhook",
		description: "Also deletes its undelivered events.",
		errors:      []*laurel.Error{laurel.ErrNotFound},
	}, {
		method: http.MethodGet, path: webhookPath + "/failed", handler: (*requestContext).handleListFailed,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "listFailed", tag: tagCompetitions, summary: "List failed deliveries",
		description:     "Returns the deliveries that exhausted their attempts, oldest first. The latest 10,000 are retained. The id hook selects the Go hook.",
		params:          []*parameter{paramFailedLimit, paramCursor},
		responseExample: laurel.FailedList{Deliveries: []laurel.Delivery{delivery}, Total: 1},
		errors:          []*laurel.Error{laurel.ErrNotFound},
	}, {
		method: http.MethodPost, path: webhookPath + "/retry", handler: (*requestContext).handleRetryFailed,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "retryFailed", tag: tagCompetitions, summary: "Retry failed deliveries",
		description:     "Each event keeps its id, and its attempt count is reset. Also resumes a disabled or paused webhook.",
		params:          []*parameter{paramEvent},
		responseExample: retryReport{1},
		errors:          []*laurel.Error{laurel.ErrNotFound},
	}}
}

func (c *requestContext) handleAddWebhook() error {
	var spec laurel.WebhookSpec
	if err := c.readJSON(&spec); err != nil {
		return err
	}
	webhook, err := c.db.AddWebhook(c.ctx, c.caller.KeyID, spec)
	c.auditEntry.Target = webhook.ID
	return c.sendSecret(webhook, err)
}

func (c *requestContext) handleListWebhooks() error {
	webhooks, err := c.listAccessibleWebhooks()
	return c.sendResult(webhookList{webhooks}, err)
}

// listAccessibleWebhooks returns the webhooks whose boards are a subset of the caller's.
func (c *requestContext) listAccessibleWebhooks() ([]laurel.Webhook, error) {
	webhooks, err := c.db.Webhooks(c.ctx)
	return slices.DeleteFunc(webhooks, func(w laurel.Webhook) bool { return !c.caller.CanAccessBoards(w.Boards) }), err
}

// authorizeWebhookID returns the webhook id in the path. For a board-scoped key, it reports an inaccessible
// webhook as not found.
func (c *requestContext) authorizeWebhookID() (string, error) {
	id := c.pathValue("{id}")
	if c.caller.Boards == nil {
		return id, nil
	}
	webhooks, err := c.listAccessibleWebhooks()
	if err == nil && !slices.ContainsFunc(webhooks, func(w laurel.Webhook) bool { return w.ID == id }) {
		err = laurel.ErrNotFound.Errorf("webhook %.40q does not exist; list the webhooks to get their ids", id)
	}
	return id, err
}

func (c *requestContext) handleDeleteWebhook() error {
	id, err := c.authorizeWebhookID()
	if err != nil {
		return err
	}
	return c.sendNoContent(c.db.DeleteWebhook(c.ctx, id))
}

func (c *requestContext) handleListFailed() error {
	id, err := c.authorizeWebhookID()
	if err != nil {
		return err
	}
	return c.sendResult(c.db.FailedDeliveries(c.ctx, id, c.paramValue(paramFailedLimit).integer, c.paramValue(paramCursor).text))
}

func (c *requestContext) handleRetryFailed() error {
	id, err := c.authorizeWebhookID()
	if err != nil {
		return err
	}
	retriedCount, err := c.db.RetryFailed(c.ctx, id, c.paramValue(paramEvent).text)
	return c.sendResult(retryReport{retriedCount}, err)
}
