package profile

import (
	"context"
	"errors"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// Erase deletes a member's profile and writes their tombstone. It does so once per requestID, so that a
// retry does not delete a profile that was set after the request.
func (s *Service) Erase(ctx context.Context, member, requestID string) error {
	shard, tombstoneKey := s.ShardOf(member), schema.TombstoneKey(member)
	if lastRequestID, err := shard.Get(ctx, schema.TombstonesTable, tombstoneKey); err != nil || string(lastRequestID) == requestID {
		return err
	}
	if err := shard.Delete(ctx, schema.ProfilesTable, member); err != nil {
		return err
	}
	return shard.Put(ctx, schema.TombstonesTable, tombstoneKey, []byte(requestID))
}

// FindErased reports, for each of members, whether they have a tombstone.
func (s *Service) FindErased(ctx context.Context, members ...string) ([]bool, error) {
	erased := make([]bool, len(members))
	return erased, s.lookUpRows(ctx, &rowLookup{
		table:     schema.TombstonesTable,
		count:     len(members),
		getMember: func(i int) string { return members[i] },
		toKey:     schema.TombstoneKey,
		onFound:   func(i int, _ []byte) { erased[i] = true },
	})
}

// CopyTombstones copies all tombstones to destination, so that no rebuild there restores an erased member.
func (s *Service) CopyTombstones(ctx context.Context, destination *Service) error {
	for i, shard := range s.deps.Shards {
		for rows, err := range shard.Scan(ctx, schema.TombstonesTable) {
			if mismatch, ok := errors.AsType[*store.VersionError](err); ok && mismatch.Actual == 0 {
				break // the shard was never written
			} else if err != nil {
				return err
			}
			mutations := make([]*commit.Mutation, len(rows))
			for j, row := range rows {
				mutations[j] = commit.NewRowUpdate(schema.TombstonesTable, string(row.Key), commit.SetTo(row.Value))
			}
			if err := destination.deps.Shards[i].Run(ctx, mutations...); err != nil {
				return err
			}
		}
	}
	return nil
}
