package query

import (
	"bytes"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// ReadLeagueGroup returns the group that member is assigned to in the period of view, or ErrMemberNotFound.
func (s *Service) ReadLeagueGroup(ctx context.Context, view *board.View, member string) (page laureltype.GroupPage, err error) {
	if err := validate.Member("member", member); err != nil {
		return page, err
	}
	err = view.Read(ctx, func(reader *board.Reader) (err error) {
		page, err = readMemberGroup(ctx, reader, member)
		return err
	})
	if err != nil || !view.WithProfiles {
		return page, err
	}
	return page, s.deps.Profiles.Attach(ctx, pointersTo(page.Entries)...)
}

func readMemberGroup(ctx context.Context, reader *board.Reader, member string) (page laureltype.GroupPage, err error) {
	b, ranking, league := reader.Board, reader.Ranking, reader.Board.Spec.League
	if league == nil {
		return page, laureltype.Invalidf("league", "board %q has no league; add one to its spec", b.Name)
	}
	if ranking.Scope != "" {
		return page, laureltype.Invalidf("league", "uses the overall ranking; omit the scope")
	}
	assignment, err := b.GetEntry(ctx, b.WithScope(ranking, schema.AssignmentsScope), member)
	if err != nil {
		return page, err
	}
	if assignment == nil {
		return page, laureltype.ErrMemberNotFound.Errorf("%q is not assigned to a group on board %q in period %s until their next submit to its overall ranking",
			member, b.Name, ranking.Period.ID)
	}
	group, _ := schema.DecodeAssignment(assignment)
	entries, err := ReadGroupEntries(ctx, reader, group)
	if err != nil {
		return page, err
	}
	// Once promotions are fixed, they override the zones of the current order.
	promotions, err := b.GetRow(ctx, 0, schema.LeagueGroupsTable, schema.PromotionResultKey(ranking.Period.ID, group))
	if err != nil {
		return page, err
	}
	page.Page = laureltype.Page{Period: reader.DescribePeriod(), Total: len(entries), Entries: entries}
	page.Division, page.Group = league.Divisions[group.Division(league)], int(group.Index())+1
	for i := range entries {
		if promotions != nil {
			entries[i].Zone = schema.PromotionResult(promotions).FindZone(entries[i].Member)
		}
		if entries[i].Member == member {
			page.Me = &entries[i]
		}
	}
	return page, nil
}

// ReadGroupEntries returns the entries of a league group, with the ranks and zones of their current order
// within it. reader is that of the period's overall ranking.
func ReadGroupEntries(ctx context.Context, reader *board.Reader, group schema.GroupID) ([]laureltype.Entry, error) {
	assignments := reader.NewSiblingReader(reader.Board.WithScope(reader.Ranking, schema.AssignmentsScope))
	defer assignments.Release()
	prefix := schema.AssignmentLayout.FirstSortKey(int64(group))
	var members []string
	err := rank.Walk(ctx, assignments.Read, &assignments.Ranking.Table, prefix, func(row store.Row) error {
		if !bytes.HasPrefix(row.Value, prefix) {
			return rank.ErrStop
		}
		members = append(members, string(row.Key))
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(members)
	friends, err := readAmong(ctx, reader, members)
	entries := make([]laureltype.Entry, len(friends))
	for i, friend := range friends {
		entries[i] = friend.Entry
		entries[i].Rank, entries[i].Zone = friend.RankAmong, computeZone(reader.Board.Spec.League, group, i, len(friends))
	}
	return entries, err
}

// computeZone returns the zone of the entry at index in a group with entryCount entries.
func computeZone(league *laureltype.League, group schema.GroupID, index, entryCount int) laureltype.Zone {
	switch division := group.Division(league); {
	case index < league.Promote && division < len(league.Divisions)-1:
		return laureltype.Promote
	case index >= league.Promote && index >= entryCount-league.Demote && division > 0:
		return laureltype.Demote
	}
	return laureltype.Stay
}
