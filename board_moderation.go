package laurel

import "context"

// Ban hides a member in every ranking of the board, past ones included, and refuses their submits.
func (b *Board) Ban(ctx context.Context, member string) error {
	return b.db.moderation.Ban(ctx, b.view.Handle, member)
}

// Unban lifts a ban, and restores every entry. It is not an error if the member is not banned.
func (b *Board) Unban(ctx context.Context, member string) error {
	return b.db.moderation.Unban(ctx, b.view.Handle, member)
}

// Bans lists the banned members.
func (b *Board) Bans(ctx context.Context, query ListQuery) (BanList, error) {
	return b.db.moderation.ListBans(ctx, b.view.Handle, query)
}

// Reviews lists the submits that wait for a decision.
func (b *Board) Reviews(ctx context.Context, query ListQuery) (ReviewList, error) {
	return b.db.moderation.ListReviews(ctx, b.view.Handle, query)
}

// Approve applies a held submit once, with its original time and to its original rankings, or accepts a
// flagged one unchanged. It returns the review, or ErrNotFound if that has been decided already.
func (b *Board) Approve(ctx context.Context, reviewID string) (Review, error) {
	return b.db.moderation.Approve(ctx, b.view.Handle, reviewID)
}

// Reject drops a held submit, or undoes a flagged one. If the effect of that one can no longer be separated
// from the member's later submits, the error is ErrInvalid; use RejectAndBan.
func (b *Board) Reject(ctx context.Context, reviewID string) (Review, error) {
	return b.db.moderation.Reject(ctx, b.view.Handle, reviewID)
}

// RejectAndBan bans the member of a review and rejects all their reviews, even if a submit cannot be undone.
func (b *Board) RejectAndBan(ctx context.Context, reviewID string) (Review, error) {
	return b.db.moderation.RejectAndBan(ctx, b.view.Handle, reviewID)
}
