package moderation

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/lifecycle"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// maxConcurrentBoards is high because each board takes a dozen round trips, mostly to find nothing.
const maxConcurrentBoards = 16

// forEachBoard calls visit concurrently for every board, and continues after a failure.
func (e *erasureAttempt) forEachBoard(ctx context.Context, visit func(*board.Handle) error) (errs error) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(maxConcurrentBoards)
	listErr := e.deps.Catalog.ForEachBoard(ctx, func(_ string, handle *board.Handle, err error) {
		group.Go(func() error {
			if handle != nil {
				err = visit(handle)
			}
			mu.Lock()
			defer mu.Unlock()
			if !errors.Is(err, laureltype.ErrBoardNotFound) {
				errs = errors.Join(errs, err)
			}
			return nil
		})
	})
	_ = group.Wait() // every error is in errs
	return errors.Join(errs, listErr)
}

// listMemberShards returns the indexes of the shards that may have rows of the member: shard 0, which has
// league assignments and events, and the member's own.
func (e *erasureAttempt) listMemberShards(shardCount int) []int {
	return slices.Compact([]int{0, rank.ShardIndex(e.member, shardCount)})
}

// eraseFromBoards erases the member from every board, and returns the shards whose backup may have the member.
func (e *erasureAttempt) eraseFromBoards(ctx context.Context) (shards []backup.Shard, err error) {
	var mu sync.Mutex
	err = e.forEachBoard(ctx, func(handle *board.Handle) error {
		err := handle.Run(ctx, func(b *board.Compiled) error { return e.eraseFromBoard(ctx, b) })
		boardShards := recovery.DescribeBoardShards(handle)
		mu.Lock()
		defer mu.Unlock()
		for _, shard := range e.listMemberShards(len(boardShards)) {
			shards = append(shards, boardShards[shard])
		}
		return err
	})
	return shards, err
}

// eraseFromBoard erases the member from one board.
//
// An erasure that has to wait, for SQL or for a copy, records its progress on each board, so that a later
// attempt does not delete what the member has submitted since. The record is in the shards that had the
// member's rows, so a restore that brings those back also removes the record.
func (e *erasureAttempt) eraseFromBoard(ctx context.Context, b *board.Compiled) error {
	progressKey, progress := schema.ErasureProgressKey(e.member), schema.EncodeErasureProgress(e.job.RequestID, e.archiveErased)
	storedProgress, storeErased := map[int][]byte{}, true
	for _, shard := range e.listMemberShards(b.ShardCount()) {
		row, err := b.GetRow(ctx, shard, schema.MetaTable, progressKey)
		if err != nil {
			return err
		}
		storedProgress[shard], storeErased = row, storeErased && schema.IsErasureProgressOf(row, e.job.RequestID)
	}
	if storeErased && !e.archiveErased {
		return nil
	}
	err := b.CheckUnlocked()
	switch {
	case err != nil:
	case storeErased:
		// Only a ranking that has been reloaded from the archive can still have an old entry.
		wasReopened := func(state schema.RankingState) bool { return state.Reopened }
		err = e.deleteEntries(ctx, b, wasReopened, wasReopened)
	default:
		err = e.deleteAllRows(ctx, b)
	}
	if err == nil && e.archiveErased && !bytes.Equal(storedProgress[0], progress) {
		err = lifecycle.EmitRevisedEvents(ctx, b, e.job.RevisedRankings)
	}
	if !e.recordsProgress {
		progress = nil
	}
	for shard, stored := range storedProgress {
		if err == nil && !bytes.Equal(stored, progress) {
			err = b.CommitSwaps(ctx, shard, store.Swap{Table: schema.MetaTable, Key: progressKey, Old: stored, New: progress})
		}
	}
	return err
}

func (e *erasureAttempt) deleteProgressRows(ctx context.Context) error {
	if !e.recordsProgress {
		return nil
	}
	return e.forEachBoard(ctx, func(handle *board.Handle) error {
		return handle.Run(ctx, func(b *board.Compiled) (errs error) {
			for _, shard := range e.listMemberShards(b.ShardCount()) {
				errs = errors.Join(errs, b.DeleteRows(ctx, shard, schema.MetaTable, schema.ErasureProgressKey(e.member)))
			}
			return errs
		})
	})
}

// deleteAllRows deletes all that the store has of the member on a board.
func (e *erasureAttempt) deleteAllRows(ctx context.Context, b *board.Compiled) error {
	// Reviews come first, so that no approval adds an entry after the entries were deleted.
	memberShard := b.ShardOf(e.member)
	for _, table := range []*store.Table{schema.ReviewsTable, schema.OutboxTable} {
		deleteRow := func(key string) error { return b.DeleteRows(ctx, memberShard, table, key) }
		if err := e.deleteMemberRows(ctx, b.ShardReader(memberShard), table, deleteRow); err != nil {
			return err
		}
	}
	isReachable := func(state schema.RankingState) bool { return e.archiveErased || !state.IsEvicted() }
	if err := e.deleteEntries(ctx, b, isReachable, anyState); err != nil {
		return err
	}
	var errs error
	for _, table := range []*store.Table{schema.BansTable, schema.GuardCountersTable, schema.ActivityTable} {
		errs = errors.Join(errs, b.DeleteRows(ctx, memberShard, table, e.member))
	}
	errs = errors.Join(errs, b.DeleteRows(ctx, 0, schema.LastAssignmentsTable, e.member))
	for _, shard := range e.listMemberShards(b.ShardCount()) {
		errs = errors.Join(errs, b.WaitForDurability(ctx, shard))
	}
	return errs
}

// deleteEntries deletes the member's visible entries in the rankings that visibleFilter selects, and their
// hidden entries in those that hiddenFilter selects.
func (e *erasureAttempt) deleteEntries(ctx context.Context, b *board.Compiled, visibleFilter, hiddenFilter stateFilter) error {
	// Hidden entries are deleted before and after, because a concurrent ban or unban may be moving entries either way.
	if err := deleteHiddenEntries(ctx, b, e.member, hiddenFilter); err != nil {
		return err
	}
	rankings, err := findMemberRankings(ctx, b, e.member, visibleFilter)
	if err != nil {
		return err
	}
	if err := e.moveEntries(ctx, b, e.member, rankings, deleteVisibleEntry); err != nil {
		return err
	}
	return deleteHiddenEntries(ctx, b, e.member, hiddenFilter)
}
