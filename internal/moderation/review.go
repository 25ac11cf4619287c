package moderation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// ListReviews returns a page of a board's review queue, oldest first.
func (s *Service) ListReviews(ctx context.Context, handle *board.Handle, listQuery laureltype.ListQuery) (list laureltype.ReviewList, err error) {
	err = handle.Run(ctx, func(b *board.Compiled) (err error) {
		list.Reviews = []laureltype.Review{}
		unavailableRankings := map[string]bool{}
		list.Total, list.Next, err = b.ListRows(ctx, schema.ReviewsTable, listQuery, func(row store.Row) error {
			review, err := schema.DecodeReview(row.Value)
			if err == nil {
				err = s.fillStanding(ctx, b, &review, unavailableRankings)
			}
			list.Reviews = append(list.Reviews, review.Review)
			return err
		})
		return err
	})
	return list, err
}

// fillStanding sets the current standing of a review's member in its first ranking. unavailableRankings collects
// the keys of the rankings that could not be read, so that a page waits for each at most once.
func (s *Service) fillStanding(ctx context.Context, b *board.Compiled, review *schema.StoredReview, unavailableRankings map[string]bool) error {
	rankingKey := review.RankingKeys[0]
	ranking := b.ParseRankingKey(rankingKey)
	if review.StandingUnavailable = unavailableRankings[rankingKey]; ranking == nil || review.StandingUnavailable {
		return nil
	}
	standing, err := s.deps.Queries.ReadStanding(ctx, &board.View{Handle: b.Handle, Period: ranking.Period.ID, Scope: ranking.Scope}, review.Member)
	switch {
	case err == nil:
		review.Standing = &standing
	case errors.Is(err, laureltype.ErrUnavailable) && ctx.Err() == nil:
		review.StandingUnavailable, unavailableRankings[rankingKey] = true, true
	case !errors.Is(err, laureltype.ErrMemberNotFound):
		return err
	}
	return nil
}

// readReviewToDecide returns the review with id, after checking that the board is writable.
func readReviewToDecide(ctx context.Context, b *board.Compiled, id string) (schema.StoredReview, error) {
	if err := cmp.Or(b.CheckWritable(), laureltype.ValidateText("id", id, laureltype.MaxID)); err != nil {
		return schema.StoredReview{}, err
	}
	row, err := b.GetRow(ctx, rank.ShardIndexOfHash(schema.MemberHashOfReviewID(id), b.ShardCount()), schema.ReviewsTable, id)
	if err != nil {
		return schema.StoredReview{}, err
	}
	if row == nil {
		return schema.StoredReview{}, write.NewReviewNotFoundError(id)
	}
	return schema.DecodeReview(row)
}

// Approve applies a held submit, or accepts a flagged one, and deletes its review.
func (s *Service) Approve(ctx context.Context, handle *board.Handle, id string) (laureltype.Review, error) {
	var review schema.StoredReview
	err := handle.Run(ctx, func(b *board.Compiled) (err error) {
		switch review, err = readReviewToDecide(ctx, b, id); {
		case err != nil:
			return err
		case review.Action == laureltype.Flag:
			return deleteReview(ctx, b, &review)
		case len(b.ParseRankingKeys(review.RankingKeys)) == 0:
			return laureltype.ErrInvalid.Errorf("a copy has omitted all the periods of this held submit; reject it")
		}
		return s.deps.Writes.ApplyHeldSubmit(ctx, handle, &review)
	})
	return review.Review, err
}

// Reject drops a held submit, or undoes a flagged one, and deletes its review.
func (s *Service) Reject(ctx context.Context, handle *board.Handle, id string) (laureltype.Review, error) {
	var review schema.StoredReview
	err := handle.Run(ctx, func(b *board.Compiled) (err error) {
		switch review, err = readReviewToDecide(ctx, b, id); {
		case err != nil:
			return err
		case review.Action == laureltype.Flag:
			return undoSubmit(ctx, b, &review, nil)
		}
		return deleteReview(ctx, b, &review)
	})
	return review.Review, err
}

// RejectAndBan bans the member of a review, and rejects all their reviews. It also succeeds if a flagged submit
// cannot be undone.
func (s *Service) RejectAndBan(ctx context.Context, handle *board.Handle, id string) (laureltype.Review, error) {
	var review schema.StoredReview
	var hasWritten bool
	err := handle.Run(ctx, func(b *board.Compiled) (err error) {
		if review, err = readReviewToDecide(ctx, b, id); err != nil {
			return err
		}
		undoneCount, err := undoFlaggedSubmits(ctx, b, review.Member)
		if hasWritten = hasWritten || undoneCount > 0; err != nil {
			return err
		}
		if err := s.Ban(ctx, handle, review.Member); err != nil {
			return err
		}
		hasWritten = true
		// The review itself is deleted last, so that a failed call can be repeated with the same id.
		b = handle.Load() // a board's first ban changes its version
		if err := deleteOtherReviews(ctx, b, &review); err != nil {
			return err
		}
		return deleteReview(ctx, b, &review)
	})
	if hasWritten {
		err = apierror.AfterPartialWrite(err)
	}
	return review.Review, err
}

// listMemberReviews returns the reviews of member, oldest first.
func listMemberReviews(ctx context.Context, b *board.Compiled, member string) (reviews []schema.StoredReview, err error) {
	err = rank.Walk(ctx, b.ShardReader(b.ShardOf(member)), schema.ReviewsTable, nil, func(row store.Row) error {
		if !schema.HasMemberField(row.Value, member) {
			return nil
		}
		review, err := schema.DecodeReview(row.Value)
		reviews = append(reviews, review)
		return err
	})
	return reviews, err
}

// undoFlaggedSubmits undoes those flagged submits of member that are reversible, newest first. Their reviews stay,
// without their undo records, until the ban is in place, so that a crash loses neither.
func undoFlaggedSubmits(ctx context.Context, b *board.Compiled, member string) (undoneCount int, err error) {
	reviews, err := listMemberReviews(ctx, b, member)
	if err != nil {
		return 0, err
	}
	for _, review := range slices.Backward(reviews) {
		undone := review
		undone.Undo = nil
		if err := undoSubmit(ctx, b, &review, undone.Encode()); err == nil {
			undoneCount++
		} else if !errors.Is(err, errIrreversible) && !errors.Is(err, laureltype.ErrNotFound) {
			return undoneCount, err
		}
	}
	return undoneCount, nil
}

// deleteOtherReviews deletes the reviews of the member of kept, except kept.
func deleteOtherReviews(ctx context.Context, b *board.Compiled, kept *schema.StoredReview) error {
	reviews, err := listMemberReviews(ctx, b, kept.Member)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		if review.ID == kept.ID {
			continue
		}
		if err := deleteReview(ctx, b, &review); err != nil && !errors.Is(err, laureltype.ErrNotFound) {
			return err
		}
	}
	return nil
}

func deleteReview(ctx context.Context, b *board.Compiled, review *schema.StoredReview) error {
	return b.MutateMember(ctx, review.Member, 2, func(tx *commit.Tx) func() error {
		deletion := write.DeclareReviewDeletion(tx, review)
		return func() error {
			err := deletion.CheckPending(tx)
			if err == nil {
				deletion.Apply(tx)
			}
			return err
		}
	})
}
