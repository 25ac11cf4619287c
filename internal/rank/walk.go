package rank

import (
	"context"
	"errors"

	"github.com/laurel/laurel/store"
)

// ErrStop can be returned by a visit function to end a Walk without an error.
var ErrStop = errors.New("stop")

// Walk calls visit for each row of an ordered table, starting at the sort key from and reading one page at a
// time. A row is valid only during its visit call.
func Walk(ctx context.Context, read func(context.Context, *Call) error, table *store.Table, from []byte, visit func(store.Row) error) error {
	call := NewCall()
	defer call.Release()
	// Many walks stop at their first row, so the pages start small.
	for pageRows := 8; ; pageRows = min(4*pageRows, 256) {
		query := store.Query{Table: table, Count: pageRows}
		setSeekSortKey(&query, from)
		call.Queries = append(call.Queries[:0], query)
		if err := read(ctx, call); err != nil {
			return err
		}
		rows := call.Windows[0].Rows
		for _, row := range rows {
			if err := visit(row); errors.Is(err, ErrStop) {
				return nil
			} else if err != nil {
				return err
			}
		}
		if len(rows) < pageRows {
			return nil
		}
		from = SortKeyAfter(table, rows[pageRows-1])
	}
}

func setSeekSortKey(q *store.Query, sortKey []byte) {
	split := min(len(sortKey), q.Table.OrderLen)
	q.Seek, q.Order, q.Key = store.SeekSortKey, sortKey[:split], string(sortKey[split:])
}
