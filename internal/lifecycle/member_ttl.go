package lifecycle

import (
	"bytes"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/store"
)

// expiryBatchSize is how many mutations expireMembers queues at a time.
const expiryBatchSize = 1000

// hasExpired reports whether the member_ttl has passed since a member's activity, and since it entered the spec.
func hasExpired(b *board.Compiled, activity schema.Activity, now int64) bool {
	return now >= clock.Add(max(activity.LastSubmitAt(), b.Definition.Since[schema.SinceMemberTTL].UnixMicro()), b.MemberTTL)
}

// listOpenRankings returns the users' rankings in a shard that the calendar has not closed.
func listOpenRankings(ctx context.Context, b *board.Compiled, shard int) ([]*board.Ranking, error) {
	rankings, err := b.ListRankingsInStore(ctx, shard, schema.StageOpen)
	now := b.Now()
	return slices.DeleteFunc(rankings, func(ranking *board.Ranking) bool { return ranking.IsAssignments() || now >= ranking.ClosesAt }), err
}

// expireMembers removes the members whose member_ttl has passed from the open rankings.
func expireMembers(ctx context.Context, b *board.Compiled, now int64) error {
	for shard := range b.ShardCount() {
		openRankings, err := listOpenRankings(ctx, b, shard)
		if err != nil {
			return err
		}
		rankingsByScope := map[string][]*board.Ranking{schema.AnyScope: openRankings}
		for _, ranking := range openRankings {
			rankingsByScope[ranking.Scope] = append(rankingsByScope[ranking.Scope], ranking)
		}
		var mutations []*commit.Mutation
		err = rank.Walk(ctx, b.ShardReader(shard), schema.ActivityTable, nil, func(row store.Row) error {
			if !hasExpired(b, row.Value, now) {
				return rank.ErrStop
			}
			var rankings []*board.Ranking
			for _, scope := range schema.Activity(row.Value).Scopes() {
				rankings = append(rankings, rankingsByScope[scope]...)
			}
			mutations = append(mutations, newExpiryMutations(b, string(row.Key), bytes.Clone(row.Value), rankings)...)
			if len(mutations) < expiryBatchSize {
				return nil
			}
			batch := mutations
			mutations = nil
			return b.RunMutations(ctx, batch...)
		})
		if err == nil {
			err = b.RunMutations(ctx, mutations...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// newExpiryMutations returns the mutations that remove member from rankings. Each applies only while the
// member's activity row is unchanged, so a concurrent submit stops the removal. The last one deletes that row.
func newExpiryMutations(b *board.Compiled, member string, activity schema.Activity, rankings []*board.Ranking) (mutations []*commit.Mutation) {
	for len(mutations) == 0 || len(rankings) > 0 {
		page := rankings[:min(len(rankings), board.StatesPerPage)]
		rankings = rankings[len(page):]
		edit, isLast := write.NewEntryEdit(b, member, page...), len(rankings) == 0
		mutations = append(mutations, b.NewMutation(member, len(page)+1, func(tx *commit.Tx) func() error {
			edit.Declare(tx)
			return func() error {
				if !bytes.Equal(tx.Get(edit.ActivityRow), activity) {
					return nil
				}
				for i := range edit.Preconditions {
					if precondition := &edit.Preconditions[i]; precondition.IsWritable(tx) && !precondition.IsClosed(tx) {
						edit.SetEntry(tx, i, nil)
					}
				}
				if isLast {
					tx.Set(edit.ActivityRow, nil)
				}
				return nil
			}
		}))
	}
	return mutations
}
