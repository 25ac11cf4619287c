package system

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Shard is a system shard.
type Shard struct {
	Name string
	// BackupTables are the tables that a backup includes.
	BackupTables []*store.Table

	store   store.Store
	limiter *commit.Limiter
	queue   commit.Queue
	// restore is nil unless the shard has a backup.
	restore func(context.Context) error
	owner   *Shards
	// hasExisted is set once this process has read or written the shard.
	hasExisted atomic.Bool
}

// createOrRestore handles a version mismatch, which for a system shard means that it is missing.
func (s *Shard) createOrRestore(ctx context.Context, _ uint64, cause *store.VersionError) error {
	switch {
	case !IsShardLost(cause.Actual):
		return apierror.NewerFormat(s.Name)
	case s.restore != nil:
		return s.restore(ctx)
	case cause.Actual != 0:
		return laureltype.ErrUnavailable.Wrap(ErrRestoring)
	}
	if err := s.owner.checkNotLost(ctx, s); err != nil {
		return err
	}
	return s.Create(ctx)
}

// isNeverWritten reports whether err means that the shard is missing because nothing has written it.
func (s *Shard) isNeverWritten(err error) bool {
	mismatch, ok := errors.AsType[*store.VersionError](err)
	return ok && mismatch.Actual == 0 && s.restore == nil
}

// Create creates the shard, unless it exists.
func (s *Shard) Create(ctx context.Context) error {
	batch := &store.Batch{NewVersion: schema.SystemShardVersion, HighPriority: s.queue.Target.HighPriority}
	err := s.store.Commit(ctx, s.Name, batch, new(store.Reply))
	if _, exists := errors.AsType[*store.VersionError](err); exists {
		return nil
	}
	return apierror.BeforeWrite(err)
}

// Read answers the queries of call.
func (s *Shard) Read(ctx context.Context, call *rank.Call) error {
	call.Version = schema.SystemShardVersion
	return s.HandleReadResult(ctx, call, s.store.Read(ctx, s.Name, &call.Request, &call.Reply))
}

// BeginRead starts a Read, so that several shards can be read concurrently. The caller must call finish,
// and pass its result to HandleReadResult.
func (s *Shard) BeginRead(ctx context.Context, call *rank.Call) (finish func() error) {
	call.Version = schema.SystemShardVersion
	return store.BeginRead(ctx, s.store, s.Name, &call.Request, &call.Reply)
}

// HandleReadResult takes err, the result of a read. If the shard is missing, it returns empty results or
// restores the shard and reads again.
func (s *Shard) HandleReadResult(ctx context.Context, call *rank.Call, err error) error {
	for {
		mismatch, ok := errors.AsType[*store.VersionError](err)
		if !ok {
			return s.recordAccess(err)
		}
		if s.isNeverWritten(err) {
			call.Windows = make([]store.Window, len(call.Queries))
			return s.owner.checkNotLost(ctx, s)
		}
		if err := s.createOrRestore(ctx, schema.SystemShardVersion, mismatch); err != nil {
			return err
		}
		err = s.store.Read(ctx, s.Name, &call.Request, &call.Reply)
	}
}

// Get returns a copy of a row's value, which is nil if the row does not exist.
func (s *Shard) Get(ctx context.Context, table *store.Table, key string) ([]byte, error) {
	return rank.GetRow(ctx, s.Read, table, key)
}

// CountRows returns the number of rows in an ordered table.
func (s *Shard) CountRows(ctx context.Context, table *store.Table) (int, error) {
	return rank.CountRows(ctx, s.Read, table)
}

// ForEachRow visits the rows of an ordered table in order. A row is valid only during its visit.
func (s *Shard) ForEachRow(ctx context.Context, table *store.Table, visit func(store.Row) error) error {
	return rank.Walk(ctx, s.Read, table, nil, visit)
}

// Scan yields the rows of any table, a page at a time and in no order. A row may be yielded twice.
func (s *Shard) Scan(ctx context.Context, table *store.Table) iter.Seq2[[]store.Row, error] {
	return store.ScanAll(ctx, s.store, s.Name, table, rank.ScanPageSize)
}

// Run commits mutations through the shard's queue, and sets their Version.
func (s *Shard) Run(ctx context.Context, mutations ...*commit.Mutation) error {
	for _, mutation := range mutations {
		mutation.Version = schema.SystemShardVersion
	}
	if len(mutations) == 0 {
		return ctx.Err()
	}
	return s.recordAccess(s.queue.Run(ctx, s.limiter, mutations...))
}

// recordAccess sets hasExisted if err, the result of an access to the shard, is nil. It returns err.
func (s *Shard) recordAccess(err error) error {
	if err == nil && !s.hasExisted.Load() {
		s.hasExisted.Store(true)
	}
	return err
}

// Update replaces a row with the result of update. An empty value means no row.
func (s *Shard) Update(ctx context.Context, table *store.Table, key string, update func(old []byte) ([]byte, error)) error {
	return s.Run(ctx, commit.NewRowUpdate(table, key, update))
}

// Put replaces a row, or deletes it if value is empty.
func (s *Shard) Put(ctx context.Context, table *store.Table, key string, value []byte) error {
	return s.Update(ctx, table, key, commit.SetTo(value))
}

// Delete deletes the rows with keys, if they exist.
func (s *Shard) Delete(ctx context.Context, table *store.Table, keys ...string) error {
	mutations := make([]*commit.Mutation, len(keys))
	for i, key := range keys {
		mutations[i] = commit.NewRowUpdate(table, key, commit.SetTo(nil))
	}
	return s.Run(ctx, mutations...)
}

var errValueChanged = errors.New("the row changed")

// CompareAndSwap replaces a row if its value is still old, and reports whether it was.
func (s *Shard) CompareAndSwap(ctx context.Context, table *store.Table, key string, old, value []byte) (bool, error) {
	err := s.Update(ctx, table, key, func(current []byte) ([]byte, error) {
		if !bytes.Equal(current, old) {
			return nil, errValueChanged
		}
		return value, nil
	})
	if errors.Is(err, errValueChanged) {
		return false, nil
	}
	return err == nil, err
}

// CommitSwaps applies all the swaps, or none and returns store.ErrConflict.
func (s *Shard) CommitSwaps(ctx context.Context, swaps ...store.Swap) error {
	if len(swaps) == 0 {
		return nil
	}
	if err := s.limiter.Acquire(1); err != nil {
		return err
	}
	defer s.limiter.Release(1)
	return s.commitUnlimited(ctx, swaps...)
}

// commitUnlimited is CommitSwaps without admission control, so it also works while the DB is closing.
func (s *Shard) commitUnlimited(ctx context.Context, swaps ...store.Swap) error {
	for {
		err := s.store.Commit(ctx, s.Name, &store.Batch{Version: schema.SystemShardVersion, Shared: swaps}, new(store.Reply))
		mismatch, ok := errors.AsType[*store.VersionError](err)
		if !ok {
			return err
		}
		if err := s.createOrRestore(ctx, schema.SystemShardVersion, mismatch); err != nil {
			return err
		}
	}
}

// WaitForDurability is the function of that name for this shard.
func (s *Shard) WaitForDurability(ctx context.Context) error {
	if err := WaitForDurability(ctx, s.store, s.Name, schema.SystemShardVersion); !s.isNeverWritten(err) {
		return err
	}
	return nil
}
