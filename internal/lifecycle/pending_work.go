package lifecycle

import (
	"bytes"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// maxScheduleRowsToRead is the number of rows of schema.ScheduleTable that cost less to read than a seek to each stage.
const maxScheduleRowsToRead = 16

// The stages that CloseDue and ArchiveDue process, in order.
var (
	closeStages   = []schema.Stage{schema.StageMarker, schema.StageOpen}
	archiveStages = []schema.Stage{schema.StageFenced, schema.StageArchived, schema.StageEvicted}
)

// PendingWork is what one poll of a board's shards found to be due.
type PendingWork struct {
	// HasEvents means that an outbox is not empty.
	HasEvents bool
	// HasUnfinishedBans means that a ban, or its lifting, was interrupted or is in progress.
	HasUnfinishedBans bool

	Board *board.Compiled
	// storeNow is the store's time, and earlierNow the earlier of that and this process's.
	storeNow, earlierNow int64
	// dueStages has the stages that are due in any shard.
	dueStages []schema.Stage
	// closedUntilRows has the row of the schema.ClosedUntilKey of each period kind.
	closedUntilRows     [][]byte
	scheduledVersionRow []byte
	hasExpiredMembers   bool
}

// PollPendingWork finds the work that is due on b. For an idle board it costs one read per shard.
func (s *Service) PollPendingWork(ctx context.Context, b *board.Compiled) (*PendingWork, error) {
	const activityQuery, bansQuery, outboxQuery, scheduleQuery, versionQuery, firstKindQuery = 0, 1, 2, 3, 4, 5
	queries := []store.Query{
		activityQuery: {Table: schema.ActivityTable, Seek: store.SeekStart, Count: 1},
		bansQuery:     {Table: schema.BansTable, Seek: store.SeekStart, Count: 1},
		outboxQuery:   {Table: schema.OutboxTable, Seek: store.SeekStart},
		scheduleQuery: {Table: schema.ScheduleTable, Seek: store.SeekStart, Count: maxScheduleRowsToRead},
		versionQuery:  {Table: schema.MetaTable, Seek: store.Get, Key: schema.ScheduledVersionKey},
	}
	for _, kind := range b.Kinds {
		queries = append(queries, store.Query{Table: schema.MetaTable, Seek: store.Get, Key: schema.ClosedUntilKey(kind)})
	}
	calls, err := b.QueryAllShards(ctx, queries...)
	defer calls.Release()
	if err != nil {
		return nil, err
	}
	work := &PendingWork{Board: b, storeNow: calls[0].Now.UnixMicro(), scheduledVersionRow: bytes.Clone(calls[0].Windows[versionQuery].Value)}
	work.earlierNow = min(work.storeNow, b.Now())
	for _, window := range calls[0].Windows[firstKindQuery:] {
		work.closedUntilRows = append(work.closedUntilRows, bytes.Clone(window.Value))
	}
	for shard, call := range calls {
		for _, row := range call.Windows[activityQuery].Rows {
			work.hasExpiredMembers = work.hasExpiredMembers || hasExpired(b, row.Value, work.storeNow)
		}
		for _, row := range call.Windows[bansQuery].Rows {
			work.HasUnfinishedBans = work.HasUnfinishedBans || schema.DecodeBan(row.Value).Phase != schema.BanComplete
		}
		work.HasEvents = work.HasEvents || call.Windows[outboxQuery].Total > 0
		if err := s.addDueStages(ctx, work, shard, &call.Windows[scheduleQuery]); err != nil {
			return nil, err
		}
	}
	return work, nil
}

// addDueStages adds the due stages of a shard, given firstRows, the start of its schema.ScheduleTable.
func (s *Service) addDueStages(ctx context.Context, work *PendingWork, shard int, firstRows *store.Window) error {
	rows := firstRows.Rows
	if len(rows) < firstRows.Total {
		call := rank.NewCall()
		defer call.Release()
		for stage := range schema.StageMarker + 1 {
			call.AddQuery(store.Query{Table: schema.ScheduleTable, Seek: store.SeekSortKey, Order: stage.SortKey(), Count: 1})
		}
		if err := work.Board.Shards.ReadShard(ctx, shard, call); err != nil {
			return err
		}
		rows = nil
		for _, window := range call.Windows {
			rows = append(rows, window.Rows...)
		}
	}
	for _, row := range rows {
		if stage, dueAt := schema.DecodeScheduleRow(row.Value); s.isDue(stage, dueAt, work.storeNow) && !slices.Contains(work.dueStages, stage) {
			work.dueStages = append(work.dueStages, stage)
		}
	}
	return nil
}

// isDue reports whether this process can advance a state in stage, which is scheduled for dueAt.
func (s *Service) isDue(stage schema.Stage, dueAt, now int64) bool {
	switch hasArchive := s.deps.Archive.IsConfigured(); {
	case !hasArchive && (stage == schema.StageArchived || stage == schema.StageEvicted):
		return false
	case hasArchive && stage == schema.StageFenced:
		return true // it can be archived at once, and dueAt is that of its deletion
	}
	return dueAt <= now
}

func (w *PendingWork) hasDueStage(stages []schema.Stage) bool {
	return slices.ContainsFunc(w.dueStages, func(stage schema.Stage) bool { return slices.Contains(stages, stage) })
}

// needsRescheduling reports whether the due times were computed under an earlier spec.
func (w *PendingWork) needsRescheduling() bool {
	return w.Board.Version > 1 && !bytes.Equal(w.scheduledVersionRow, schema.EncodeScheduledVersion(w.Board.Version))
}

// HasCloseWork reports whether CloseDue has anything to do.
func (w *PendingWork) HasCloseWork() bool {
	nextPeriod, _ := w.findNextDuePeriod()
	return nextPeriod != nil || w.hasExpiredMembers || w.needsRescheduling() || w.hasDueStage(closeStages)
}

// HasArchiveWork reports whether ArchiveDue has anything to do.
func (w *PendingWork) HasArchiveWork() bool { return w.hasDueStage(archiveStages) }
