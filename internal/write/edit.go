package write

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// entryUpdate returns the replacement for an existing encoded entry, or nil to delete it.
type entryUpdate func(b *board.Compiled, value []byte) []byte

// Remove deletes the entry of member in the ranking of view or, if view is nil, in all open rankings.
func (s *Service) Remove(ctx context.Context, handle *board.Handle, view *board.View, member string) error {
	_, err := updateEntries(ctx, handle, view, member, func(*board.Compiled, []byte) []byte { return nil })
	return err
}

// SetData replaces the data of the entry of member in the ranking of view or, if view is nil, in all open
// rankings. It returns ErrMemberNotFound if there is no such entry.
func (s *Service) SetData(ctx context.Context, handle *board.Handle, view *board.View, member string, data json.RawMessage) error {
	object, err := validate.CompactObject("data", data, s.deps.Caps.Nesting)
	if err != nil {
		return err
	}
	found, err := updateEntries(ctx, handle, view, member, func(b *board.Compiled, value []byte) []byte {
		return slices.Concat(value[:b.Layout.FixedLen()], object)
	})
	if err == nil && !found {
		return laureltype.ErrMemberNotFound.Errorf("%q has no entry on board %q to hold the data; submit a score first", member, handle.Name)
	}
	return err
}

// updateEntries applies update to the member's entries, and reports whether there were any. Up to
// laureltype.MaxRankings entries change in one commit.
func updateEntries(ctx context.Context, handle *board.Handle, view *board.View, member string, update entryUpdate) (found bool, err error) {
	if err := validate.Member("member", member); err != nil {
		return false, err
	}
	err = handle.Run(ctx, func(b *board.Compiled) error {
		rankings, err := findRankingsToUpdate(ctx, b, view, member)
		if err != nil {
			return err
		}
		if len(rankings) == 0 {
			return b.WaitForDurability(ctx, b.ShardOf(member))
		}
		for chunk := range slices.Chunk(rankings, laureltype.MaxRankings) {
			foundInChunk, err := commitUpdate(ctx, NewEntryEdit(b, member, chunk...), view == nil, update)
			if found = found || foundInChunk; err != nil {
				return err
			}
		}
		return nil
	})
	if found {
		err = apierror.AfterPartialWrite(err)
	}
	return found, err
}

func findRankingsToUpdate(ctx context.Context, b *board.Compiled, view *board.View, member string) (rankings []*board.Ranking, err error) {
	if err := b.CheckWritable(); err != nil {
		return nil, err
	}
	if view == nil {
		now := b.Now()
		found, err := b.FindMemberRankings(ctx, member, func(ranking *board.Ranking) bool { return !ranking.IsAssignments() && now < ranking.ClosesAt })
		for _, ranking := range found {
			rankings = append(rankings, ranking.Ranking)
		}
		return rankings, err
	}
	ranking, err := view.Resolve(b)
	if err != nil {
		return nil, err
	}
	// This read avoids reloading an archived ranking for a member who is not in it.
	if entry, err := b.GetEntry(ctx, ranking, member); entry == nil {
		return nil, err
	}
	return []*board.Ranking{ranking}, nil
}

func commitUpdate(ctx context.Context, edit *EntryEdit, skipClosed bool, update entryUpdate) (found bool, err error) {
	var foundInRound bool
	err = edit.board.MutateMember(ctx, edit.member, len(edit.Preconditions), func(tx *commit.Tx) func() error {
		edit.Declare(tx)
		isSkipped := func(i int) bool { return skipClosed && edit.Preconditions[i].IsClosed(tx) }
		return func() error {
			foundInRound = false
			for i := range edit.Preconditions {
				if isSkipped(i) {
					continue
				}
				if ready, err := edit.ensureOpen(tx, i); !ready {
					return err
				}
			}
			for i := range edit.Preconditions {
				if value := edit.GetEntry(tx, i); len(value) > 0 && !isSkipped(i) {
					foundInRound = true
					edit.SetEntry(tx, i, update(edit.board, value))
				}
			}
			return nil
		}
	})
	// After an error, the mutation may still be running.
	return err == nil && foundInRound, err
}
