package client

import (
	"context"

	"github.com/laurel/laurel"
)

// Audit lists the audit entries of admin calls on board, newest first. An empty board lists all entries.
func (c *Client) Audit(ctx context.Context, board string, q laurel.ListQuery) (laurel.AuditList, error) {
	query := buildListQuery(q.Limit, q.Cursor)
	setNonZero(query, "board", board)
	return getJSON[laurel.AuditList](ctx, c, "/v1/audit", query)
}
