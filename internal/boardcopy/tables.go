package boardcopy

import (
	"context"
	"strings"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// shardRow is a row of the destination, with the index of its shard there.
type shardRow struct {
	shard int
	key   string
	value []byte
}

// putRows writes rows to a table of the destination.
func (j *copyJob) putRows(ctx context.Context, table *store.Table, rows []shardRow) error {
	mutationsByShard := make([][]*commit.Mutation, j.destination.ShardCount())
	for _, row := range rows {
		mutation := j.destination.BindMutation(commit.NewRowUpdate(table, row.key, commit.SetTo(row.value)))
		mutationsByShard[row.shard] = append(mutationsByShard[row.shard], mutation)
	}
	for shard, mutations := range mutationsByShard {
		if err := j.destination.ShardQueue(shard).Run(ctx, j.destinationDB.Limiter, mutations...); err != nil {
			return err
		}
	}
	return nil
}

// copyTables copies all the tables of the board except those of entries and states.
func (j *copyJob) copyTables(ctx context.Context) error {
	for shard := range j.source.ShardCount() {
		for _, table := range schema.BoardTables {
			if err := j.copyTable(ctx, shard, table); err != nil {
				return err
			}
		}
	}
	// Without a head, the first new id would start an index whose other table is never dropped.
	var heads []shardRow
	for shard := range j.destination.ShardCount() {
		for _, index := range []*schema.DedupIndex{schema.SubmitIDs, schema.RetryTokens} {
			heads = append(heads, shardRow{shard, index.MetaKey, schema.NewDedupHead(0, j.destinationDB.Clock.Now())})
		}
	}
	return j.putRows(ctx, schema.MetaTable, heads)
}

func (j *copyJob) copyTable(ctx context.Context, sourceShard int, table *store.Table) error {
	for rows, err := range j.source.ScanTable(ctx, sourceShard, table) {
		if err != nil {
			return err
		}
		var converted []shardRow
		for _, row := range rows {
			if converted, err = j.appendConvertedRow(converted, sourceShard, table, row); err != nil {
				return err
			}
		}
		if err := j.putRows(ctx, table, converted); err != nil {
			return err
		}
	}
	return nil
}

// appendConvertedRow appends to dst the destination's form of a row of the source, unless the row is not copied.
func (j *copyJob) appendConvertedRow(dst []shardRow, sourceShard int, table *store.Table, row store.Row) ([]shardRow, error) {
	shardCount, key := j.destination.ShardCount(), string(row.Key)
	copyTo := func(shard int) ([]shardRow, error) { return append(dst, shardRow{shard, key, row.Value}), nil }
	switch table {
	case schema.StatesTable, schema.ScheduleTable, schema.OpenScopesTable:
		// The destination has its own.
	case schema.BansTable, schema.GuardCountersTable, schema.ActivityTable:
		return copyTo(j.destination.ShardOf(key))
	case schema.LastAssignmentsTable, schema.LeagueGroupsTable:
		return copyTo(0)
	case schema.ReviewsTable:
		review, err := j.convertReview(row.Value)
		return append(dst, shardRow{rank.ShardIndexOfHash(schema.MemberHashOfReviewID(key), shardCount), key, review}), err
	case schema.OutboxTable:
		if j.inPlace {
			event, _ := schema.DecodeEvent(row.Value) // any shard can hold an event that has no member
			return copyTo(j.destination.ShardOf(event.Data.Member))
		}
	case schema.MetaTable:
		if strings.HasPrefix(key, schema.ClosedUntilKeyPrefix) {
			return copyTo(0)
		}
	case schema.HiddenEntriesTable:
		member, rankingKey := schema.SplitHiddenEntryKey(row.Key)
		if ranking := j.source.ParseRankingKey(rankingKey); ranking != nil && j.isCopied(ranking) {
			_, hidden, err := j.convertRows(ranking, []store.StoredRow{{Row: store.Row{Key: []byte(member), Value: row.Value}, Hidden: true}})
			return append(dst, hidden...), err
		}
	case schema.ImportsTable:
		// With another number of shards, only shard 0's record of the finished imports is still valid.
		if sourceShard == 0 || shardCount == j.source.ShardCount() {
			return copyTo(sourceShard)
		}
	case schema.MemberReviewsTable:
		return copyTo(rank.ShardIndexOfHash(schema.MemberHashOfDedupKey(row.Key), shardCount))
	default: // a table of a schema.DedupIndex
		record := schema.DecodeDedupRecord(row.Value)
		record.PreviousSortKey = nil // it is in the source's layout
		row.Value = record.Append(nil)
		return copyTo(rank.ShardIndexOfHash(schema.MemberHashOfDedupKey(row.Key), shardCount))
	}
	return dst, nil
}
