package storetest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/store"
)

// storeForWorker alternates between the two store handles.
func (f *fixture) storeForWorker(worker int) store.Store {
	return []store.Store{f.writer, f.reader}[worker%2]
}

func formatCounter(n int) string { return fmt.Sprintf("%06d", n) }

func testCounters(f *fixture) {
	const workers, rounds = 6, 20
	for _, table := range []*store.Table{plainTable, denseTable} {
		f.setRows(table, "count", formatCounter(0))
		workerGroup, ctx := errgroup.WithContext(f.Context())
		for worker := range workers {
			workerGroup.Go(func() error {
				for range rounds {
					if err := incrementCounter(ctx, f.storeForWorker(worker), f.shard, table); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(f, workerGroup.Wait())
		f.modelOf(table).Set("count", []byte(formatCounter(workers*rounds)))
		f.verifyTables(table)
	}
}

// incrementCounter starts from a speculative read, and after each conflict retries with the value that the
// commit returned.
func incrementCounter(ctx context.Context, s store.Store, shard string, table *store.Table) error {
	queries := []store.Query{newGetQuery(table, "count")}
	var reply store.Reply
	if err := s.Read(ctx, shard, &store.Request{Version: 1, Queries: queries, Speculative: true}, &reply); err != nil {
		return err
	}
	var waited time.Duration
	for start := time.Now(); ; waited = time.Since(start) {
		old := string(reply.Windows[0].Value)
		n, _ := strconv.Atoi(old) // a speculative "not found" parses as 0, and then conflicts
		attempt := store.Group{Swaps: []store.Swap{newSwap(table, "count", old, formatCounter(n+1))}, WaitTime: waited}
		err := s.Commit(ctx, shard, &store.Batch{Version: 1, Groups: []store.Group{attempt}, Queries: queries}, &reply)
		if err != nil || reply.Applied[0] {
			return err
		}
	}
}

func testConcurrentCreation(f *fixture) {
	contested := f.forShard("contested")
	var creatorCount atomic.Int32
	var workerGroup errgroup.Group
	for worker := range 8 {
		workerGroup.Go(func() error {
			batch := store.Batch{NewVersion: uint64(worker + 1), Shared: []store.Swap{newSwap(plainTable, formatCounter(worker), "", "created")}}
			err := f.storeForWorker(worker).Commit(f.Context(), contested.shard, &batch, &store.Reply{})
			if versionErr, ok := errors.AsType[*store.VersionError](err); ok && versionErr.Actual != 0 {
				return nil
			}
			if err == nil && creatorCount.Add(1) == 1 {
				contested.version = batch.NewVersion
				contested.applyToModel(batch.Shared)
			}
			return err
		})
	}
	require.NoError(f, workerGroup.Wait())
	require.Equal(f, int32(1), creatorCount.Load(), "batches that created the shard")
	contested.verifyTables(plainTable)
}

// Each commit sets three rows to the same new number. No read and no log range may show different numbers,
// and no read may return a number lower than the last one acknowledged before the read started.
func testSnapshots(f *fixture) {
	const commits = 150
	buildBatch := func(oldValue, newValue string) store.Batch {
		return store.Batch{Groups: []store.Group{
			newGroup(newSwap(rankedTable, "a", oldValue, newValue)), newGroup(newSwap(plainTable, "a", oldValue, newValue)), newGroup(newSwap(rankedTable, "b", oldValue, newValue)),
		}}
	}
	follower := f.newFollower()
	f.commitBatch(buildBatch("", formatCounter(0)))

	var acknowledged atomic.Int64
	ctx, stop := context.WithCancel(f.Context())
	workerGroup, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		_ = workerGroup.Wait() // reported below, unless a commit failed first
	}()
	for worker := range 2 {
		workerGroup.Go(func() error {
			return watchRows(ctx, f.storeForWorker(worker), f.shard, &acknowledged, formatCounter(commits))
		})
	}
	workerGroup.Go(func() error { return watchLog(ctx, f.reader, f.shard, follower, formatCounter(commits)) })
	for n := range commits {
		f.commitBatch(buildBatch(formatCounter(n), formatCounter(n+1)))
		acknowledged.Add(1)
	}
	require.NoError(f, workerGroup.Wait())
}

func watchRows(ctx context.Context, s store.Store, shard string, acknowledged *atomic.Int64, finalValue string) error {
	queries := []store.Query{{Table: rankedTable, Seek: store.SeekStart, Count: 3}, newGetQuery(plainTable, "a")}
	if s.Capabilities().SnapshotQueries == 1 {
		queries = queries[:1]
	}
	var reply store.Reply
	for seen := ""; seen != finalValue && ctx.Err() == nil; {
		minValue := max(seen, formatCounter(int(acknowledged.Load())))
		if err := s.Read(ctx, shard, &store.Request{Version: 1, Queries: queries}, &reply); err != nil {
			return err
		}
		rows := reply.Windows[0].Rows
		if len(rows) != 2 || string(rows[0].Value) != string(rows[1].Value) ||
			len(queries) > 1 && string(reply.Windows[1].Value) != string(rows[0].Value) {
			return fmt.Errorf("a read returned a partial commit: ordered rows %q, last window value %q", rows, reply.Windows[len(queries)-1].Value)
		}
		if seen = string(rows[0].Value); seen < minValue {
			return fmt.Errorf("a read returned %s, expected at least %s", seen, minValue)
		}
	}
	return ctx.Err()
}

func watchLog(ctx context.Context, s store.Store, shard string, follower *logFollower, finalValue string) error {
	for follower.tables[plainTable.Name]["a"] != finalValue {
		log, err := s.Tail(ctx, shard, follower.position, time.Second)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := follower.applyLog(log); err != nil {
			return err
		}
		if a := follower.tables[plainTable.Name]["a"]; follower.tables[rankedTable.Name]["a"] != a || follower.tables[rankedTable.Name]["b"] != a {
			return fmt.Errorf("the log contained a partial commit: %q", follower.tables)
		}
	}
	return nil
}
