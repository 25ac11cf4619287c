package client

import (
	"context"

	"github.com/laurel/laurel"
)

// Figures returns the server's operational metrics, as [laurel.DB.Figures] does. It requires a key with
// access to all boards.
func (c *Client) Figures(ctx context.Context) (laurel.Figures, error) {
	return getJSON[laurel.Figures](ctx, c, "/v1/figures", nil)
}
