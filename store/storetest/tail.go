package storetest

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

// longTimeout never expires during a test.
const longTimeout = time.Hour

func (f *fixture) currentPosition() store.Position {
	f.Helper()
	log, err := f.reader.Tail(f.Context(), f.shard, store.Position{}, longTimeout)
	require.NoError(f, err)
	require.Empty(f, log.Changes, "Tail after the zero position")
	require.NotZero(f, log.End.Mark, "Tail after the zero position")
	require.Equal(f, f.version, log.Version, "Tail after the zero position")
	return log.End
}

// A logFollower rebuilds a shard's tables from its log.
type logFollower struct {
	position store.Position
	tables   map[string]map[string]string
}

func (f *fixture) newFollower() *logFollower {
	return &logFollower{f.currentPosition(), map[string]map[string]string{}}
}

func (follower *logFollower) applyLog(log store.Log) error {
	if log.End.Mark == 0 || log.End.Seq < follower.position.Seq || len(log.Changes) > 0 && log.End.Seq == follower.position.Seq {
		return fmt.Errorf("invalid log range: %d changes from %+v to %+v", len(log.Changes), follower.position, log.End)
	}
	follower.position = log.End
	for _, change := range log.Changes {
		if len(change.Key) == 0 || follower.tables[change.Table] == nil {
			follower.tables[change.Table] = map[string]string{}
		}
		if len(change.Value) == 0 {
			delete(follower.tables[change.Table], string(change.Key))
		} else {
			follower.tables[change.Table][string(change.Key)] = string(change.Value)
		}
	}
	return nil
}

// catchUp reads the log to its end, and checks the follower's tables against the model.
func (f *fixture) catchUp(follower *logFollower, tables ...*store.Table) {
	f.Helper()
	for log := (store.Log{More: true}); log.More; {
		var err error
		log, err = f.reader.Tail(f.Context(), f.shard, follower.position, 0)
		require.NoError(f, err)
		require.NoError(f, follower.applyLog(log))
		if !log.More {
			require.Equal(f, f.version, log.Version, "version at the end of the log")
		}
	}
	for _, table := range tables {
		f.requireRows("the log of", table, follower.tables[table.Name])
	}
}

func testTail(f *fixture) {
	currentFollower, laggingFollower := f.newFollower(), f.newFollower()
	for _, batch := range []store.Batch{
		{},
		{Groups: []store.Group{newGroup(newSwap(rankedTable, "a", "", "11"), newSwap(plainTable, "a\x00", "", "\x00")), newGroup(newSwap(rankedTable, "b", "", "22"))}},
		{Groups: []store.Group{newGroup(newSwap(rankedTable, "a", "11", "")), newGroup(newSwap(plainTable, "lost", "", "1"), newSwap(rankedTable, "b", "wrong", "33"))}},
		{Shared: []store.Swap{newSwap(plainTable, "shared", "", "1"), newSwap(rankedTable, "b", "22", "22")}},
		{Shared: []store.Swap{newSwap(plainTable, "shared", "wrong", "2")}, Drops: []*store.Table{rankedTable}},
		{NewVersion: 1<<63 + 1},
		{Drops: []*store.Table{plainTable}, Groups: []store.Group{newGroup(newSwap(rankedTable, "c", "", "33"))}},
		{Groups: []store.Group{newGroup(newSwap(plainTable, "after the drop", "", "1"))}},
	} {
		f.commitBatch(batch)
		f.catchUp(currentFollower, plainTable, rankedTable)
	}
	f.catchUp(laggingFollower, plainTable, rankedTable)
	end := f.currentPosition()
	require.Equal(f, end, currentFollower.position)
	require.Equal(f, end, laggingFollower.position)
}

func testTailWaits(f *fixture) {
	start := f.currentPosition()
	log, err := f.reader.Tail(f.Context(), f.shard, start, 20*time.Millisecond)
	require.NoError(f, err)
	require.Empty(f, log.Changes)
	require.Equal(f, start, log.End)
	require.False(f, log.More)
	require.Equal(f, f.version, log.Version)

	tailDone := make(chan error, 1)
	go func() {
		var err error
		log, err = f.reader.Tail(f.Context(), f.shard, start, longTimeout)
		tailDone <- err
	}()
	select {
	case err := <-tailDone:
		f.Fatalf("Tail did not wait, and returned %+v, %v", log, err)
	case <-time.After(50 * time.Millisecond):
	}
	f.verifyTables(rankedTable) // a waiting Tail must not block other calls
	f.setRows(rankedTable, "a", "11")
	require.NoError(f, <-tailDone)
	require.Len(f, log.Changes, 1)
	require.Equal(f, "a", string(log.Changes[0].Key))
}

func testTailGaps(f *fixture) {
	requireGap := func(description string, position store.Position) {
		f.Helper()
		_, err := f.reader.Tail(f.Context(), f.shard, position, 0)
		require.ErrorIs(f, err, store.ErrLogGap, "Tail after "+description)
	}
	withWrongMark := func(p store.Position) store.Position { return store.Position{Seq: p.Seq, Mark: max(p.Mark^2, 1)} }
	f.currentPosition()
	f.setRows(plainTable, "a", "1")
	earlier := f.currentPosition()
	f.setRows(plainTable, "a", "2")
	now := f.currentPosition()
	requireGap("a wrong mark at the end", withWrongMark(now))
	requireGap("a wrong mark in the middle", withWrongMark(earlier))
	requireGap("a position past the end", store.Position{Seq: now.Seq + 1000, Mark: now.Mark})

	f.commitBatch(store.Batch{Destroy: true})
	_, err := f.reader.Tail(f.Context(), f.shard, now, 0)
	f.requireVersionError("Tail of a destroyed shard", err, 0)
	f.commitBatch(store.Batch{NewVersion: 1})
	f.currentPosition()
	for _, value := range []string{"1", "2", "3"} {
		f.setRows(plainTable, "a", value)
		requireGap("a position in a destroyed shard", now)
	}
}
