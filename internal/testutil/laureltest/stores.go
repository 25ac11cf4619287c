package laureltest

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store"
)

// UnclosableStore ignores Close, so that the store outlives a DB that is opened on it.
type UnclosableStore struct{ store.Store }

// Close does nothing.
func (UnclosableStore) Close() error { return nil }

// CrashingStore fails every commit once RemainingCommits have been made, as if its process had been killed.
type CrashingStore struct {
	store.Store
	RemainingCommits atomic.Int32
}

// Commit implements store.Store.
func (s *CrashingStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	if s.RemainingCommits.Add(-1) < 0 {
		return store.ErrUnavailable
	}
	return s.Store.Commit(ctx, shard, batch, reply)
}

// Cost is the amount of work that a store has done.
type Cost struct {
	Reads, Commits int64
	// Rows counts the queries, and the rows that were read or written.
	Rows int64
	// CommitRoundRows is the part of Rows that is due to the queries of commit rounds, which are the reads
	// that request the store's clock.
	CommitRoundRows int64
}

// CountingStore counts the operations on a store.
type CountingStore struct {
	store.Store
	// MaxQueries is the largest number of queries in a single read. A test may reset it.
	MaxQueries atomic.Int64

	reads, commits, rows, commitRoundRows atomic.Int64
}

// OpenCountedBoard creates an Env, and opens the board "b" through a CountingStore.
func OpenCountedBoard(tb testing.TB, specJSON string) (*Env, *laurel.Board, *CountingStore) {
	env := NewEnv(tb)
	counter := &CountingStore{Store: env.Store}
	return env, EnsureBoard(tb, env.OpenDBWith(counter, laurel.Config{}), specJSON), counter
}

// Read implements store.Store.
func (s *CountingStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	err := s.Store.Read(ctx, shard, request, reply)
	s.reads.Add(1)
	if queryCount := int64(len(request.Queries)); queryCount > s.MaxQueries.Load() {
		s.MaxQueries.Store(queryCount)
	}
	for _, window := range reply.Windows {
		s.rows.Add(int64(1 + len(window.Rows)))
		if request.Clock {
			s.commitRoundRows.Add(1)
		}
	}
	return err
}

// Commit implements store.Store.
func (s *CountingStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	s.commits.Add(1)
	s.rows.Add(int64(len(batch.Shared) + len(batch.Queries)))
	for _, group := range batch.Groups {
		s.rows.Add(int64(len(group.Swaps)))
	}
	return s.Store.Commit(ctx, shard, batch, reply)
}

// MeasureCost calls operation, and returns the work that the store did during the call.
func (s *CountingStore) MeasureCost(operation func()) Cost {
	before := Cost{s.reads.Load(), s.commits.Load(), s.rows.Load(), s.commitRoundRows.Load()}
	operation()
	return Cost{
		Reads:           s.reads.Load() - before.Reads,
		Commits:         s.commits.Load() - before.Commits,
		Rows:            s.rows.Load() - before.Rows,
		CommitRoundRows: s.commitRoundRows.Load() - before.CommitRoundRows,
	}
}
