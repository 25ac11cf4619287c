package httpapi

import (
	"context"
	"net/http"

	"github.com/laurel/laurel"
)

var paramBan = &parameter{name: "ban", kind: kindBoolean, description: "Also bans the member, and rejects their other reviews."}

func newReviewRoutes() []*route {
	const reviewPath = boardPath + "/reviews/{id}"
	review := laurel.Review{
		ID: "7c1f09a2b4e86d35", Member: "kit", Reason: "score 9000 is above the max, 1000", Action: laurel.Hold, Queued: exampleTime,
		Submit: laurel.Submission{Member: "kit", Score: laurel.Int(9000), Time: exampleTime},
	}
	return []*route{{
		method: http.MethodGet, path: boardPath + "/reviews", handler: (*requestContext).handleListReviews,
		role:        roleAdmin,
		operationID: "listReviews", tag: tagFairPlay, summary: "List the review queue",
		description:     "Returns the submissions that a guard has held or flagged, oldest first, each with the member's current standing.",
		params:          []*parameter{paramListLimit, paramCursor},
		responseExample: laurel.ReviewList{Reviews: []laurel.Review{review}, Total: 1},
	}, {
		method: http.MethodPost, path: reviewPath + "/approve", handler: (*requestContext).handleApprove,
		role:        roleAdmin,
		operationID: "approve", tag: tagFairPlay, summary: "Approve a submission",
		description:     "Applies a held submission exactly once, with its original time and to its original periods, or accepts a flagged submission.",
		responseExample: review,
		errors:          []*laurel.Error{laurel.ErrNotFound, laurel.ErrBanned, laurel.ErrOverflow, laurel.ErrBusy},
	}, {
		method: http.MethodPost, path: reviewPath + "/reject", handler: (*requestContext).handleReject,
		role:        roleAdmin,
		operationID: "reject", tag: tagFairPlay, summary: "Reject a submission",
		description:     "Discards a held submission, or reverts a flagged one. A submission that can no longer be reverted is rejected only with ban=true.",
		params:          []*parameter{paramBan},
		responseExample: review,
		errors:          []*laurel.Error{laurel.ErrNotFound, laurel.ErrBusy},
	}}
}

func (c *requestContext) handleListReviews() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return c.sendResult(board.Reviews(c.ctx, c.buildListQuery()))
}

func (c *requestContext) handleApprove() error { return c.decideReview((*laurel.Board).Approve) }

func (c *requestContext) handleReject() error {
	if c.paramValue(paramBan).boolean {
		return c.decideReview((*laurel.Board).RejectAndBan)
	}
	return c.decideReview((*laurel.Board).Reject)
}

// decideReview calls applyDecision for the review in the path, and adds the review's member to the audit entry.
func (c *requestContext) decideReview(applyDecision func(*laurel.Board, context.Context, string) (laurel.Review, error)) error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	review, err := applyDecision(board, c.ctx, c.pathValue("{id}"))
	c.auditEntry.Member = review.Member
	return c.sendResult(review, err)
}
