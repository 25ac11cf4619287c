package store

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Page is the result of one Scan call.
type Page struct {
	Rows []Row
	// Position is the log position at which the rows were read. It is zero unless the store is Volatile. See
	// PositionSet.
	Position Position
}

// ScanPages iterates over all of table with Scan, approximately limit rows at a time. The iteration ends
// after an error.
func ScanPages(ctx context.Context, source Store, shard string, table *Table, limit int) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		volatile := source.Capabilities().Volatile
		for cursor, first := "", true; first || cursor != ""; first = false {
			var page Page
			var err error
			if page.Rows, cursor, err = source.Scan(ctx, shard, table, cursor, limit); err == nil && volatile {
				if cursor == "" {
					return
				}
				page.Position, _ = SplitCursor(cursor)
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// ScanAll is ScanPages for a caller that needs only the rows.
func ScanAll(ctx context.Context, source Store, shard string, table *Table, limit int) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		ScanPages(ctx, source, shard, table, limit)(func(page Page, err error) bool { return yield(page.Rows, err) })
	}
}

// JoinCursor builds the scan cursor of a Volatile store from the log position of the read and the store's own
// cursor.
func JoinCursor(position Position, innerCursor string) string {
	return fmt.Sprintf("%d-%d-%s", position.Seq, position.Mark, innerCursor)
}

// SplitCursor is the inverse of JoinCursor.
func SplitCursor(cursor string) (position Position, innerCursor string) {
	seq, rest, _ := strings.Cut(cursor, "-")
	mark, innerCursor, _ := strings.Cut(rest, "-")
	position.Seq, _ = strconv.ParseUint(seq, 10, 64)
	position.Mark, _ = strconv.ParseUint(mark, 10, 64)
	return position, innerCursor
}
