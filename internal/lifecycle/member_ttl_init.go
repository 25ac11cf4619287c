package lifecycle

import (
	"bytes"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// initializeActivity makes schema.ActivityTable match a changed spec. It adds the members who were on the
// board before it had a member_ttl, or before its closes was postponed. Without a member_ttl it drops the table.
func (s *Service) initializeActivity(ctx context.Context, b *board.Compiled) error {
	var baseline []byte
	if b.HasMemberTTL() {
		baseline = schema.EncodeActivityBaseline(b.Definition.Since[schema.SinceMemberTTL].UnixMicro(), b.Closes)
	}
	for shard := range b.ShardCount() {
		storedBaseline, err := b.GetRow(ctx, shard, schema.MetaTable, schema.ActivityBaselineKey)
		if err != nil {
			return err
		}
		if bytes.Equal(storedBaseline, baseline) {
			continue
		}
		finalBatch := store.Batch{Shared: []store.Swap{{Table: schema.MetaTable, Key: schema.ActivityBaselineKey, Old: storedBaseline, New: baseline}}}
		if !b.HasMemberTTL() {
			finalBatch.Drops = []*store.Table{schema.ActivityTable}
		} else {
			if shard == 0 {
				if err := s.reopenResumedRankings(ctx, b); err != nil {
					return err
				}
			}
			if err := addActivityForShard(ctx, b, shard); err != nil {
				return err
			}
		}
		if err := b.Commit(ctx, shard, finalBatch); err != nil {
			return err
		}
	}
	return nil
}

// addActivityForShard gives every member of an open ranking an activity row that includes the ranking's scope.
func addActivityForShard(ctx context.Context, b *board.Compiled, shard int) error {
	openRankings, err := listOpenRankings(ctx, b, shard)
	if err != nil {
		return err
	}
	for _, ranking := range openRankings {
		for rows, err := range b.ScanTable(ctx, shard, &ranking.Table) {
			if err != nil {
				return err
			}
			mutations := make([]*commit.Mutation, len(rows))
			for i, row := range rows {
				mutations[i] = newAddActivityMutation(b, string(row.Key), ranking.Scope)
			}
			if err := b.RunMutations(ctx, mutations...); err != nil {
				return err
			}
		}
	}
	return nil
}

func newAddActivityMutation(b *board.Compiled, member, scope string) *commit.Mutation {
	return b.NewMutation(member, 1, func(tx *commit.Tx) func() error {
		tx.DeclareClock()
		row := tx.DeclareRow(schema.ActivityTable, member)
		return func() error {
			activity, lastSubmitAt := schema.Activity(tx.Get(row)), tx.Now().UnixMicro()
			if len(activity) > 0 {
				lastSubmitAt = activity.LastSubmitAt()
			}
			tx.Set(row, activity.AppendUpdated(nil, lastSubmitAt, []string{scope}))
			return nil
		}
	})
}

// reopenResumedRankings reopens the rankings that closed at an earlier closes, and whose period is running
// again. Otherwise only a submit would reopen them, and until then no member could expire from them.
func (s *Service) reopenResumedRankings(ctx context.Context, b *board.Compiled) error {
	for keys, err := range b.StateKeyPages(ctx, "", schema.FirstPeriodKey) {
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key string) bool {
			ranking := b.ParseRankingKey(key)
			return ranking == nil || ranking.IsAssignments() || b.Now() >= min(ranking.Period.End, b.Closes)
		})
		if len(keys) == 0 {
			continue
		}
		tx, err := b.ReadStates(ctx, keys...)
		if err != nil {
			return err
		}
		for i, states := range tx.States {
			if !states.AllIn(schema.PhaseAbsent, schema.PhaseOpen) && !states.Merge().ForceClosed {
				if err := s.reopenUnlessForceClosed(ctx, b, b.ParseRankingKey(keys[i])); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Service) reopenUnlessForceClosed(ctx context.Context, b *board.Compiled, ranking *board.Ranking) error {
	tx, err := b.ReadStates(ctx, ranking.Key(), ranking.Period.ID, ranking.ScopeKey())
	if err != nil || slices.ContainsFunc(tx.States, func(states board.ShardStates) bool { return states.Merge().ForceClosed }) {
		return err
	}
	err = s.Reopen(ctx, b, ranking, board.LateWriteWindow)
	if needsSQL := tx.States[0].AnyIn(schema.PhaseEvicted, schema.PhaseReloading); err == nil || !needsSQL || apierror.IsVersionMismatch(err) {
		return err
	}
	// This is only logged, because the board's periods must keep closing while SQL is down.
	s.deps.Logger.Warn("member_ttl skips a ranking that could not be reloaded; change closes again when SQL is available",
		"board", b.Name, "ranking", ranking.Key(), "error", err)
	return nil
}
