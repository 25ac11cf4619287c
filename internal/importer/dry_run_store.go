package importer

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// maxOverlayIDs bounds the only part of a dry run that grows with the number of rows, and not of members.
const maxOverlayIDs = 1_000_000

// dryRunStore is an overlay on a store. It reads through to the store, and keeps its own writes in memory. It
// supports only what a commit queue of submits needs. Closed rankings appear open, so that no write reopens them.
type dryRunStore struct {
	store.Store
	board *board.Compiled
	// boardIsNew means that the board's shards are not in the store. now then stands in for their clock.
	boardIsNew bool
	now        time.Time

	mu               sync.Mutex
	rows             map[overlayRowID][]byte
	idCount          int
	newScopesByShard map[string]int
}

type overlayRowID struct{ shard, table, key string }

func newDryRunStore(b *board.Compiled, boardIsNew bool, now time.Time) *dryRunStore {
	return &dryRunStore{Store: b.Shards.Store, board: b, boardIsNew: boardIsNew, now: now, rows: map[overlayRowID][]byte{}, newScopesByShard: map[string]int{}}
}

func (s *dryRunStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	request.Speculative = false // no commit will detect a wrong value
	if s.boardIsNew {
		reply.Reset()
		reply.Windows, reply.Now = append(reply.Windows, make([]store.Window, len(request.Queries))...), s.now
	} else if err := s.Store.Read(ctx, shard, request, reply); err != nil {
		return err
	} else if err := s.simulateReopening(ctx, request.Queries, reply.Windows); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, query := range request.Queries {
		if value, written := s.rows[overlayRowID{shard, query.Table.Name, query.Key}]; written {
			reply.Windows[i].Value = value
		} else if query.Table == schema.OpenScopesTable {
			reply.Windows[i].Total += s.newScopesByShard[shard]
		}
	}
	return nil
}

// simulateReopening changes windows, the results of queries, to what they would be if every ranking had been
// reopened. A write declares a ranking's state with its entry, so both are in the same request.
func (s *dryRunStore) simulateReopening(ctx context.Context, queries []store.Query, windows []store.Window) error {
	for i, query := range queries {
		if query.Table != schema.StatesTable {
			continue
		}
		state, ranking := schema.DecodeRankingState(windows[i].Value), s.board.ParseRankingKey(query.Key)
		if ranking == nil || state.IsWritable() {
			continue
		}
		if state.IsEvicted() {
			if err := s.readEvictedEntries(ctx, ranking, queries, windows); err != nil {
				return err
			}
		}
		state.Phase = schema.PhaseOpen
		windows[i].Value = state.Encode()
	}
	return nil
}

// readEvictedEntries answers those of queries that are for entries of ranking, which is not in the store.
func (s *dryRunStore) readEvictedEntries(ctx context.Context, ranking *board.Ranking, queries []store.Query, windows []store.Window) error {
	var queryIndexes []int
	var members []string
	for i, query := range queries {
		if query.Table.Name == ranking.Table.Name {
			queryIndexes, members = append(queryIndexes, i), append(members, query.Key)
		}
	}
	entries, err := s.board.GetEntries(ctx, ranking, members...)
	for i, entry := range entries {
		windows[queryIndexes[i]].Value = entry
	}
	return err
}

func (s *dryRunStore) Commit(_ context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply.Reset()
	s.applySwaps(shard, batch.Shared)
	for _, group := range batch.Groups {
		s.applySwaps(shard, group.Swaps)
		reply.Applied = append(reply.Applied, true)
	}
	return nil
}

func (s *dryRunStore) applySwaps(shard string, swaps []store.Swap) {
	for _, swap := range swaps {
		if !swap.IsWrite() {
			continue
		}
		if swap.Table == &schema.SubmitIDs.Tables[0] || swap.Table == &schema.SubmitIDs.Tables[1] {
			if s.idCount++; s.idCount > maxOverlayIDs {
				continue
			}
		}
		// The key may be a substring of a much longer string, which it would keep alive.
		id := overlayRowID{shard, swap.Table.Name, strings.Clone(swap.Key)}
		if swap.Table == schema.OpenScopesTable && len(swap.Old) == 0 && s.rows[id] == nil {
			s.newScopesByShard[shard]++
		}
		s.rows[id] = append([]byte(nil), swap.New...)
	}
}
