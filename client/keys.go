package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

// CreateKey creates an API key, which is revoked when the client's own key is. No later call returns its Secret.
func (c *Client) CreateKey(ctx context.Context, spec laurel.KeySpec) (laurel.NewKey, error) {
	return requestJSON[laurel.NewKey](ctx, c, &apiCall{method: http.MethodPost, path: "/v1/keys", body: spec})
}

// Keys lists the keys whose boards are a subset of those that the client's key can access, oldest first.
func (c *Client) Keys(ctx context.Context) ([]laurel.Key, error) {
	response, err := getJSON[struct{ Keys []laurel.Key }](ctx, c, "/v1/keys", nil)
	return response.Keys, err
}

// RevokeKey revokes a key, and the keys, tokens and webhooks that descend from it. This takes effect on every
// server within a second.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.executeCall(ctx, &apiCall{method: http.MethodDelete, path: "/v1/keys/" + url.PathEscape(id)})
}

// Me returns the identity and permissions of the client's key or token.
func (c *Client) Me(ctx context.Context) (laurel.Caller, error) {
	return getJSON[laurel.Caller](ctx, c, "/v1/me", nil)
}
