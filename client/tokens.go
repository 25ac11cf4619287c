package client

import (
	"context"
	"net/http"

	"github.com/laurel/laurel"
)

// CreateToken creates a token for one player, whose own client passes it to New instead of a key.
func (c *Client) CreateToken(ctx context.Context, spec laurel.TokenSpec) (laurel.Token, error) {
	// Tokens are stateless, so this call is as safe to retry as a read.
	return requestJSON[laurel.Token](ctx, c, &apiCall{kind: readCall, method: http.MethodPost, path: "/v1/tokens", body: spec})
}

// RevokeTokens revokes every token that the client's key has created so far.
func (c *Client) RevokeTokens(ctx context.Context) error {
	return c.executeCall(ctx, &apiCall{method: http.MethodDelete, path: "/v1/tokens"})
}
