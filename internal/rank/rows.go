package rank

import (
	"bytes"
	"context"

	"github.com/laurel/laurel/store"
)

// ScanPageSize is the number of rows that a scan of a table requests at a time.
const ScanPageSize = 1000

// ReadFunc answers the queries of a call, as Reader.Read does.
type ReadFunc = func(context.Context, *Call) error

// GetRows returns copies of the values of keys. A value is nil if its row does not exist.
func GetRows(ctx context.Context, read ReadFunc, table *store.Table, keys ...string) ([][]byte, error) {
	call := NewCall()
	defer call.Release()
	for _, key := range keys {
		call.AddQuery(store.Query{Table: table, Seek: store.Get, Key: key})
	}
	if err := read(ctx, call); err != nil {
		return nil, err
	}
	var arena store.Reply
	values := make([][]byte, len(keys))
	for i, window := range call.Windows {
		if window.Found {
			values[i] = arena.CopyBytes(window.Value)
		}
	}
	return values, nil
}

// GetRow is GetRows for one key.
func GetRow(ctx context.Context, read ReadFunc, table *store.Table, key string) ([]byte, error) {
	values, err := GetRows(ctx, read, table, key)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// CountRows returns the number of rows in an ordered table.
func CountRows(ctx context.Context, read ReadFunc, table *store.Table) (int, error) {
	call := NewCall()
	defer call.Release()
	call.AddQuery(store.Query{Table: table, Seek: store.SeekStart})
	if err := read(ctx, call); err != nil {
		return 0, err
	}
	return call.Windows[0].Total, nil
}

// ReadPrefix returns copies of up to limit rows from the sort key start on, while their sort key has prefix.
func ReadPrefix(ctx context.Context, read ReadFunc, table *store.Table, start, prefix []byte, limit int) (rows []store.Row, err error) {
	err = Walk(ctx, read, table, start, func(row store.Row) error {
		if !bytes.HasPrefix(row.Value, prefix) {
			return ErrStop
		}
		rows = append(rows, store.Row{Key: bytes.Clone(row.Key), Value: bytes.Clone(row.Value)})
		if len(rows) == limit {
			return ErrStop
		}
		return nil
	})
	return rows, err
}
