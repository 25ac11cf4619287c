package query

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// maxOffset is past the end of any ranking, and keeps sums of positions far from overflow.
const maxOffset = 1<<31 - 1 - 4*laureltype.MaxLimit

// NormalizePageQuery validates query and sets its defaults.
func NormalizePageQuery(query *laureltype.PageQuery) (err error) {
	switch {
	case query.Offset < 0:
		return laureltype.Invalidf("offset", "is %d; use 0 or more", query.Offset)
	case query.Cursor != "" && (query.Offset > 0 || query.Around != ""):
		return laureltype.Invalidf("cursor", "already determines the page; omit offset and around")
	case query.Around != "" && query.Offset > 0:
		return laureltype.Invalidf("offset", "around already determines the page; specify only one of them")
	case !query.Min.IsZero() && !query.Max.IsZero() && query.Min.Compare(query.Max) > 0:
		return laureltype.Invalidf("min", "%s is above max, %s; swap them", query.Min, query.Max)
	}
	query.Offset = min(query.Offset, maxOffset)
	query.Limit, err = validate.Limit(query.Limit, validate.DefaultLimit)
	if err == nil && query.Around != "" {
		err = validate.Member("around", query.Around)
	}
	if err == nil && query.Me != "" {
		err = validate.Member("me", query.Me)
	}
	return err
}

// ReadPage returns the entries of view that query selects.
func (s *Service) ReadPage(ctx context.Context, view *board.View, query laureltype.PageQuery) (page laureltype.Page, err error) {
	if err := NormalizePageQuery(&query); err != nil {
		return page, err
	}
	err = view.Read(ctx, func(reader *board.Reader) error { return readPage(ctx, reader, &query, &page) })
	if err != nil || !view.WithProfiles {
		return page, err
	}
	entries := pointersTo(page.Entries)
	if page.Me != nil {
		entries = append(entries, page.Me)
	}
	return page, s.attachProfiles(ctx, view, entries)
}

func readPage(ctx context.Context, reader *board.Reader, query *laureltype.PageQuery, page *laureltype.Page) (err error) {
	b, ranking := reader.Board, reader.Ranking
	rankQuery := rank.PageQuery{
		Table: &ranking.Table, Style: b.RankStyle,
		Limit: query.Limit, Reverse: query.Reverse, Offset: query.Offset, Around: query.Around, Me: query.Me,
	}
	if rankQuery.From, rankQuery.To, err = computeSortKeyRange(b, query.Min, query.Max); err != nil {
		return err
	}
	if query.Cursor != "" {
		if rankQuery.CursorKey, rankQuery.BeforeCursor, err = decodeCursor(b, query.Cursor); err != nil {
			return err
		}
	}
	result, err := rank.ReadPage(ctx, reader, &reader.Call, &rankQuery)
	if errors.Is(err, rank.ErrNoMember) {
		return newMemberNotFoundError(reader, query.Around)
	} else if err != nil {
		return err
	}
	rows, filter := result.Rows, newFieldFilter(ctx, b)
	if filter != nil {
		rows = make([]store.Row, len(rows))
		for i, row := range result.Rows {
			rows[i] = store.Row{Key: row.Key, Value: filter.filterValue(row.Value)}
		}
	}
	*page = laureltype.Page{
		Period: reader.DescribePeriod(), Scope: ranking.Scope,
		Total: result.Total, Entries: b.DecodeEntries(rows, &result.Ranks, result.Total),
	}
	if result.Me != nil {
		page.Me = new(b.DecodeEntry(query.Me, filter.filterValue(result.Me.Value), b.RankStyle.Rank(result.Me), result.Total))
	}
	page.Prev, page.Next = encodePageCursors(b, ranking, &result, rankQuery.CursorKey)
	if query.Reverse {
		slices.Reverse(page.Entries)
		page.Prev, page.Next = page.Next, page.Prev
	}
	return nil
}

// computeSortKeyRange returns the sort keys that bound the scores from minScore to maxScore. A key is nil if
// there is no bound.
func computeSortKeyRange(b *board.Compiled, minScore, maxScore laureltype.Number) (start, end []byte, err error) {
	best, worst := maxScore, minScore
	bestField, worstField := "max", "min"
	if b.IsAscending() {
		best, worst, bestField, worstField = worst, best, worstField, bestField
	}
	if !best.IsZero() {
		units, err := best.ToUnits(bestField, b.ScoreDecimals)
		if err != nil {
			return nil, nil, err
		}
		start = b.Layout.FirstSortKey(units)
	}
	if !worst.IsZero() {
		units, err := worst.ToUnits(worstField, b.ScoreDecimals)
		if err != nil {
			return nil, nil, err
		}
		end = b.Layout.SortKeyAfter(units)
	}
	return start, end, nil
}
