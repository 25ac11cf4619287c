package board

import (
	"context"
	"encoding/base64"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// ListRankings returns a page of the board's rankings that have entries.
func (h *Handle) ListRankings(ctx context.Context, query laureltype.RankingsQuery) (list laureltype.RankingList, err error) {
	if query.Limit, err = validate.Limit(query.Limit, laureltype.MaxLimit); err != nil {
		return list, err
	}
	err = h.Run(ctx, func(b *Compiled) (err error) {
		list, err = b.listRankings(ctx, query)
		return err
	})
	return list, err
}

func (b *Compiled) listRankings(ctx context.Context, query laureltype.RankingsQuery) (laureltype.RankingList, error) {
	list := laureltype.RankingList{Rankings: []laureltype.Ranking{}}
	start, err := decodeKeyCursor(query.Cursor)
	if err != nil {
		return list, err
	}
	prefix := ""
	if query.Period != "" {
		p, err := b.ParsePeriod(query.Period)
		if err != nil {
			return list, err
		}
		prefix = schema.RankingKey(p.ID, "")
	}
	for keys, err := range b.StateKeyPages(ctx, prefix, max(string(start), schema.FirstPeriodKey)) {
		if err != nil {
			return list, err
		}
		rankings, err := b.DescribeNonEmptyRankings(ctx, keys)
		if err != nil {
			return list, err
		}
		if remaining := query.Limit - len(list.Rankings); len(rankings) > remaining {
			next := rankings[remaining]
			list.Next = base64.RawURLEncoding.EncodeToString([]byte(schema.RankingKey(next.Period.ID, next.Scope)))
			list.Rankings = append(list.Rankings, rankings[:remaining]...)
			break
		}
		list.Rankings = append(list.Rankings, rankings...)
	}
	return list, nil
}

// DescribeNonEmptyRankings describes those of keys that are users' rankings and have entries.
func (b *Compiled) DescribeNonEmptyRankings(ctx context.Context, keys []string) (described []laureltype.Ranking, err error) {
	rankings := slices.DeleteFunc(b.ParseRankingKeys(keys), (*Ranking).IsAssignments)
	var queries []store.Query
	for _, ranking := range rankings {
		queries = append(queries,
			store.Query{Table: &ranking.Table, Seek: store.SeekStart},
			store.Query{Table: schema.StatesTable, Seek: store.Get, Key: ranking.Key()})
	}
	calls, err := b.QueryAllShards(ctx, queries...)
	defer calls.Release()
	if err != nil {
		return nil, err
	}
	for i, ranking := range rankings {
		description, evicted := laureltype.Ranking{Period: b.DescribePeriod(ranking), Scope: ranking.Scope}, false
		for _, call := range calls {
			state := schema.DecodeRankingState(call.Windows[2*i+1].Value)
			description.Total += call.Windows[2*i].Total
			description.Period.Closed = description.Period.Closed || state.ForceClosed
			evicted = evicted || state.IsEvicted()
		}
		if evicted {
			if description.Total, err = b.CountEntries(ctx, ranking); err != nil {
				return nil, err
			}
		}
		if description.Total > 0 {
			described = append(described, description)
		}
	}
	return described, nil
}

// HasEntries reports whether the board has any entry, or any ban or review, which hold entries of their own.
func (b *Compiled) HasEntries(ctx context.Context) (bool, error) {
	if found, err := b.hasBansOrReviews(ctx); found || err != nil {
		return found, err
	}
	list, err := b.listRankings(ctx, laureltype.RankingsQuery{Limit: 1})
	if errors.Is(err, system.ErrNoArchive) {
		return true, nil
	}
	return len(list.Rankings) > 0, err
}

func (b *Compiled) hasBansOrReviews(ctx context.Context) (bool, error) {
	for _, table := range []*store.Table{schema.BansTable, schema.ReviewsTable} {
		if rowCount, err := rank.CountRows(ctx, b.Shards.Read, table); rowCount > 0 || err != nil {
			return rowCount > 0, err
		}
	}
	return false, nil
}

// StateKeyPages yields, in order and a page at a time, the keys of schema.StatesTable that have prefix and
// are not before start.
func (b *Compiled) StateKeyPages(ctx context.Context, prefix, start string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for start := max(prefix, start); ; {
			keys, err := b.ReadStateKeys(ctx, start, StatesPerPage)
			keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, prefix) })
			if !yield(keys, err) || len(keys) < StatesPerPage {
				return
			}
			start = keys[len(keys)-1] + "\x00"
		}
	}
}

// ReadStateKeys returns up to limit keys of schema.StatesTable, merged over all shards, from start on.
func (b *Compiled) ReadStateKeys(ctx context.Context, start string, limit int) ([]string, error) {
	calls, err := b.QueryAllShards(ctx, store.Query{Table: schema.StatesTable, Seek: store.SeekSortKey, Key: start, Count: limit})
	defer calls.Release()
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, call := range calls {
		for _, row := range call.Windows[0].Rows {
			keys = append(keys, string(row.Key))
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	return keys[:min(len(keys), limit)], nil
}

// ListRankingsInStore returns the rankings of a shard whose stage is at most lastStage.
//
// Paging through schema.ScheduleTable in order would miss a ranking that moves to an earlier position
// meanwhile. This therefore reads one snapshot or, if there are too many rankings for that, scans by key.
func (b *Compiled) ListRankingsInStore(ctx context.Context, shard int, lastStage schema.Stage) ([]*Ranking, error) {
	call := rank.NewCall()
	defer call.Release()
	call.AddQuery(store.Query{
		Table: schema.ScheduleTable, Seek: store.SeekSortKey, Order: (lastStage + 1).SortKey(), From: -rank.ScanPageSize, Count: rank.ScanPageSize,
	})
	if err := b.Shards.ReadShard(ctx, shard, call); err != nil {
		return nil, err
	}
	var keys []string
	addKeys := func(rows []store.Row) {
		for _, row := range rows {
			if stage, _ := schema.DecodeScheduleRow(row.Value); stage <= lastStage {
				keys = append(keys, string(row.Key))
			}
		}
	}
	addKeys(call.Windows[0].Rows)
	if call.Windows[0].Position > rank.ScanPageSize {
		for rows, err := range b.ScanTable(ctx, shard, schema.ScheduleTable) {
			if err != nil {
				return nil, err
			}
			addKeys(rows)
		}
	}
	slices.Sort(keys)
	return b.ParseRankingKeys(slices.Compact(keys)), nil
}

// MemberRanking is a ranking with its state in one member's shard.
type MemberRanking struct {
	*Ranking
	State schema.RankingState
}

// FindMemberRankings returns the rankings in the store in which member has an entry, or may get one from a
// reload in progress. It considers those that include accepts, or all if it is nil, and costs one lookup in
// each, because there is no index by member.
func (b *Compiled) FindMemberRankings(ctx context.Context, member string, include func(*Ranking) bool) (found []MemberRanking, err error) {
	shard := b.ShardOf(member)
	rankings, err := b.ListRankingsInStore(ctx, shard, schema.StageArchived)
	if err != nil {
		return nil, err
	}
	if include != nil {
		rankings = slices.DeleteFunc(rankings, func(ranking *Ranking) bool { return !include(ranking) })
	}
	call := rank.NewCall()
	defer call.Release()
	for page := range slices.Chunk(rankings, 2*StatesPerPage) {
		call.Queries = call.Queries[:0]
		for _, ranking := range page {
			call.AddQuery(store.Query{Table: &ranking.Table, Seek: store.Get, Key: member})
			call.AddQuery(store.Query{Table: schema.StatesTable, Seek: store.Get, Key: ranking.Key()})
		}
		if err := b.Shards.ReadShard(ctx, shard, call); err != nil {
			return nil, err
		}
		for i, ranking := range page {
			if state := schema.DecodeRankingState(call.Windows[2*i+1].Value); call.Windows[2*i].Found || state.Phase == schema.PhaseReloading {
				found = append(found, MemberRanking{ranking, state})
			}
		}
	}
	return found, nil
}
