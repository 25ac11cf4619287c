package board

import (
	"context"
	"encoding/base64"
	"errors"
	"iter"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// rowsPerDelete is how many rows one commit of DeleteRows deletes.
const rowsPerDelete = 128

// ErrInvalidCursor is the error for a cursor that the board did not issue.
var ErrInvalidCursor = laureltype.Invalidf("cursor", "is not a cursor of this board; pass next or prev unchanged, or omit it to start again")

// QueryAllShards sends the same queries to every shard, and also reads their clocks. The caller must release
// the calls, even after an error.
func (b *Compiled) QueryAllShards(ctx context.Context, queries ...store.Query) (rank.ShardCalls, error) {
	calls := b.Shards.NewShardCalls()
	for _, call := range calls {
		call.Queries, call.Clock = append(call.Queries, queries...), true
	}
	return calls, b.Shards.ReadShards(ctx, calls)
}

// ShardReader returns a function that reads one shard.
func (b *Compiled) ShardReader(shard int) rank.ReadFunc {
	return func(ctx context.Context, call *rank.Call) error { return b.Shards.ReadShard(ctx, shard, call) }
}

// GetRows returns the values of keys in one shard. A value is nil if its row does not exist.
func (b *Compiled) GetRows(ctx context.Context, shard int, table *store.Table, keys ...string) ([][]byte, error) {
	return rank.GetRows(ctx, b.ShardReader(shard), table, keys...)
}

// GetRow is GetRows for one key.
func (b *Compiled) GetRow(ctx context.Context, shard int, table *store.Table, key string) ([]byte, error) {
	return rank.GetRow(ctx, b.ShardReader(shard), table, key)
}

// ScanTable yields the rows of a table in one shard, a page at a time and in no order. A row may be yielded twice.
func (b *Compiled) ScanTable(ctx context.Context, shard int, table *store.Table) iter.Seq2[[]store.Row, error] {
	return store.ScanAll(ctx, b.Shards.Store, b.Shards.Names[shard], table, rank.ScanPageSize)
}

// ListRows visits one page of an ordered table, merged over all shards.
func (b *Compiled) ListRows(ctx context.Context, table *store.Table, query laureltype.ListQuery, visit func(store.Row) error) (total int, nextCursor string, err error) {
	pageQuery := rank.PageQuery{Table: table}
	if pageQuery.Limit, err = validate.Limit(query.Limit, validate.DefaultLimit); err != nil {
		return 0, "", err
	}
	if query.Cursor != "" {
		if pageQuery.CursorKey, err = decodeKeyCursor(query.Cursor); err != nil {
			return 0, "", err
		}
	}
	call := rank.NewCall()
	defer call.Release()
	page, err := rank.ReadPage(ctx, &b.Shards, call, &pageQuery)
	if err != nil {
		return 0, "", err
	}
	for _, row := range page.Rows {
		if err := visit(row); err != nil {
			return 0, "", err
		}
	}
	if page.MoreAfter && len(page.Rows) > 0 {
		nextCursor = base64.RawURLEncoding.EncodeToString(rank.SortKeyAfter(table, page.Rows[len(page.Rows)-1]))
	}
	return page.Total, nextCursor, nil
}

// decodeKeyCursor decodes a cursor that is a sort key in base64.
func decodeKeyCursor(cursor string) ([]byte, error) {
	sortKey, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(sortKey) > store.MaxKey {
		return nil, ErrInvalidCursor
	}
	return sortKey, nil
}

// Commit commits batch to a shard directly, without a queue.
func (b *Compiled) Commit(ctx context.Context, shard int, batch store.Batch) error {
	// A batch without groups is a lifecycle transition, which is how a full store frees memory.
	batch.Version, batch.HighPriority = b.Version, len(batch.Groups) == 0
	return b.Shards.Store.Commit(ctx, b.Shards.Names[shard], &batch, new(store.Reply))
}

// CommitSwaps applies all the swaps to a shard, or none and returns store.ErrConflict.
func (b *Compiled) CommitSwaps(ctx context.Context, shard int, swaps ...store.Swap) error {
	return b.Commit(ctx, shard, store.Batch{Shared: swaps})
}

// DeleteRows deletes the rows of keys from one shard, in order and a page per commit, whatever their values.
func (b *Compiled) DeleteRows(ctx context.Context, shard int, table *store.Table, keys ...string) error {
	for len(keys) > 0 {
		page := keys[:min(len(keys), rowsPerDelete)]
		values, err := b.GetRows(ctx, shard, table, page...)
		var swaps []store.Swap
		for i, value := range values {
			if value != nil {
				swaps = append(swaps, store.Swap{Table: table, Key: page[i], Old: value})
			}
		}
		if len(swaps) > 0 {
			err = b.CommitSwaps(ctx, shard, swaps...)
		}
		if err == nil {
			keys = keys[len(page):]
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	return nil
}

// WaitForDurability is system.WaitForDurability for one shard.
func (b *Compiled) WaitForDurability(ctx context.Context, shard int) error {
	return system.WaitForDurability(ctx, b.Shards.Store, b.Shards.Names[shard], b.Version)
}

// WaitForAllDurable is WaitForDurability for every shard, as the last step of an operation that has written.
func (b *Compiled) WaitForAllDurable(ctx context.Context) error {
	for shard := range b.ShardCount() {
		if err := b.WaitForDurability(ctx, shard); err != nil {
			return apierror.AfterPartialWrite(err)
		}
	}
	return nil
}
