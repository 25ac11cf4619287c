package rollup

import (
	"bytes"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// rankingJob computes one ranking from its sources, which are in chronological order.
type rankingJob struct {
	board   *board.Compiled
	target  *board.Ranking
	sources []*board.Ranking
	// isOpen is parallel to sources.
	isOpen []bool
}

func (j *rankingJob) run(ctx context.Context) error {
	for _, source := range j.sources {
		states, err := j.board.ReadShardStates(ctx, source.Key())
		if err != nil {
			return err
		}
		j.isOpen = append(j.isOpen, states.AllIn(schema.PhaseAbsent, schema.PhaseOpen))
	}
	var mergedMembers hashset.Set
	for _, source := range j.sources {
		err := j.board.ScanEntries(ctx, source, func(rows []store.StoredRow) error {
			var members []string
			for _, row := range rows {
				if hashset.Add(&mergedMembers, "", row.Key) {
					members = append(members, string(row.Key))
				}
			}
			return j.mergeMembers(ctx, members)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mergeMembers writes the target's entries of members, and repeats that if a closed source has changed meanwhile.
func (j *rankingJob) mergeMembers(ctx context.Context, members []string) error {
	closedEntries, err := j.readClosedEntries(ctx, members)
	for err == nil && len(members) > 0 {
		mutations := make([]*commit.Mutation, len(members))
		for i, member := range members {
			mutations[i] = j.newMergeMutation(member, closedEntries[member])
		}
		if err := j.board.RunMutations(ctx, mutations...); err != nil {
			return err
		}
		usedEntries := closedEntries
		closedEntries, err = j.readClosedEntries(ctx, members)
		members = slices.DeleteFunc(members, func(member string) bool {
			return slices.EqualFunc(usedEntries[member], closedEntries[member], bytes.Equal)
		})
	}
	return err
}

// readClosedEntries returns each member's entries, parallel to the sources. Those of open sources are nil.
func (j *rankingJob) readClosedEntries(ctx context.Context, members []string) (map[string][][]byte, error) {
	entriesByMember := make(map[string][][]byte, len(members))
	for _, member := range members {
		entriesByMember[member] = make([][]byte, len(j.sources))
	}
	for sourceIndex, source := range j.sources {
		if j.isOpen[sourceIndex] || len(members) == 0 {
			continue
		}
		entries, err := j.board.GetEntries(ctx, source, members...)
		if err != nil {
			return nil, err
		}
		for i, member := range members {
			entriesByMember[member][sourceIndex] = entries[i]
		}
	}
	return entriesByMember, nil
}

func (j *rankingJob) newMergeMutation(member string, closedEntries [][]byte) *commit.Mutation {
	targetEdit := write.NewEntryEdit(j.board, member, j.target)
	return j.board.NewMutation(member, 1+len(j.sources), func(tx *commit.Tx) func() error {
		targetEdit.Declare(tx)
		banRow := tx.DeclareRow(schema.BansTable, member)
		preconditions, entryRows := make([]board.WritePrecondition, len(j.sources)), make([]commit.RowRef, len(j.sources))
		for i, source := range j.sources {
			if j.isOpen[i] {
				preconditions[i].Ranking, entryRows[i] = source, tx.DeclareRow(&source.Table, member)
				preconditions[i].Declare(tx)
			}
		}
		return func() error {
			if ready, err := targetEdit.EnsureAllOpen(tx); !ready || tx.Exists(banRow) {
				return err
			}
			entries := slices.Clone(closedEntries)
			for i, source := range j.sources {
				if !j.isOpen[i] {
					continue
				}
				if !preconditions[i].IsWritable(tx) {
					return laureltype.ErrBusy.Errorf("period %s closed while period %s was being computed from it", source.Period.ID, j.target.Period.ID)
				}
				entries[i] = tx.Get(entryRows[i])
			}
			merged, err := write.MergeEntries(j.board, entries)
			if err == nil {
				targetEdit.SetEntry(tx, 0, merged)
			}
			return err
		}
	})
}
