package boardcopy

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/internal/lifecycle"
	"github.com/laurel/laurel/internal/reconcile"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

func (j *copyJob) copyAllRankings(ctx context.Context) error {
	var inStore, evicted []*board.Ranking
	j.sourceStates = map[string]schema.RankingState{}
	// Markers come first, so that the rankings of closed periods and scopes are closed from the start.
	for keys, err := range j.source.StateKeyPages(ctx, "", "") {
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			continue
		}
		sourceTx, err := j.source.ReadStates(ctx, keys...)
		if err != nil {
			return err
		}
		if err := j.copyMarkers(ctx, sourceTx); err != nil {
			return err
		}
		for i, key := range keys {
			ranking := j.source.ParseRankingKey(key)
			if ranking == nil || !j.isCopied(ranking) {
				continue
			}
			j.sourceStates[key] = sourceTx.States[i].Merge()
			if sourceTx.States[i].AnyIn(schema.PhaseEvicted) {
				evicted = append(evicted, ranking)
			} else {
				inStore = append(inStore, ranking)
			}
		}
	}
	// A board's history may be far larger than the store, so it passes through one ranking at a time.
	for _, ranking := range evicted {
		if err := j.copyRankings(ctx, ranking); err != nil {
			return err
		}
		if err := j.destinationDB.Lifecycle.ArchiveAndEvict(ctx, j.archivedAs, ranking.Key()); err != nil {
			return err
		}
	}
	return j.copyRankings(ctx, inStore...)
}

// copyMarkers copies the markers among the keys of sourceTx that are closed.
func (j *copyJob) copyMarkers(ctx context.Context, sourceTx *board.StateTx) error {
	return j.destination.ApplyUntilStable(ctx, sourceTx.Keys, func(tx *board.StateTx) error {
		for i, states := range sourceTx.States {
			if schema.IsRankingKey(sourceTx.Keys[i]) || !states.AnyIn(schema.PhaseFenced) {
				continue
			}
			merged := states.Merge()
			tx.Update(i, nil, func(marker *schema.RankingState) {
				*marker = schema.RankingState{
					Phase: schema.PhaseFenced, ClosedAt: merged.ClosedAt,
					ForceClosed: merged.ForceClosed, ClosedManually: merged.ClosedManually, EventPending: states[0].EventPending,
				}
			})
		}
		return nil
	})
}

// copyRankings writes the entries of rankings, verifies them, and copies how they close.
func (j *copyJob) copyRankings(ctx context.Context, rankings ...*board.Ranking) error {
	for _, mode := range []reconcile.Mode{reconcile.WriteChanges, reconcile.CountChanges} {
		if err := j.reconcileEntries(ctx, rankings, mode); err != nil {
			return err
		}
	}
	var keys []string
	for _, ranking := range rankings {
		if state := j.sourceStates[ranking.Key()]; (state.ForceClosed || state.WrittenWhileOpen) && j.destination.ParseRankingKey(ranking.Key()) != nil {
			keys = append(keys, ranking.Key())
		}
	}
	for page := range slices.Chunk(keys, board.StatesPerPage) {
		if err := j.copyStateFlags(ctx, page); err != nil {
			return err
		}
	}
	return nil
}

// copyStateFlags closes the rankings that are force-closed in the source, and copies the flags that decide how they close.
func (j *copyJob) copyStateFlags(ctx context.Context, keys []string) error {
	forceClosedKeys := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !j.sourceStates[key].ForceClosed })
	if err := lifecycle.FenceRankings(ctx, j.destination, forceClosedKeys, true); err != nil {
		return err
	}
	return j.destination.ApplyUntilStable(ctx, keys, func(tx *board.StateTx) error {
		for i, key := range keys {
			source := j.sourceStates[key]
			tx.Update(i, j.destination.ParseRankingKey(key), func(state *schema.RankingState) {
				state.ClosedManually = source.ClosedManually
				state.WrittenWhileOpen = state.WrittenWhileOpen || source.WrittenWhileOpen && source.ClosedAt == 0
			})
		}
		return nil
	})
}

// reconcileEntries writes the entries of rankings or, with CountChanges, verifies that the destination has exactly those.
func (j *copyJob) reconcileEntries(ctx context.Context, rankings []*board.Ranking, mode reconcile.Mode) error {
	options := laureltype.RebuildOptions{Workers: reconcile.DefaultWorkerCount}
	if mode == reconcile.WriteChanges && j.options.Progress != nil {
		options.Progress = func(current laureltype.RebuildReport) {
			rowCount := j.report.Entries + current.Rows
			j.options.Progress(laureltype.RebuildReport{Board: j.report.Board, Rankings: j.report.Rankings + current.Rankings, Rows: rowCount, Added: rowCount})
		}
	}
	var report laureltype.RebuildReport
	reconciler := j.destinationDB.Reconcile.NewReconciler(j.destination, options, mode, &report)
	reconciler.IncludeErased = true
	entryCount := 0
	err := reconciler.Run(ctx, func(ctx context.Context, send func(reconcile.PageFunc) error) error {
		for _, ranking := range rankings {
			err := j.scanConverted(ctx, ranking, mode, func(page []reconcile.ExpectedEntry) error {
				if !ranking.IsAssignments() {
					entryCount += len(page)
				}
				return send(func() []reconcile.ExpectedEntry { return page })
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && (mode == reconcile.CountChanges && report.Differs() || report.Skipped+report.Failed > 0) {
		return laureltype.ErrUnavailable.Errorf("the copy differs from the board, and has been removed: %+v", report)
	}
	if mode == reconcile.CountChanges {
		j.report.Rankings += report.Rankings
		j.report.Entries += entryCount
	}
	return err
}

// scanConverted visits the converted entries of a source ranking, each once. With WriteChanges, it also copies
// the ranking's hidden entries and its members' profiles.
func (j *copyJob) scanConverted(ctx context.Context, ranking *board.Ranking, mode reconcile.Mode, visit func([]reconcile.ExpectedEntry) error) error {
	var scannedMembers hashset.Set
	return j.source.ScanEntries(ctx, ranking, func(rows []store.StoredRow) error {
		rows = slices.DeleteFunc(rows, func(row store.StoredRow) bool { return !hashset.Add(&scannedMembers, "", row.Key) })
		page, hidden, err := j.convertRows(ranking, rows)
		if err == nil && mode == reconcile.WriteChanges {
			err = errors.Join(j.putRows(ctx, schema.HiddenEntriesTable, hidden), j.copyProfiles(ctx, page))
		}
		if err != nil {
			return err
		}
		return visit(page)
	})
}

func (j *copyJob) copyProfiles(ctx context.Context, page []reconcile.ExpectedEntry) error {
	if j.isSameDB() {
		return nil
	}
	members := make([]string, len(page))
	for i, entry := range page {
		members[i] = entry.Member
	}
	return j.sourceDB.Profiles.CopyProfiles(ctx, j.destinationDB.Profiles, members)
}
