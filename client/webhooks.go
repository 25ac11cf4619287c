package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

func buildWebhookPath(id string) string { return "/v1/webhooks/" + url.PathEscape(id) }

// AddWebhook registers a URL that receives future events. No later call returns the webhook's Secret.
func (c *Client) AddWebhook(ctx context.Context, spec laurel.WebhookSpec) (laurel.Webhook, error) {
	return requestJSON[laurel.Webhook](ctx, c, &apiCall{method: http.MethodPost, path: "/v1/webhooks", body: spec})
}

// Webhooks lists the webhooks whose boards are a subset of those that the client's key can access, oldest first.
func (c *Client) Webhooks(ctx context.Context) ([]laurel.Webhook, error) {
	response, err := getJSON[struct{ Webhooks []laurel.Webhook }](ctx, c, "/v1/webhooks", nil)
	return response.Webhooks, err
}

// DeleteWebhook deletes a webhook and its undelivered events.
func (c *Client) DeleteWebhook(ctx context.Context, id string) error {
	return c.executeCall(ctx, &apiCall{method: http.MethodDelete, path: buildWebhookPath(id)})
}

// FailedDeliveries lists the failed deliveries to receiver, which is a webhook's id or laurel.HookID. limit is
// 1-1,000, or 0 for the default of 100. cursor is empty, or the Next of the previous list.
func (c *Client) FailedDeliveries(ctx context.Context, receiver string, limit int, cursor string) (laurel.FailedList, error) {
	return getJSON[laurel.FailedList](ctx, c, buildWebhookPath(receiver)+"/failed", buildListQuery(limit, cursor))
}

// RetryFailed retries the failed deliveries to receiver, and returns their count. If eventID is not empty, it
// retries only that event.
func (c *Client) RetryFailed(ctx context.Context, receiver, eventID string) (int, error) {
	query := url.Values{}
	setNonZero(query, "event", eventID)
	response, err := requestJSON[struct{ Retried int }](ctx, c, &apiCall{method: http.MethodPost, path: buildWebhookPath(receiver) + "/retry", query: query})
	return response.Retried, err
}
