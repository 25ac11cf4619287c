package moderation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Erase removes member from every board, archive, backup and queue. If it is interrupted, it returns
// ErrOutcomeUnknown, and ResumeErasures finishes it.
func (s *Service) Erase(ctx context.Context, member string) error {
	if err := validate.Member("member", member); err != nil {
		return err
	}
	job := schema.ErasureJob{RequestID: schema.NewID()}
	if err := s.deps.SystemShards.Catalog.Put(ctx, schema.ErasuresTable, member, job.Encode()); err != nil {
		return err
	}
	s.deps.Recovery.SyncCatalog(ctx, nil)
	attempt := &erasureAttempt{Service: s, member: member}
	if err := s.deps.Leases.Run(ctx, getErasureLeaseName(member), attempt.run); err != nil {
		return laureltype.ErrOutcomeUnknown.Wrap(fmt.Errorf("the erasure has started, and will be finished in the background: %w", err))
	}
	return nil
}

func getErasureLeaseName(member string) string {
	return fmt.Sprintf("erase %x", schema.TombstoneKey(member))
}

// ResumeErasures finishes the erasures that were interrupted.
func (s *Service) ResumeErasures(ctx context.Context) error {
	var errs error
	hasJobs := false
	err := s.deps.SystemShards.Catalog.ForEachRow(ctx, schema.ErasuresTable, func(row store.Row) error {
		hasJobs = true
		attempt := &erasureAttempt{Service: s, member: string(row.Key), recordsProgress: true}
		if err := s.deps.Leases.TryRun(ctx, getErasureLeaseName(attempt.member), attempt.run); !errors.Is(err, system.ErrLeaseHeld) {
			errs = errors.Join(errs, err)
		}
		return nil
	})
	if err = errors.Join(err, errs); err != nil || hasJobs {
		return err
	}
	return s.resumeScrub(ctx)
}

// erasureAttempt is one attempt to complete an erasure.
type erasureAttempt struct {
	*Service
	member string
	job    schema.ErasureJob
	// jobRow is the stored form of job.
	jobRow []byte
	// archiveErased means that this attempt has erased the member from the archive.
	archiveErased bool
	// recordsProgress is set if another attempt may follow, or has preceded. See eraseFromBoard.
	recordsProgress bool
}

func (e *erasureAttempt) run(ctx context.Context) (err error) {
	catalogShard := e.deps.SystemShards.Catalog
	// Another process may have finished the job, and the member may have submitted since.
	if e.jobRow, err = catalogShard.Get(ctx, schema.ErasuresTable, e.member); len(e.jobRow) == 0 {
		return err
	}
	if e.job, err = schema.DecodeErasureJob(e.jobRow); err != nil {
		return err
	}
	if err := e.deps.Profiles.Erase(ctx, e.member, e.job.RequestID); err != nil {
		return err
	}
	// The archive comes first, so that no ranking is reloaded with the member. If SQL is down, the store is still erased.
	archiveErr := e.eraseFromArchive(ctx)
	e.archiveErased, e.recordsProgress = archiveErr == nil, e.recordsProgress || archiveErr != nil
	boardShards, boardsErr := e.eraseFromBoards(ctx)
	systemShards, systemErr := e.eraseFromSystemShards(ctx)
	if err := errors.Join(archiveErr, boardsErr, systemErr); err != nil {
		return err
	}
	if err := e.eraseFromArchiveAgain(ctx); err != nil {
		return err
	}
	if err := e.deps.Recovery.PurgeMember(ctx, e.member, append(boardShards, systemShards...)...); err != nil {
		return err
	}
	scrubRequest, err := e.requestScrub(ctx)
	if err != nil {
		return err
	}
	// The job of a later request stays, because the member may have submitted to a board that was already done.
	if _, err := catalogShard.CompareAndSwap(ctx, schema.ErasuresTable, e.member, e.jobRow, nil); err != nil {
		return err
	}
	return errors.Join(
		e.deps.Recovery.PurgeMember(ctx, e.member, recovery.DescribeSystemShard(catalogShard)), e.deleteProgressRows(ctx), e.scrubStore(ctx, scrubRequest))
}

// eraseFromArchive first saves in the job which rankings will be revised, so that a crash loses none of their events.
func (e *erasureAttempt) eraseFromArchive(ctx context.Context) error {
	archive, err := e.deps.Archive.GetIfUsed(ctx)
	if archive == nil {
		return err
	}
	rankings, err := archive.RankingsWith(ctx, e.member)
	if err != nil {
		return err
	}
	e.addRevisedRankings(rankings)
	// A list that is too long for a row is kept only in memory.
	if row := e.job.Encode(); len(rankings) > 0 && len(row) <= store.MaxValue {
		if saved, err := e.deps.SystemShards.Catalog.CompareAndSwap(ctx, schema.ErasuresTable, e.member, e.jobRow, row); err != nil {
			return err
		} else if saved {
			e.jobRow = row
		}
	}
	rankings, err = archive.Erase(ctx, e.member)
	e.addRevisedRankings(rankings)
	return err
}

func (e *erasureAttempt) addRevisedRankings(rankings []store.RankingID) {
	seen := map[store.RankingID]bool{}
	e.job.RevisedRankings = slices.DeleteFunc(append(e.job.RevisedRankings, rankings...), func(id store.RankingID) (isDuplicate bool) {
		isDuplicate, seen[id] = seen[id], true
		return isDuplicate
	})
}

// eraseFromArchiveAgain covers the rankings that were archived while the boards were being erased.
func (e *erasureAttempt) eraseFromArchiveAgain(ctx context.Context) error {
	archive, err := e.deps.Archive.GetIfUsed(ctx)
	if archive != nil {
		_, err = archive.Erase(ctx, e.member)
	}
	return err
}

// eraseFromSystemShards deletes the member's deliveries and audit entries, and returns the system shards
// whose backup may have the member.
func (e *erasureAttempt) eraseFromSystemShards(ctx context.Context) (shards []backup.Shard, errs error) {
	shards = append(shards, recovery.DescribeSystemShard(e.deps.Profiles.ShardOf(e.member)))
	for _, shard := range e.deps.SystemShards.Persistent {
		for _, table := range shard.BackupTables {
			if !slices.Contains(schema.TablesWithMemberField, table) {
				continue
			}
			err := e.deleteMemberRows(ctx, shard.Read, table, func(key string) error { return shard.Delete(ctx, table, key) })
			if err == nil {
				err = shard.WaitForDurability(ctx)
			}
			shards, errs = append(shards, recovery.DescribeSystemShard(shard)), errors.Join(errs, err)
		}
	}
	return shards, errs
}

// deleteMemberRows calls deleteRow for each row about the member in table, one of schema.TablesWithMemberField.
func (e *erasureAttempt) deleteMemberRows(ctx context.Context, read rank.ReadFunc, table *store.Table, deleteRow func(key string) error) error {
	return rank.Walk(ctx, read, table, nil, func(row store.Row) error {
		if !schema.HasMemberField(row.Value, e.member) {
			return nil
		}
		return deleteRow(string(row.Key))
	})
}
