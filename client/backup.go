package client

import (
	"context"
	"io"
	"net/url"

	"github.com/laurel/laurel"
)

// Backup writes a consistent snapshot of the server's data directory to w, as a tar file. The snapshot
// contains secrets. After an error, the output is incomplete.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.downloadFile(ctx, w, "backup", "/v1/backup", nil)
}

// Restore restores the server's Redis from its SQL backup, and returns when the restore has finished.
func (c *Client) Restore(ctx context.Context, options laurel.RestoreOptions) (laurel.RestoreReport, error) {
	query := url.Values{}
	setNonZero(query, "force", options.Force)
	setNonZero(query, "aside", options.Aside)
	setNonZero(query, "new_sql", options.NewSQL)
	setNonZero(query, "accept_loss", options.AcceptLoss)
	return executeLongCall[laurel.RestoreReport](ctx, c, &apiCall{path: "/v1/restore", query: query}, nil)
}
