package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

// Ban hides member from every ranking of the board, including past ones, and rejects their submits.
func (b *Board) Ban(ctx context.Context, member string) error {
	return b.client.executeCall(ctx, &apiCall{method: http.MethodPut, path: b.buildBanPath(member)})
}

// Unban removes the ban on member and restores all their entries. It is not an error if member is not banned.
func (b *Board) Unban(ctx context.Context, member string) error {
	return b.client.executeCall(ctx, &apiCall{method: http.MethodDelete, path: b.buildBanPath(member)})
}

// Bans lists the banned members.
func (b *Board) Bans(ctx context.Context, q laurel.ListQuery) (laurel.BanList, error) {
	return getJSON[laurel.BanList](ctx, b.client, b.boardPath+"/bans", buildListQuery(q.Limit, q.Cursor))
}

func (b *Board) buildBanPath(member string) string {
	return b.boardPath + "/bans/" + url.PathEscape(member)
}
