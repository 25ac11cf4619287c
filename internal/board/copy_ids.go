package board

import (
	"context"
	"slices"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// copyIdempotencyKeys copies the board's ids and retry tokens to the shards of next, which replace the board's.
// It only inserts missing rows, so several processes can run it at once, even after next has taken writes.
func (b *Compiled) copyIdempotencyKeys(ctx context.Context, next *schema.BoardDefinition) error {
	shardNames := next.ShardNames()
	for _, index := range []*schema.DedupIndex{schema.SubmitIDs, schema.RetryTokens} {
		for i := range index.Tables {
			for shard := range b.ShardCount() {
				if err := b.copyDedupTable(ctx, shard, index, &index.Tables[i], shardNames); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *Compiled) copyDedupTable(ctx context.Context, sourceShard int, index *schema.DedupIndex, table *store.Table, shardNames []string) error {
	for rows, err := range b.ScanTable(ctx, sourceShard, table) {
		if err != nil {
			return err
		}
		insertsByShard := map[string][]store.Group{}
		for _, row := range rows {
			record := schema.DecodeDedupRecord(row.Value)
			record.PreviousSortKey = nil // the same change may alter the layout
			shard := shardNames[rank.ShardIndexOfHash(schema.MemberHashOfDedupKey(row.Key), len(shardNames))]
			insertsByShard[shard] = append(insertsByShard[shard], newInsertGroup(table, string(row.Key), record.Append(nil)))
		}
		for shard, inserts := range insertsByShard {
			if err := b.insertDedupRecords(ctx, shard, index, inserts); err != nil {
				return err
			}
		}
	}
	return nil
}

// insertDedupRecords commits inserts to a shard, and gives index a head if it has none. The head's time is the
// store's, so that no rotation drops a record before it has expired.
func (b *Compiled) insertDedupRecords(ctx context.Context, shard string, index *schema.DedupIndex, inserts []store.Group) error {
	var reply store.Reply
	request := &store.Request{Version: b.Version, Clock: true, Queries: []store.Query{{Table: schema.MetaTable, Seek: store.Get, Key: index.MetaKey}}}
	if err := b.Shards.Store.Read(ctx, shard, request, &reply); err != nil {
		return err
	}
	if !reply.Windows[0].Found {
		inserts = append(inserts, newInsertGroup(schema.MetaTable, index.MetaKey, schema.NewDedupHead(0, reply.Now)))
	}
	for pending := range slices.Chunk(inserts, b.Shards.Store.Capabilities().BatchRows) {
		for len(pending) > 0 {
			if err := b.Shards.Store.Commit(ctx, shard, &store.Batch{Version: b.Version, Groups: pending}, &reply); err != nil {
				return err
			}
			var err error
			if pending, err = b.listMissingInserts(ctx, shard, pending, reply.Applied); err != nil {
				return err
			}
		}
	}
	return nil
}

// listMissingInserts returns those of inserts that were not applied, and whose row does not exist either.
func (b *Compiled) listMissingInserts(ctx context.Context, shard string, inserts []store.Group, applied []bool) (missing []store.Group, err error) {
	request, rejected := &store.Request{Version: b.Version}, []store.Group(nil)
	for i, insert := range inserts {
		if !applied[i] {
			rejected = append(rejected, insert)
			request.Queries = append(request.Queries, store.Query{Table: insert.Swaps[0].Table, Seek: store.Get, Key: insert.Swaps[0].Key})
		}
	}
	if len(rejected) == 0 {
		return nil, nil
	}
	var reply store.Reply
	if err := b.Shards.Store.Read(ctx, shard, request, &reply); err != nil {
		return nil, err
	}
	for i, insert := range rejected {
		if !reply.Windows[i].Found {
			missing = append(missing, insert)
		}
	}
	return missing, nil
}

func newInsertGroup(table *store.Table, key string, value []byte) store.Group {
	return store.Group{Swaps: []store.Swap{{Table: table, Key: key, New: value}}}
}
