package reconcile

import (
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// maxRefreshAttempts bounds a refresh while the source keeps changing. The calls for those changes finish the work.
const maxRefreshAttempts = 8

// Refresh makes the entries of member equal to the source: those that the member's rows name, and that in the
// ranking of view, which is removed if the source has no row for it.
func (s *Service) Refresh(ctx context.Context, view *board.View, member string) error {
	if err := validate.Member("member", member); err != nil {
		return err
	}
	if s.deps.Source == nil {
		return errNoSource
	}
	return view.Handle.Run(ctx, func(b *board.Compiled) error {
		request, err := s.newSourceRequest(b, view, 1)
		if err != nil {
			return err
		}
		if err := b.CheckWritable(); err != nil {
			return err
		}
		if wasExcluded, err := request.refreshMember(ctx, member); err != nil || !wasExcluded {
			return err
		}
		if err := checkNotBanned(ctx, b, member); err != nil {
			return err
		}
		return laureltype.ErrMemberNotFound.Errorf(
			"%q was erased, so the source adds no entry of theirs to board %q; only a new submit does, and such an entry is refreshed", member, b.Name)
	})
}

// refreshMember writes the member's differences until there are none, and reports whether it omitted an insert
// because the member is banned or erased. It compares again after each write, because two concurrent calls
// may write in the opposite order to that in which they read the source.
func (r *sourceRequest) refreshMember(ctx context.Context, member string) (wasExcluded bool, err error) {
	for attempt := range maxRefreshAttempts {
		replacements, err := r.findMemberDifferences(ctx, member, true)
		if err != nil {
			return false, err
		}
		differenceCount := len(replacements)
		if replacements, err = r.dropExcludedInserts(ctx, r.board, replacements); err != nil {
			return false, err
		}
		wasExcluded = len(replacements) < differenceCount
		if len(replacements) == 0 {
			if attempt == 0 {
				err = r.board.WaitForDurability(ctx, r.board.ShardOf(member))
			}
			return wasExcluded, err
		}
		err = commitReplacements(ctx, r.board, replacements)
		if err == nil && r.board.Definition.HasBans && !replacements[0].committed {
			err = checkNotBanned(ctx, r.board, member)
		}
		if err != nil {
			return false, err
		}
	}
	return wasExcluded, nil
}

func checkNotBanned(ctx context.Context, b *board.Compiled, member string) error {
	ban, err := b.GetRow(ctx, b.ShardOf(member), schema.BansTable, member)
	if ban != nil {
		return b.NewBannedError(member)
	}
	return err
}

// findMemberDifferences returns the replacements that would make the entries of member equal to the source.
// With includeRemoval, that includes removing their entry in the default ranking.
func (r *sourceRequest) findMemberDifferences(ctx context.Context, member string, includeRemoval bool) ([]replacement, error) {
	rows, err := r.deps.Source.Member(ctx, r.SourceQuery, member)
	if err != nil {
		return nil, convertSourceError(err)
	}
	page := r.convertRows(rows, r.reserveTimestamps(rows))
	containsRanking := func(entries []ExpectedEntry, ranking *board.Ranking) bool {
		return slices.ContainsFunc(entries, func(entry ExpectedEntry) bool { return entry.ranking.Key() == ranking.Key() })
	}
	for i, entry := range page {
		if entry.err != nil {
			return nil, entry.err
		}
		if entry.Member != member || containsRanking(page[:i], entry.ranking) {
			return nil, laureltype.Invalidf("source", "returned another member's row, or two for one ranking, for %q; return one finished entry for each ranking", member)
		}
	}
	if includeRemoval && (len(page) == 0 || r.isExplicit && !containsRanking(page, r.defaultRanking)) {
		if r.defaultRanking == nil {
			return nil, errPeriodRequired
		}
		page = append(page, ExpectedEntry{ranking: r.defaultRanking, Member: member})
	}
	return findDifferences(ctx, r.board, page)
}
