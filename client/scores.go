package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

// Submit applies s atomically to all its open rankings, and returns once the write is durable. If an earlier
// attempt was applied and only its response was lost, the result's status is laurel.Duplicate.
func (b *Board) Submit(ctx context.Context, s laurel.Submission) (laurel.Result, error) {
	if s.RetryToken == "" {
		s.RetryToken = rand.Text()
	}
	query := url.Values{}
	setNonZero(query, "previous_rank", s.PreviousRank)
	return requestJSON[laurel.Result](ctx, b.client, &apiCall{
		kind: submitCall, method: http.MethodPost, path: b.boardPath + "/scores", query: query, idempotencyKey: s.RetryToken, body: s,
	})
}

// SubmitBatch applies up to 10,000 submissions in order. Each succeeds or fails independently, and its outcome
// has the same index. An error other than laurel.ErrOutcomeUnknown means that none was written. The batch has
// its own idempotency key, and ignores each submission's RetryToken.
func (b *Board) SubmitBatch(ctx context.Context, submissions []laurel.Submission) ([]laurel.Outcome, error) {
	return b.client.executeBatch(ctx, b.boardPath+"/scores/batch", len(submissions), func(i int) (any, orderingKey) {
		return &submissions[i], orderingKey{b.name, submissions[i].Member}
	})
}

// SubmitBatch is like [Board.SubmitBatch], but each submission names its board.
func (c *Client) SubmitBatch(ctx context.Context, submissions []laurel.BoardSubmission) ([]laurel.Outcome, error) {
	return c.executeBatch(ctx, "/v1/scores", len(submissions), func(i int) (any, orderingKey) {
		return &submissions[i], orderingKey{submissions[i].Board, submissions[i].Member}
	})
}
