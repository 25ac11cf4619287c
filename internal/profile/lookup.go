package profile

import (
	"context"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// rowLookup describes a read of one row for each of count members.
type rowLookup struct {
	table     *store.Table
	count     int
	replica   bool
	getMember func(i int) string
	toKey     func(member string) string
	// onFound receives each row that exists. value is valid only during the call.
	onFound func(i int, value []byte)
}

// shardRead is the part of a rowLookup that one shard answers.
type shardRead struct {
	memberIndexes []int
	call          *rank.Call
	finish        func() error
}

// lookUpRows runs lookup. It sends a read to every shard involved before it waits for any.
func (s *Service) lookUpRows(ctx context.Context, lookup *rowLookup) error {
	var reads [schema.ProfileShardCount]shardRead
	for i := range lookup.count {
		member := lookup.getMember(i)
		read := &reads[getShardIndex(member)]
		if read.call == nil {
			read.call = rank.NewCall()
			read.call.Replica = lookup.replica
		}
		read.memberIndexes = append(read.memberIndexes, i)
		read.call.AddQuery(store.Query{Table: lookup.table, Seek: store.Get, Key: lookup.toKey(member)})
	}
	for i := range reads {
		if read := &reads[i]; read.call != nil {
			read.finish = s.deps.Shards[i].BeginRead(ctx, read.call)
		}
	}
	var firstErr error
	for shard, read := range reads {
		if read.call == nil {
			continue
		}
		if err := read.finish(); firstErr == nil {
			firstErr = s.deps.Shards[shard].HandleReadResult(ctx, read.call, err)
		}
		if firstErr == nil {
			for i, memberIndex := range read.memberIndexes {
				if window := &read.call.Windows[i]; window.Found {
					lookup.onFound(memberIndex, window.Value)
				}
			}
		}
		read.call.Release()
	}
	return firstErr
}
