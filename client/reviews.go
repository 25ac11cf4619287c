package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

// Reviews lists the submits that are pending review, oldest first.
func (b *Board) Reviews(ctx context.Context, q laurel.ListQuery) (laurel.ReviewList, error) {
	return getJSON[laurel.ReviewList](ctx, b.client, b.boardPath+"/reviews", buildListQuery(q.Limit, q.Cursor))
}

// Approve applies a held submit exactly once, or accepts a flagged one. It returns the review, or
// laurel.ErrNotFound if the review has already been decided.
func (b *Board) Approve(ctx context.Context, id string) (laurel.Review, error) {
	return b.decideReview(ctx, id, "approve", nil)
}

// Reject discards a held submit, or reverts a flagged one. If the submit can no longer be reverted, the error
// is laurel.ErrInvalid.
func (b *Board) Reject(ctx context.Context, id string) (laurel.Review, error) {
	return b.decideReview(ctx, id, "reject", nil)
}

// RejectAndBan bans the member of a review and rejects all their reviews, even if a submit cannot be reverted.
func (b *Board) RejectAndBan(ctx context.Context, id string) (laurel.Review, error) {
	return b.decideReview(ctx, id, "reject", url.Values{"ban": {"true"}})
}

func (b *Board) decideReview(ctx context.Context, id, decision string, query url.Values) (laurel.Review, error) {
	path := b.boardPath + "/reviews/" + url.PathEscape(id) + "/" + decision
	return requestJSON[laurel.Review](ctx, b.client, &apiCall{method: http.MethodPost, path: path, query: query})
}
