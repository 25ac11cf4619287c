package board

import (
	"context"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

const (
	// LateWriteWindow is how long a closed ranking stays open after a late write, so that a series of them is
	// archived once.
	LateWriteWindow = 6 * time.Second
	// maxScopeActivityGranularity bounds how far ahead a scope's activity is recorded, to save a write per submit.
	maxScopeActivityGranularity = 5 * time.Second
)

// WritePrecondition is a write's view, in its commit round, of the states of a ranking, its period and its
// scope. The commit compares all three, so no write lands in a ranking that was fenced meanwhile.
//
// A write calls Declare, then EnsureOpen before it changes an entry, and then RecordWrite.
type WritePrecondition struct {
	*Ranking
	rankingRow, periodRow, scopeRow commit.RowRef
}

// Declare declares the rows of the states.
func (p *WritePrecondition) Declare(tx *commit.Tx) {
	tx.DeclareClock()
	p.rankingRow = tx.DeclareSharedRow(schema.StatesTable, p.Key())
	p.periodRow = tx.DeclareSharedRow(schema.StatesTable, p.Period.ID)
	if p.HasUserScope() {
		p.scopeRow = tx.DeclareSharedRow(schema.StatesTable, p.ScopeKey())
	}
}

func readState(tx *commit.Tx, row commit.RowRef) schema.RankingState {
	return schema.DecodeRankingState(tx.Get(row))
}

func (p *WritePrecondition) isForceClosed(tx *commit.Tx) bool {
	return readState(tx, p.rankingRow).ForceClosed || readState(tx, p.periodRow).ForceClosed ||
		p.HasUserScope() && readState(tx, p.scopeRow).ForceClosed
}

// IsWritable reports whether the ranking can be written without reopening it.
func (p *WritePrecondition) IsWritable(tx *commit.Tx) bool {
	return readState(tx, p.rankingRow).IsWritable()
}

// IsClosed reports whether the store has closed the ranking, which a process with a slow clock may not know yet.
func (p *WritePrecondition) IsClosed(tx *commit.Tx) bool {
	if p.isForceClosed(tx) {
		return true
	}
	return p.ClosesAt != clock.Never && (!p.IsWritable(tx) || tx.Exists(p.periodRow)) && tx.Now().UnixMicro() >= p.ClosesAt
}

// CreatesScope reports whether the write is the first to the ranking's scope in this shard.
func (p *WritePrecondition) CreatesScope(tx *commit.Tx) bool {
	return p.HasUserScope() && !tx.Exists(p.scopeRow)
}

// ReopenProgress tracks a write that waits for its closed rankings, which are reopened one after another.
type ReopenProgress struct {
	task      *background.Task
	startedAt time.Time
}

// EnsureOpen reports whether the ranking can be written in this round. If it returns false and no error, the
// ranking is being reopened in the background, and the write has been deferred.
func (p *WritePrecondition) EnsureOpen(tx *commit.Tx, b *Compiled, progress *ReopenProgress) (bool, error) {
	// This shard may open before the others. Writing now would leave the task running after the write, where
	// it could undo the next fence.
	if progress.task != nil && !progress.task.IsDone() {
		tx.Defer()
		return false, nil
	}
	if p.IsWritable(tx) {
		return true, nil
	}
	if progress.task == nil {
		progress.startedAt = tx.Now()
	} else if err := progress.task.Err(); err != nil && !apierror.IsVersionMismatch(err) {
		// The failure is final for this write. Otherwise two writes of a member could take turns retrying forever.
		return false, apierror.Convert(apierror.BeforeWrite(err))
	}
	// The time grows with the wait. Otherwise each large ranking would close again while the next is reloaded.
	ranking, holdOpen := p.Ranking, LateWriteWindow+2*max(tx.Now().Sub(progress.startedAt), 0)
	progress.task, _ = b.catalog.deps.Tasks.Start("reopen "+b.ID+ranking.Key(), func(ctx context.Context) error {
		return b.catalog.Hooks.Reopen(ctx, b, ranking, holdOpen)
	}, nil)
	tx.Defer()
	return false, nil
}

// RecordWrite updates the states for a write, which changed an entry if changed is set. It creates the state
// of a new ranking or scope, and keeps a late ranking or an active scope open. It rarely changes a state, so
// concurrent commits rarely conflict on one.
func (p *WritePrecondition) RecordWrite(tx *commit.Tx, b *Compiled, changed bool) {
	now, forceClosed, periodClosed := tx.Now().UnixMicro(), p.isForceClosed(tx), tx.Exists(p.periodRow)
	old := readState(tx, p.rankingRow)
	isLate := forceClosed || now >= p.ClosesAt && (periodClosed || b.Now() >= p.ClosesAt)
	// A spec change can open a ranking that had closed, and a write to it is then not late.
	hadClosed := old.ClosedAt != 0 || periodClosed
	revised := old.Revised || (isLate || hadClosed) && changed && !b.Definition.Partial
	isNew := old.Phase == schema.PhaseAbsent
	if isNew || isLate && old.PhaseTime < clock.Add(now, LateWriteWindow/2) || revised != old.Revised {
		next := old
		next.Phase, next.ForceClosed, next.Revised = schema.PhaseOpen, forceClosed, revised
		next.WrittenWhileOpen = old.WrittenWhileOpen || isNew && !isLate
		if isLate {
			next.PhaseTime = clock.Add(now, LateWriteWindow)
		}
		next.DueAt = b.computeDueTime(p.Ranking, next)
		swapState(tx, p.Key(), old, next)
	}
	if p.HasUserScope() {
		p.recordScopeActivity(tx, b, now)
	}
}

func (p *WritePrecondition) recordScopeActivity(tx *commit.Tx, b *Compiled, now int64) {
	old := readState(tx, p.scopeRow)
	if old.Phase == schema.PhaseAbsent || old.Phase == schema.PhaseOpen && b.ScopeIdleTimeout != laureltype.Forever && old.PhaseTime < now {
		next := schema.RankingState{Phase: schema.PhaseOpen, PhaseTime: clock.Add(now, min(b.ScopeIdleTimeout/10, maxScopeActivityGranularity))}
		next.DueAt = b.ComputeMarkerDueTime(p.ScopeKey(), next)
		swapState(tx, p.ScopeKey(), old, next)
	}
}

func swapState(tx *commit.Tx, key string, old, next schema.RankingState) {
	for _, swap := range schema.NewStateSwaps(key, old, next) {
		tx.SwapShared(swap)
	}
}
