package reconcile

import (
	"bytes"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
)

// maxQueuedReplacements is low enough that submits, which share the queues, are not held up.
const maxQueuedReplacements = 1000

// replacement is a compare-and-swap of one entry. It applies only if the member is not banned.
type replacement struct {
	ranking            *board.Ranking
	member             string
	oldValue, newValue []byte
	// committed is set by commitReplacements.
	committed bool
}

func (r *replacement) isInsert() bool { return len(r.oldValue) == 0 }

// commitReplacements commits replacements through the board's queues.
func commitReplacements(ctx context.Context, b *board.Compiled, replacements []replacement) error {
	for chunk := range slices.Chunk(replacements, maxQueuedReplacements) {
		mutations := make([]*commit.Mutation, len(chunk))
		for i := range chunk {
			mutations[i] = chunk[i].newMutation(b)
		}
		if err := b.RunMutations(ctx, mutations...); err != nil {
			return err
		}
	}
	return nil
}

func (r *replacement) newMutation(b *board.Compiled) *commit.Mutation {
	edit := write.NewEntryEdit(b, r.member, r.ranking)
	return b.NewMutation(r.member, 1, func(tx *commit.Tx) func() error {
		edit.Declare(tx)
		var banRow commit.RowRef
		if b.Definition.HasBans {
			banRow = tx.DeclareRow(schema.BansTable, r.member)
		}
		return func() error {
			ready, err := edit.EnsureAllOpen(tx)
			isBanned := b.Definition.HasBans && tx.Exists(banRow)
			if r.committed = ready && !isBanned && bytes.Equal(edit.GetEntry(tx, 0), r.oldValue); r.committed {
				edit.SetEntry(tx, 0, r.newValue)
			}
			return err
		}
	})
}

// dropExcludedInserts removes from replacements the inserts of members who are banned or have been erased.
func (s *Service) dropExcludedInserts(ctx context.Context, b *board.Compiled, replacements []replacement) ([]replacement, error) {
	var members []string
	for _, change := range replacements {
		if change.isInsert() {
			members = append(members, change.member)
		}
	}
	isExcluded, err := s.deps.Profiles.FindErased(ctx, members...)
	if err != nil {
		return nil, err
	}
	if b.Definition.HasBans && len(members) > 0 {
		bans, err := rank.GetRows(ctx, b.Shards.Read, schema.BansTable, members...)
		if err != nil {
			return nil, err
		}
		for i, ban := range bans {
			isExcluded[i] = isExcluded[i] || ban != nil
		}
	}
	return slices.DeleteFunc(replacements, func(change replacement) (drop bool) {
		if change.isInsert() {
			drop, isExcluded = isExcluded[0], isExcluded[1:]
		}
		return drop
	}), nil
}
