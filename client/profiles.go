package client

import (
	"context"
	"encoding/json"
	"net/http"
)

// SetProfile replaces the profile of member, a JSON object of at most 4 KiB that all boards share.
func (c *Client) SetProfile(ctx context.Context, member string, profile json.RawMessage) error {
	return c.executeCall(ctx, &apiCall{method: http.MethodPut, path: buildMemberPath("/v1", member), body: profile})
}

// Profile returns the profile of member, or laurel.ErrMemberNotFound.
func (c *Client) Profile(ctx context.Context, member string) (json.RawMessage, error) {
	return getJSON[json.RawMessage](ctx, c, buildMemberPath("/v1", member), nil)
}
