package redisstore

import (
	"context"
	"slices"

	"github.com/redis/rueidis"
)

// hasOnlyGets reports whether the read can run without a script. Such a read precedes most commits, and a
// transaction of native commands uses less Redis CPU time.
func (r *coalescedRead) hasOnlyGets() bool {
	return !r.needsClock && !slices.ContainsFunc(r.tables, func(t *tablePlan) bool { return t.seeks.length > 0 })
}

// readGets runs the read as a transaction, and reports whether that succeeded. The script handles every other
// case: a version mismatch, a redirect, and a server at maxmemory, which rejects even a read-only transaction.
func (s *remoteStore) readGets(key readKey, r *coalescedRead) bool {
	shard, b := newShardKeys(s.prefix, key.shard), s.client.B()
	commands := make([]rueidis.Completed, 0, len(r.tables)+3)
	commands = append(commands, b.Multi().Build(), b.Arbitrary("HGET").Keys(shard.meta()).Args("version").Build())
	for _, t := range r.tables {
		command, keys := b.Arbitrary("HMGET").Keys(shard.rows(t.table.Name)), messageReader{rest: t.keys.items}
		for range t.keys.length {
			command = command.Args(rueidis.BinaryString(keys.readBytes()))
		}
		commands = append(commands, command.Build())
	}
	commands = append(commands, b.Exec().Build())

	ctx, cancel := context.WithDeadline(s.ctx, r.startedAt.Add(s.timeout/2))
	defer cancel()
	results, err := s.client.DoMulti(ctx, commands...)[len(r.tables)+2].ToArray()
	if err != nil || len(results) != len(r.tables)+1 {
		return false
	}
	if version, err := results[0].AsUint64(); err != nil || version != key.version {
		return false
	}
	for i, t := range r.tables {
		values, err := results[i+1].ToArray()
		if err != nil || len(values) != len(t.keyWindows) {
			return false
		}
		for j, window := range t.keyWindows {
			result := &r.windows[window]
			result.Value, err = values[j].AsBytes()
			result.Found = err == nil
		}
	}
	return true
}
