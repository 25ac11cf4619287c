package redisstore

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/laurel/laurel/store"
)

// packedBatch is a batch encoded as the arguments of lua/commit.lua.
type packedBatch struct {
	script       *luaScript
	createsShard bool
	keys         []string
	// changes holds {name, drop, stored, deleted} for each table. The script appends it to the log unmodified.
	changes string
	// checks holds the versions, whether any group has waited, {first key index, compared, expected, removed,
	// added, wide, tie length} for each table, and the query plan.
	checks string
	// firstRows holds the first row and the wait time of each group. The script decodes it only if some
	// process is waiting for a row.
	firstRows string
	plan      queryPlan
}

// tableSwaps holds the arguments of the commands that compare and write one table.
type tableSwaps struct {
	table *store.Table
	// index is the 1-based index of the table in the batch.
	index int
	// wide is set if some value has bytes that the sorted set does not hold.
	drop, wide bool
	// In order, these are the arguments of HMGET, its expected reply, and the arguments of HSET, HDEL, ZREM
	// and ZADD.
	compared, expected, stored, deleted, removed, added commandArguments
}

type batchPacker struct {
	tables []*tableSwaps
	byName map[string]*tableSwaps
	// storesValues is set if the batch stores any value, in which case a server at maxmemory may reject it.
	storesValues bool
	err          error

	changes, checks, firstRows arrayBuilder
}

var packerPool = sync.Pool{New: func() any { return &batchPacker{byName: map[string]*tableSwaps{}} }}

// returnToPool retains the packer's buffers for another batch, unless they exceed maxPipelineBytes.
func (p *batchPacker) returnToPool() {
	if len(p.changes.items)+len(p.checks.items) <= maxPipelineBytes {
		clear(p.byName)
		*p = batchPacker{
			tables: p.tables[:0], byName: p.byName,
			changes: p.changes.truncateToEmpty(), checks: p.checks.truncateToEmpty(), firstRows: p.firstRows.truncateToEmpty(),
		}
		packerPool.Put(p)
	}
}

func (p *batchPacker) getTableSwaps(table *store.Table) *tableSwaps {
	t := p.byName[table.Name]
	if t == nil {
		p.tables = slices.Grow(p.tables, 1)[:len(p.tables)+1]
		if t = p.tables[len(p.tables)-1]; t == nil {
			t = new(tableSwaps)
		}
		*t = tableSwaps{
			table: table, index: len(p.tables),
			compared: t.compared[:0], expected: t.expected[:0], stored: t.stored[:0],
			deleted: t.deleted[:0], removed: t.removed[:0], added: t.added[:0],
		}
		p.tables[len(p.tables)-1], p.byName[table.Name] = t, t
	}
	return t
}

// addSwap adds swap to the arguments of its table. group is 1-based, and 0 denotes Batch.Shared.
func (p *batchPacker) addSwap(swap *store.Swap, group int) *tableSwaps {
	t := p.getTableSwaps(swap.Table)
	t.compared.addRow(group).addString(swap.Key)
	if expected := t.expected.addRow(group); len(swap.Old) > 0 {
		expected.addBytes(swap.Old)
	} else {
		expected.addBool(false)
	}
	switch {
	case !swap.IsWrite():
		return t
	case len(swap.New) == 0:
		t.deleted.addRow(group).addString(swap.Key)
	case t.table.Ordered && len(swap.New) < t.table.OrderLen:
		p.err = fmt.Errorf("a value of table %q has %d bytes, but OrderLen requires at least %d", t.table.Name, len(swap.New), t.table.OrderLen)
		return t
	default:
		stored := t.stored.addRow(group)
		stored.addString(swap.Key)
		stored.addBytes(swap.New)
		p.storesValues, t.wide = true, t.wide || !t.table.Ordered || len(swap.New) > t.table.OrderLen
	}
	if t.table.Ordered && !t.table.GetsOnly {
		t.updateSortedSet(swap, group)
	}
	return t
}

// updateSortedSet adds the ZREM and ZADD arguments for a swap that changes its row.
func (t *tableSwaps) updateSortedSet(swap *store.Swap, group int) {
	hasOld, hasNew := len(swap.Old) > 0, len(swap.New) > 0
	oldOrder, newOrder := swap.Old[:min(len(swap.Old), t.table.OrderLen)], swap.New[:min(len(swap.New), t.table.OrderLen)]
	if hasOld && hasNew && bytes.Equal(oldOrder, newOrder) {
		return
	}
	if hasOld {
		t.removed.addRow(group).addSortKey(oldOrder, swap.Key)
	}
	if hasNew {
		var buffer [20]byte
		added := t.added.addRow(group)
		added.addBytes(strconv.AppendInt(buffer[:0], computeScore(newOrder, swap.Key), 10))
		added.addSortKey(newOrder, swap.Key)
	}
}

// computeScore returns the first eight bytes of a sort key as a signed integer. Rounded to a double it never
// contradicts the byte order, and it saves Redis most string comparisons.
func computeScore(order []byte, key string) int64 {
	var first [8]byte
	copy(first[copy(first[:], order):], key)
	return int64(binary.BigEndian.Uint64(first[:]) ^ 1<<63)
}

func packBatch(shard shardKeys, batch *store.Batch) (*packedBatch, error) {
	if err := validateQueries(batch.Queries); err != nil {
		return nil, err
	}
	p := packerPool.Get().(*batchPacker)
	defer p.returnToPool()
	for i := range batch.Shared {
		p.addSwap(&batch.Shared[i], 0)
	}
	for _, table := range batch.Drops {
		p.getTableSwaps(table).drop = true
	}
	hasWaiters := p.addGroups(batch.Groups)
	if p.err != nil {
		return nil, p.err
	}

	packed := &packedBatch{script: allowOOMCommitScript, keys: shard.writeScriptKeys(), firstRows: string(p.firstRows.items)}
	packed.createsShard = batch.Version == 0
	if (p.storesValues || packed.createsShard) && !batch.HighPriority && len(batch.Drops) == 0 {
		packed.script = commitScript
	}
	changes, checks := &p.changes, &p.checks
	checks.addString(formatDecimal(batch.Version))
	checks.addString(formatDecimal(batch.NewVersion))
	checks.addBool(hasWaiters)
	changes.addArrayHeader(len(p.tables))
	checks.addArrayHeader(len(p.tables))
	for _, t := range p.tables {
		t.packTo(changes, checks, len(packed.keys)+1)
		packed.keys = shard.appendTableKeys(packed.keys, t.table.Name)
	}
	packed.plan.windows = make([]store.Window, 0, len(batch.Queries))
	for i := range batch.Queries {
		packed.plan.addQuery(&batch.Queries[i])
	}
	packed.keys = packed.plan.packPlan(checks, shard, packed.keys)
	// Copy the pooled buffers, because a cancelled attempt may still read the arguments.
	packed.changes, packed.checks = string(changes.items), string(checks.items)
	return packed, nil
}

func (p *batchPacker) addGroups(groups []store.Group) (hasWaiters bool) {
	firstRows := &p.firstRows
	firstRows.addArrayHeader(3 * len(groups))
	for g := range groups {
		group := &groups[g]
		table, key := 0, ""
		for i := range group.Swaps {
			if t := p.addSwap(&group.Swaps[i], g+1); i == 0 {
				table, key = t.index, group.Swaps[i].Key
			}
		}
		firstRows.addInt(table)
		firstRows.addString(key)
		firstRows.addInt(int((group.WaitTime + time.Millisecond - 1).Milliseconds()))
		hasWaiters = hasWaiters || group.WaitTime > 0
	}
	return hasWaiters
}

func (t *tableSwaps) packTo(changes, checks *arrayBuilder, firstKey int) {
	changes.addArrayHeader(4)
	changes.addString(t.table.Name)
	changes.addBool(t.drop)
	t.stored.packTo(changes)
	t.deleted.packTo(changes)

	checks.addArrayHeader(7)
	checks.addInt(firstKey)
	for _, a := range []commandArguments{t.compared, t.expected, t.removed, t.added} {
		a.packTo(checks)
	}
	checks.addBool(t.wide)
	if t.table.Distinct {
		checks.addInt(t.table.TieLen)
	} else {
		checks.addBool(false)
	}
}

// appendChanges decodes a log entry and appends its changes, except those of rejected groups.
func appendChanges(changes []store.Change, packed, packedRejected []byte) ([]store.Change, error) {
	reader, rejected := messageReader{rest: packedRejected}, map[int]bool{}
	for range reader.readArrayHeader() {
		rejected[reader.readInt()] = true
	}
	reader.rest = packed
	for range reader.readArrayHeader() {
		reader.readArrayHeader()
		table := string(reader.readBytes())
		if reader.readBool() {
			changes = append(changes, store.Change{Table: table})
		}
		for _, stored := range []bool{true, false} {
			reader.forEachRow(func(group int, values *messageReader) {
				change := store.Change{Table: table, Key: values.readBytes()}
				if stored {
					change.Value = values.readBytes()
				}
				if !rejected[group] {
					changes = append(changes, change)
				}
			})
		}
	}
	return changes, reader.err
}
