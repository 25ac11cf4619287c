package moderation

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/store"
)

// moveFunc returns the new values of a member's entry in a ranking and of its row in schema.HiddenEntriesTable.
type moveFunc func(entry, hidden []byte) (newEntry, newHidden []byte)

func moveToHidden(entry, hidden []byte) (newEntry, newHidden []byte) {
	if len(entry) > 0 {
		return nil, entry
	}
	return nil, hidden
}

func moveFromHidden(entry, hidden []byte) (newEntry, newHidden []byte) {
	if len(hidden) > 0 {
		return hidden, nil
	}
	return entry, nil
}

func deleteVisibleEntry(_, hidden []byte) (newEntry, newHidden []byte) { return nil, hidden }

// stateFilter selects rankings by their state in a member's shard.
type stateFilter func(schema.RankingState) bool

func anyState(schema.RankingState) bool { return true }

// findMemberRankings is board.Compiled.FindMemberRankings for the rankings that filter selects.
func findMemberRankings(ctx context.Context, b *board.Compiled, member string, filter stateFilter) ([]board.MemberRanking, error) {
	rankings, err := b.FindMemberRankings(ctx, member, nil)
	return slices.DeleteFunc(rankings, func(ranking board.MemberRanking) bool { return !filter(ranking.State) }), err
}

// listHiddenEntries returns the keys of the rankings in which member has a hidden entry.
func listHiddenEntries(ctx context.Context, b *board.Compiled, member string) (rankingKeys []string, err error) {
	start := []byte(schema.HiddenEntryKey(member, ""))
	err = rank.Walk(ctx, b.ShardReader(b.ShardOf(member)), schema.HiddenEntriesTable, start, func(row store.Row) error {
		owner, rankingKey := schema.SplitHiddenEntryKey(row.Key)
		if owner != member {
			return rank.ErrStop
		}
		rankingKeys = append(rankingKeys, rankingKey)
		return nil
	})
	return rankingKeys, err
}

// readHiddenEntryStates is listHiddenEntries, and also returns each ranking's state in the member's shard.
func readHiddenEntryStates(ctx context.Context, b *board.Compiled, member string) (rankingKeys []string, states []schema.RankingState, err error) {
	if rankingKeys, err = listHiddenEntries(ctx, b, member); err != nil || len(rankingKeys) == 0 {
		return nil, nil, err
	}
	rows, err := b.GetRows(ctx, b.ShardOf(member), schema.StatesTable, rankingKeys...)
	if err != nil {
		return nil, nil, err
	}
	for _, row := range rows {
		states = append(states, schema.DecodeRankingState(row))
	}
	return rankingKeys, states, nil
}

// hideEntries moves the entries of member from the rankings in the store to schema.HiddenEntriesTable.
func (s *Service) hideEntries(ctx context.Context, b *board.Compiled, member string) error {
	rankings, err := findMemberRankings(ctx, b, member, anyState)
	if err != nil {
		return err
	}
	return s.moveEntries(ctx, b, member, rankings, moveToHidden)
}

// restoreHiddenEntries reverses hideEntries.
func (s *Service) restoreHiddenEntries(ctx context.Context, b *board.Compiled, member string) error {
	// A ranking that is being reloaded may still add a hidden entry.
	reloading, err := findMemberRankings(ctx, b, member, schema.RankingState.IsEvicted)
	if err != nil {
		return err
	}
	keys, states, err := readHiddenEntryStates(ctx, b, member)
	if err != nil {
		return err
	}
	var rankings []board.MemberRanking
	for i, key := range keys {
		if ranking := b.ParseRankingKey(key); ranking != nil {
			rankings = append(rankings, board.MemberRanking{Ranking: ranking, State: states[i]})
		}
	}
	for _, ranking := range reloading {
		if !slices.Contains(keys, ranking.Key()) {
			rankings = append(rankings, ranking)
		}
	}
	return s.moveEntries(ctx, b, member, rankings, moveFromHidden)
}

// deleteHiddenEntries deletes the hidden entries of member in the rankings that filter selects.
func deleteHiddenEntries(ctx context.Context, b *board.Compiled, member string, filter stateFilter) error {
	rankingKeys, states, err := readHiddenEntryStates(ctx, b, member)
	if err != nil {
		return err
	}
	var keys []string
	for i, rankingKey := range rankingKeys {
		if filter(states[i]) {
			keys = append(keys, schema.HiddenEntryKey(member, rankingKey))
		}
	}
	return b.DeleteRows(ctx, b.ShardOf(member), schema.HiddenEntriesTable, keys...)
}

// moveEntries applies move to the entries of member in rankings.
func (s *Service) moveEntries(ctx context.Context, b *board.Compiled, member string, rankings []board.MemberRanking, move moveFunc) error {
	for _, batch := range splitIntoCommits(rankings) {
		err := commitMove(ctx, b, member, batch, move)
		if len(batch) == 1 && errors.Is(err, store.ErrNotArchived) {
			err = s.moveInLostRanking(ctx, b, member, batch[0], move)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// splitIntoCommits returns the open rankings a page at a time, then each closed one alone, and last those that
// need SQL. An interrupted operation then keeps its progress, and does not reopen them all again.
func splitIntoCommits(rankings []board.MemberRanking) [][]*board.Ranking {
	var open, closed, evicted []*board.Ranking
	for _, ranking := range rankings {
		switch {
		case ranking.State.IsWritable():
			open = append(open, ranking.Ranking)
		case ranking.State.IsEvicted():
			evicted = append(evicted, ranking.Ranking)
		default:
			closed = append(closed, ranking.Ranking)
		}
	}
	return slices.AppendSeq(slices.Collect(slices.Chunk(open, board.StatesPerPage)), slices.Chunk(append(closed, evicted...), 1))
}

func commitMove(ctx context.Context, b *board.Compiled, member string, rankings []*board.Ranking, move moveFunc) error {
	const rowsPerRanking = 3
	edit := write.NewEntryEdit(b, member, rankings...)
	return b.MutateMember(ctx, member, rowsPerRanking*len(rankings), func(tx *commit.Tx) func() error {
		edit.Declare(tx)
		hiddenRows := make([]commit.RowRef, len(rankings))
		for i, ranking := range rankings {
			hiddenRows[i] = tx.DeclareRow(schema.HiddenEntriesTable, schema.HiddenEntryKey(member, ranking.Key()))
		}
		return func() error {
			if ready, err := edit.EnsureAllOpen(tx); !ready {
				return err
			}
			for i, hiddenRow := range hiddenRows {
				entry, hidden := move(edit.GetEntry(tx, i), tx.Get(hiddenRow))
				edit.SetEntry(tx, i, entry)
				tx.Set(hiddenRow, hidden)
			}
			return nil
		}
	})
}

// moveInLostRanking handles a ranking that cannot be reopened, because SQL has lost its copy. An entry can be
// removed from what the store still has of it, but none can be added.
func (s *Service) moveInLostRanking(ctx context.Context, b *board.Compiled, member string, ranking *board.Ranking, move moveFunc) error {
	shard, hiddenKey := b.ShardOf(member), schema.HiddenEntryKey(member, ranking.Key())
	oldEntry, err := b.GetRow(ctx, shard, &ranking.Table, member)
	if err != nil {
		return err
	}
	oldHidden, err := b.GetRow(ctx, shard, schema.HiddenEntriesTable, hiddenKey)
	if err != nil {
		return err
	}
	newEntry, newHidden := move(oldEntry, oldHidden)
	if len(newEntry) > 0 {
		s.deps.Logger.Error("SQL has lost its copy of a ranking, so lifting a ban could not restore an entry in it; restore the database, and lift the ban again",
			"board", b.Name, "period", ranking.Period.ID, "scope", ranking.Scope)
		return nil
	}
	return b.CommitSwaps(ctx, shard,
		store.Swap{Table: &ranking.Table, Key: member, Old: oldEntry},
		store.Swap{Table: schema.HiddenEntriesTable, Key: hiddenKey, Old: oldHidden, New: newHidden})
}
