package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// ReadStanding returns the standing of member in view, or ErrMemberNotFound.
func (s *Service) ReadStanding(ctx context.Context, view *board.View, member string) (standing laureltype.Standing, err error) {
	if err := validate.Member("member", member); err != nil {
		return standing, err
	}
	err = view.Read(ctx, func(reader *board.Reader) error {
		b, call := reader.Board, &reader.Call
		call.AddQuery(b.RankStyle.MemberQuery(&reader.Ranking.Table, member))
		if err := reader.Read(ctx, call); err != nil {
			return err
		}
		window := &call.Windows[0]
		if !window.Found {
			return newMemberNotFoundError(reader, member)
		}
		standing.Entry = b.DecodeEntry(member, window.Value, b.RankStyle.Rank(window), window.Total)
		standing.Period, standing.Total = reader.DescribePeriod(), window.Total
		standing.TopPercent = 100 * float64(window.Position+1) / float64(window.Total)
		return nil
	})
	if err == nil && view.WithProfiles {
		entry := standing.Entry // a copy, so that standing stays on the stack
		err = s.deps.Profiles.Attach(ctx, &entry)
		standing.Entry = entry
	}
	return standing, err
}

// ReadAmong returns the entries that members have in view, in rank order and without duplicates.
func (s *Service) ReadAmong(ctx context.Context, view *board.View, members []string) (friends []laureltype.Friend, err error) {
	if len(members) > laureltype.MaxAmong {
		return nil, laureltype.ErrTooLarge.FieldErrorf("members", "has %d; specify at most %d", len(members), laureltype.MaxAmong)
	}
	for i, member := range members {
		if validate.Member("", member) != nil { // the field's name is formatted only for an error
			return nil, validate.Member(fmt.Sprintf("members[%d]", i), member)
		}
	}
	members = slices.Clone(members)
	slices.Sort(members)
	members = slices.Compact(members)
	err = view.Read(ctx, func(reader *board.Reader) (err error) {
		friends, err = readAmong(ctx, reader, members)
		return err
	})
	if err != nil || !view.WithProfiles {
		return friends, err
	}
	entries := make([]*laureltype.Entry, len(friends))
	for i := range friends {
		entries[i] = &friends[i].Entry
	}
	return friends, s.attachProfiles(ctx, view, entries)
}

// readAmong takes sortedMembers in byte order, which is also how entries with equal sort keys are ordered.
func readAmong(ctx context.Context, reader *board.Reader, sortedMembers []string) ([]laureltype.Friend, error) {
	b, table, call := reader.Board, &reader.Ranking.Table, &reader.Call
	for _, member := range sortedMembers {
		call.AddQuery(b.RankStyle.MemberQuery(table, member))
	}
	if len(sortedMembers) == 0 {
		call.AddQuery(store.Query{Table: table, Seek: store.SeekStart}) // only checks that the board exists
	}
	if err := reader.Read(ctx, call); err != nil {
		return nil, err
	}
	windows := call.Windows
	var foundIndexes []int
	for i := range sortedMembers {
		if windows[i].Found {
			foundIndexes = append(foundIndexes, i)
		}
	}
	slices.SortFunc(foundIndexes, func(i, j int) int {
		if order := rank.CompareRows(table, store.Row{Value: windows[i].Value}, store.Row{Value: windows[j].Value}); order != 0 {
			return order
		}
		return i - j
	})
	friends, ranksAmong := make([]laureltype.Friend, len(foundIndexes)), b.RankStyle.NewCounter(table, 0, 0)
	filter := newFieldFilter(ctx, b)
	for i, memberIndex := range foundIndexes {
		window := &windows[memberIndex]
		friends[i] = laureltype.Friend{
			Entry:     b.DecodeEntry(sortedMembers[memberIndex], filter.filterValue(window.Value), b.RankStyle.Rank(window), window.Total),
			RankAmong: ranksAmong.Next(window.Value),
		}
	}
	return friends, nil
}

// ProjectRank returns the rank that a new member with score would get in view now.
func (s *Service) ProjectRank(ctx context.Context, view *board.View, score laureltype.Number) (projected laureltype.ProjectedRank, err error) {
	err = view.Read(ctx, func(reader *board.Reader) (err error) {
		b, call := reader.Board, &reader.Call
		entry := key.Entry{Time: max(s.deps.Clock.NowMicros(), s.deps.Clock.LastTimestamp()) + 1}
		if entry.Numbers[0], err = score.ToUnits("score", b.ScoreDecimals); err != nil {
			return err
		}
		call.AddQuery(b.RankStyle.ValueQuery(&reader.Ranking.Table, "", b.Layout.Append(nil, &entry)))
		if err := reader.Read(ctx, call); err != nil {
			return err
		}
		projected = laureltype.ProjectedRank{Rank: b.RankStyle.Rank(&call.Windows[0]), Total: call.Windows[0].Total}
		return nil
	})
	return projected, err
}
