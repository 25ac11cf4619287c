package rank

import (
	"context"
	"errors"

	"github.com/laurel/laurel/store"
)

// ErrNoMember means that the member in PageQuery.Around has no row.
var ErrNoMember = errors.New("no such member")

// PageQuery selects a page by one of Offset, Around and CursorKey.
type PageQuery struct {
	Table *store.Table
	Style Style
	Limit int
	// Reverse counts Offset from the end. With Around and an even Limit, it puts the extra row before the
	// member instead of after it.
	Reverse bool
	Offset  int
	Around  string
	// CursorKey is a sort key between two rows. The page starts there or, with BeforeCursor, ends there.
	CursorKey    []byte
	BeforeCursor bool
	// From and To, if not nil, are the sort keys that bound the page.
	From, To []byte
	Me       string
}

// Page is a range of rows in table order. It references the buffers of its Call.
type Page struct {
	Rows []store.Row
	// Ranks yields the rank of each of Rows in turn.
	Ranks                 Counter
	Total                 int
	MoreBefore, MoreAfter bool
	// Me is nil if PageQuery.Me has no row.
	Me *store.Window
}

// ReadPage reads a page from one snapshot.
func ReadPage(ctx context.Context, r Reader, call *Call, q *PageQuery) (Page, error) {
	page, needsEnds, err := q.readOnce(ctx, r, call, false)
	if needsEnds {
		// Most members are far from both ends, so the rows at the ends are fetched only when needed.
		page, _, err = q.readOnce(ctx, r, call, true)
	}
	return page, err
}

// readOnce reads the page in one call. If withEnds is false and a page around a member would cross an end of
// the range, it returns needsEnds, and the caller must retry with withEnds set.
func (q *PageQuery) readOnce(ctx context.Context, r Reader, call *Call, withEnds bool) (page Page, needsEnds bool, err error) {
	call.Queries = call.Queries[:0]
	mainIndex, topIndex, bottomIndex, meIndex := call.AddQuery(q.buildMainQuery()), -1, -1, -1
	endRows := 0
	if withEnds {
		endRows = q.Limit
	}
	if q.From != nil || withEnds {
		topIndex = call.AddQuery(q.buildSeekQuery(q.From, store.SeekStart, 0, endRows))
	}
	if q.To != nil || withEnds {
		bottomIndex = call.AddQuery(q.buildSeekQuery(q.To, store.SeekEnd, -endRows, endRows))
	}
	if q.Me != "" {
		meIndex = call.AddQuery(q.Style.MemberQuery(q.Table, q.Me))
	}
	if err := r.Read(ctx, call); err != nil {
		return page, false, err
	}

	w := &call.Windows[mainIndex]
	low, high := 0, w.Total
	if topIndex >= 0 {
		low = call.Windows[topIndex].Position
	}
	if bottomIndex >= 0 {
		high = max(call.Windows[bottomIndex].Position, low)
	}
	if q.Around != "" {
		if !w.Found {
			return page, false, ErrNoMember
		}
		start := w.Position + call.Queries[mainIndex].From
		switch coversRange := w.First <= low && w.First+len(w.Rows) >= high; {
		case coversRange || start >= low && start+q.Limit <= high:
		case !withEnds:
			return page, true, nil
		case start < low:
			w = &call.Windows[topIndex]
		default:
			w = &call.Windows[bottomIndex]
		}
	}
	page = q.clipWindow(w, low, high)
	if meIndex >= 0 && call.Windows[meIndex].Found {
		page.Me = &call.Windows[meIndex]
	}
	return page, false, nil
}

func (q *PageQuery) buildMainQuery() store.Query {
	switch {
	case q.Around != "":
		above := (q.Limit - 1) / 2
		if q.Reverse {
			above = q.Limit / 2
		}
		around := q.Style.MemberQuery(q.Table, q.Around)
		around.From, around.Count = -above, q.Limit
		return around
	case q.CursorKey != nil && q.BeforeCursor:
		return q.buildSeekQuery(q.CursorKey, store.SeekSortKey, -q.Limit, q.Limit)
	case q.CursorKey != nil:
		return q.buildSeekQuery(q.CursorKey, store.SeekSortKey, 0, q.Limit)
	case q.Reverse:
		return q.buildSeekQuery(q.To, store.SeekEnd, -q.Offset-q.Limit, q.Limit)
	}
	return q.buildSeekQuery(q.From, store.SeekStart, q.Offset, q.Limit)
}

// buildSeekQuery returns a query for rows relative to sortKey or, if sortKey is nil, relative to the table
// end given by end.
func (q *PageQuery) buildSeekQuery(sortKey []byte, end store.Seek, from, count int) store.Query {
	query := store.Query{Table: q.Table, Seek: end, From: from, Count: count, Ahead: count > 0 && q.Style != Unique}
	if sortKey != nil {
		setSeekSortKey(&query, sortKey)
	}
	return query
}

// clipWindow returns a page with the rows of w whose positions are in [low, high).
func (q *PageQuery) clipWindow(w *store.Window, low, high int) Page {
	page := Page{Total: w.Total, Ranks: q.Style.NewCounter(q.Table, w.First, w.Ahead)}
	skip := min(max(low-w.First, 0), len(w.Rows))
	for _, row := range w.Rows[:skip] {
		page.Ranks.Next(row.Value)
	}
	page.Rows = w.Rows[skip:min(max(high-w.First, skip), len(w.Rows))]
	if first := w.First + skip; len(page.Rows) > 0 {
		page.MoreBefore, page.MoreAfter = first > low, first+len(page.Rows) < high
	} else if q.CursorKey != nil && low < high {
		page.MoreBefore, page.MoreAfter = w.Position > low, w.Position < high
	}
	return page
}

// SortKeyBefore returns the sort key that seeks to immediately before row.
func SortKeyBefore(table *store.Table, row store.Row) []byte {
	sortKey := make([]byte, 0, table.OrderLen+len(row.Key)+1)
	return append(append(sortKey, row.Value[:table.OrderLen]...), row.Key...)
}

// SortKeyAfter returns the sort key that seeks to immediately after row.
func SortKeyAfter(table *store.Table, row store.Row) []byte {
	return append(SortKeyBefore(table, row), 0)
}
