// Package storetest is the conformance suite for implementations of [store.Store]. It compares the result of
// each operation with a simple reference implementation, [Model].
package storetest

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

// Run runs the suite. For each test, open must return an empty store and register a cleanup function that
// tolerates handles that the test has already closed. writer and reader may be the same value, or separate
// handles as two processes would have.
func Run(t *testing.T, open func(t *testing.T) (writer, reader store.Store)) {
	for _, test := range []struct {
		name string
		run  func(*fixture)
	}{
		{"Capabilities", testCapabilities},
		{"MissingShard", testMissingShard},
		{"Versions", testVersions},
		{"ShardIsolation", testShardIsolation},
		{"Destroy", testDestroy},
		{"Close", testClose},
		{"SharedSwaps", testSharedSwaps},
		{"Groups", testGroups},
		{"Drops", testDrops},
		{"DescriptorChange", testDescriptorChange},
		{"LargeBatch", testLargeBatch},
		{"MemoryOwnership", testMemoryOwnership},
		{"Seeks", testSeeks},
		{"Ahead", testAhead},
		{"ReadOptions", testReadOptions},
		{"BinaryRows", testBinaryRows},
		{"LargestRows", testLargestRows},
		{"ExactOrders", testExactOrders},
		{"Scan", testScan},
		{"ScanUnderWrites", testScanUnderWrites},
		{"ScanPositions", testScanPositions},
		{"Tail", testTail},
		{"TailWaits", testTailWaits},
		{"TailGaps", testTailGaps},
		{"Counters", testCounters},
		{"ConcurrentCreation", testConcurrentCreation},
		{"Snapshots", testSnapshots},
		{"Random", testRandom},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := &fixture{T: t, shard: "suite.shard-0"}
			f.writer, f.reader = open(t)
			f.commitBatch(store.Batch{NewVersion: 1})
			test.run(f)
		})
	}
}

var (
	plainTable  = &store.Table{Name: "plain"}
	rankedTable = &store.Table{Name: "ranked", Ordered: true, OrderLen: 2, TieLen: 1}
	denseTable  = &store.Table{Name: "dense", Ordered: true, OrderLen: 2, TieLen: 1, Distinct: true}
)

// fixture holds a store, the name of a shard in it, and a model of the shard's expected content.
type fixture struct {
	*testing.T
	writer, reader store.Store
	shard          string
	version        uint64
	models         map[string]*Model
}

// forShard returns a fixture for another shard of the same store. It does not create the shard.
func (f *fixture) forShard(shard string) *fixture {
	return &fixture{T: f.T, writer: f.writer, reader: f.reader, shard: shard}
}

func (f *fixture) modelOf(table *store.Table) *Model {
	if f.models == nil {
		f.models = map[string]*Model{}
	}
	if m := f.models[table.Name]; m == nil || m.Len() == 0 {
		f.models[table.Name] = NewModel(*table)
	}
	return f.models[table.Name]
}

func (f *fixture) requireVersionError(call string, err error, expectedVersion uint64) {
	f.Helper()
	var versionErr *store.VersionError
	require.ErrorAs(f, err, &versionErr, call)
	require.Equal(f, expectedVersion, versionErr.Actual, call)
}

// tryCommit commits batch unchanged, and does not update the model.
func (f *fixture) tryCommit(batch store.Batch) error {
	return f.writer.Commit(f.Context(), f.shard, &batch, &store.Reply{})
}

// commitBatch commits batch at the shard's current version, and checks the error and the reply against the
// model.
func (f *fixture) commitBatch(batch store.Batch) *store.Reply {
	f.Helper()
	batch.Version = f.version
	reply := newDirtyReply()
	err := f.writer.Commit(f.Context(), f.shard, &batch, reply)
	if !f.applyToModel(batch.Shared) {
		require.ErrorIs(f, err, store.ErrConflict, "Commit with a mismatched shared swap")
		return reply
	}
	require.NoError(f, err)
	if batch.Destroy {
		f.version, f.models = 0, nil
	} else if batch.NewVersion != 0 {
		f.version = batch.NewVersion
	}
	for _, table := range batch.Drops {
		delete(f.models, table.Name)
	}
	var applied []bool
	for _, group := range batch.Groups {
		applied = append(applied, f.applyToModel(group.Swaps))
	}
	f.requireApplied(reply, applied...)
	f.checkWindows(batch.Queries, reply)
	return reply
}

func (f *fixture) applyToModel(swaps []store.Swap) bool {
	for _, s := range swaps {
		if !bytes.Equal(f.modelOf(s.Table).Get(s.Key), s.Old) {
			return false
		}
	}
	for _, s := range swaps {
		f.modelOf(s.Table).Set(s.Key, s.New)
	}
	return true
}

func (f *fixture) requireApplied(reply *store.Reply, expected ...bool) {
	f.Helper()
	require.True(f, slices.Equal(expected, reply.Applied), "Applied is %v, expected %v", reply.Applied, expected)
}

// setRows writes rows to table. pairs alternates keys and values, and an empty value deletes the row.
func (f *fixture) setRows(table *store.Table, pairs ...string) {
	f.Helper()
	var batch store.Batch
	for i := 0; i < len(pairs); i += 2 {
		batch.Groups = append(batch.Groups, newGroup(newSwap(table, pairs[i], string(f.modelOf(table).Get(pairs[i])), pairs[i+1])))
	}
	f.commitBatch(batch)
}

// readWindows executes queries on f.reader, and checks the reply against the model.
func (f *fixture) readWindows(queries ...store.Query) []store.Window {
	f.Helper()
	reply := newDirtyReply()
	require.NoError(f, f.reader.Read(f.Context(), f.shard, &store.Request{Version: f.version, Queries: queries}, reply))
	f.checkWindows(queries, reply)
	return reply.Windows
}

func (f *fixture) checkWindows(queries []store.Query, reply *store.Reply) {
	f.Helper()
	require.Len(f, reply.Windows, len(queries))
	for i := range queries {
		require.NoError(f, f.modelOf(queries[i].Table).CheckWindow(&queries[i], reply.Windows[i]))
	}
}

// verifyTables checks the full content of tables against the model, through lookups, a range query and a
// scan.
func (f *fixture) verifyTables(tables ...*store.Table) {
	f.Helper()
	for _, table := range tables {
		queries := []store.Query{newGetQuery(table, "no such key")}
		for _, row := range f.modelOf(table).Rows() {
			queries = append(queries, newGetQuery(table, string(row.Key)))
			if table.Ordered {
				queries = append(queries, store.Query{Table: table, Seek: store.SeekKey, Key: string(row.Key), Ahead: true})
			}
		}
		if table.Ordered {
			queries = append(queries, store.Query{Table: table, Seek: store.SeekStart, Count: f.modelOf(table).Len() + 1})
		}
		f.readWindows(queries...)
		f.requireRows("the scan of", table, f.scanTable(table, 100, func() {}))
	}
}

func (f *fixture) requireRows(source string, table *store.Table, actual map[string]string) {
	f.Helper()
	expected := f.modelOf(table).Rows()
	for _, row := range expected {
		require.Equal(f, string(row.Value), actual[string(row.Key)], "key %.40q in %s %q", row.Key, source, table.Name)
	}
	require.Len(f, actual, len(expected), "rows in %s %q", source, table.Name)
}

// newDirtyReply returns a reply with stale content, which a store must reset.
func newDirtyReply() *store.Reply {
	return &store.Reply{Windows: []store.Window{{Found: true, Total: 9}}, Applied: []bool{true}}
}

func newSwap(table *store.Table, key, oldValue, newValue string) store.Swap {
	return store.Swap{Table: table, Key: key, Old: []byte(oldValue), New: []byte(newValue)}
}

func newGroup(swaps ...store.Swap) store.Group { return store.Group{Swaps: swaps} }

func newGetQuery(table *store.Table, key string) store.Query {
	return store.Query{Table: table, Key: key}
}
