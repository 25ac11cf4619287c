package storetest

import (
	"math"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

func testCapabilities(f *fixture) {
	capabilities := f.writer.Capabilities()
	require.Positive(f, capabilities.MaxConcurrentBatches)
	require.Positive(f, capabilities.BatchRows)
	require.GreaterOrEqual(f, capabilities.SnapshotQueries, 0)
	f.setRows(plainTable, "a", "1")
	require.Equal(f, capabilities, f.writer.Capabilities())
}

func (f *fixture) tryRead(version uint64) error {
	request := store.Request{Version: version, Queries: []store.Query{{Table: rankedTable, Seek: store.SeekStart, Count: 1}}}
	return f.reader.Read(f.Context(), f.shard, &request, &store.Reply{})
}

func (f *fixture) requireShardMissing() {
	f.Helper()
	write := []store.Group{newGroup(newSwap(plainTable, "rejected", "", "1"))}
	f.requireVersionError("Commit at version 0", f.tryCommit(store.Batch{Groups: write}), 0)
	f.requireVersionError("Commit at version 1", f.tryCommit(store.Batch{Version: 1, Groups: write}), 0)
	f.requireVersionError("Commit from version 1 to 2", f.tryCommit(store.Batch{Version: 1, NewVersion: 2}), 0)
	f.requireVersionError("Read", f.tryRead(1), 0)
	_, _, err := f.reader.Scan(f.Context(), f.shard, plainTable, "", 10)
	f.requireVersionError("Scan", err, 0)
	_, err = f.reader.Tail(f.Context(), f.shard, store.Position{}, 0)
	f.requireVersionError("Tail", err, 0)
}

func testMissingShard(f *fixture) {
	f = f.forShard("missing")
	f.requireShardMissing()
	f.commitBatch(store.Batch{NewVersion: 1, Shared: []store.Swap{newSwap(plainTable, "a", "not there", "1")}})
	f.requireShardMissing()
	f.commitBatch(store.Batch{
		NewVersion: 7,
		Shared:     []store.Swap{newSwap(plainTable, "a", "", "1")},
		Groups:     []store.Group{newGroup(newSwap(rankedTable, "a", "", "11"))},
		Queries:    []store.Query{newGetQuery(plainTable, "a"), {Table: rankedTable, Seek: store.SeekEnd}},
	})
	f.verifyTables(plainTable, rankedTable)
}

func testVersions(f *fixture) {
	f.setRows(rankedTable, "a", "11")
	// Adjacent integers above 2^53 are equal when converted to float64.
	for _, version := range []uint64{2, 1 << 53, 1<<53 + 1, math.MaxUint64, math.MaxUint64 - 1, 5} {
		old := f.version
		f.commitBatch(store.Batch{NewVersion: version})
		write := []store.Group{newGroup(newSwap(rankedTable, "a", "11", "22"))}
		f.requireVersionError("Commit at the old version", f.tryCommit(store.Batch{Version: old, NewVersion: 9, Groups: write}), version)
		f.requireVersionError("Commit that recreates the shard", f.tryCommit(store.Batch{NewVersion: 9, Groups: write}), version)
		f.requireVersionError("an empty Commit at the old version", f.tryCommit(store.Batch{Version: old}), version)
		f.requireVersionError("Destroy at the old version", f.tryCommit(store.Batch{Version: old, Destroy: true}), version)
		f.requireVersionError("Read at the old version", f.tryRead(old), version)
		f.requireVersionError("Read without queries at the old version",
			f.reader.Read(f.Context(), f.shard, &store.Request{Version: old}, &store.Reply{}), version)
		f.commitBatch(store.Batch{})
		f.verifyTables(rankedTable)
	}
}

func testShardIsolation(f *fixture) {
	var shards []*fixture
	for _, name := range []string{"a", "a.", "a.b", "a-b", "0", strings.Repeat("z", 64)} {
		shard := f.forShard(name)
		shard.commitBatch(store.Batch{NewVersion: 1})
		shard.setRows(plainTable, "key", name)
		shard.setRows(rankedTable, "key", "00"+name, name, "11")
		shards = append(shards, shard)
	}
	shards[0].commitBatch(store.Batch{Destroy: true})
	shards[1].commitBatch(store.Batch{Drops: []*store.Table{plainTable, rankedTable}})
	for _, shard := range shards[1:] {
		shard.verifyTables(plainTable, rankedTable)
	}
}

func testDestroy(f *fixture) {
	for range 2 {
		for _, table := range []*store.Table{plainTable, rankedTable, denseTable} {
			f.setRows(table, generateRows(300)...)
			f.verifyTables(table)
		}
		f.commitBatch(store.Batch{Destroy: true})
		f.requireShardMissing()
		// The recreated shard has the same version, so only its content distinguishes it from the destroyed
		// one.
		f.commitBatch(store.Batch{NewVersion: 1})
		f.verifyTables(plainTable, rankedTable, denseTable)
		f.setRows(denseTable, "new member", "zz")
		f.verifyTables(denseTable)
	}
}

func testClose(f *fixture) {
	f.setRows(rankedTable, "a", "11")
	f.verifyTables(rankedTable)
	require.NoError(f, f.writer.Close())
	f.reader = f.writer
	require.ErrorIs(f, f.tryCommit(store.Batch{Version: 1, NewVersion: 2}), store.ErrUnavailable, "Commit")
	require.ErrorIs(f, f.tryRead(1), store.ErrUnavailable, "Read")
	_, _, err := f.writer.Scan(f.Context(), f.shard, rankedTable, "", 10)
	require.ErrorIs(f, err, store.ErrUnavailable, "Scan")
	_, err = f.writer.Tail(f.Context(), f.shard, store.Position{}, 0)
	require.ErrorIs(f, err, store.ErrUnavailable, "Tail")
}
