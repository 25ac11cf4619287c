package embedded

import (
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/laurel/laurel/internal/index"
)

// bulkLoadThreshold is the number of writes to one table that makes a commit a bulk load. If no query has
// needed the table's order yet, sorting is deferred until one does.
const bulkLoadThreshold = 256

// encodeBatch writes the plan into a Pebble batch, and assigns ids to new tables.
func (p *commitPlan) encodeBatch(batch *pebble.Batch) error {
	sh, encoder := p.shard, batchEncoder{batch: batch}
	if p.batch.Destroy {
		encoder.setOrDelete(nil, sh.name, catalogID)
		encoder.deletePrefix(sh.id)
		return encoder.err
	}
	if p.changesVersion() {
		encoder.setOrDelete(appendUvarints(nil, sh.id, p.batch.NewVersion), sh.name, catalogID)
	}
	for _, name := range p.droppedTables {
		encoder.setOrDelete(nil, name, sh.id, catalogID)
		encoder.deletePrefix(sh.id, sh.tables[name].id)
	}
	for i := range p.tableChanges {
		change := &p.tableChanges[i]
		if change.writeCount == 0 {
			continue
		}
		if change.table == nil {
			sh.lastTableID++
			change.table = &tableState{id: sh.lastTableID, ordered: change.descriptor.Ordered}
			if change.table.ordered {
				change.table.index.Store(index.New(*change.descriptor))
			}
		}
		if change.rowCount == 0 {
			encoder.setOrDelete(nil, change.descriptor.Name, sh.id, catalogID)
		} else if change.rowCount != change.table.rowCount {
			encoder.setOrDelete(change.table.appendRecord(nil, change.rowCount), change.descriptor.Name, sh.id, catalogID)
		}
	}
	// Sorted keys are faster, because Pebble starts each insertion at the position of the previous key.
	slices.SortFunc(p.writes, func(a, b rowWrite) int {
		if a.changeIndex != b.changeIndex {
			return a.changeIndex - b.changeIndex
		}
		return strings.Compare(a.Key, b.Key)
	})
	for _, w := range p.writes {
		encoder.setOrDelete(w.New, w.Key, sh.id, p.tableChanges[w.changeIndex].table.id)
	}
	return encoder.err
}

// batchEncoder writes to a Pebble batch, reusing one key buffer and accumulating errors.
type batchEncoder struct {
	batch *pebble.Batch
	key   []byte
	err   error
}

// setOrDelete sets the key composed of ids and name to value, or deletes it if value is empty.
func (e *batchEncoder) setOrDelete(value []byte, name string, ids ...uint64) {
	e.key = appendKey(e.key[:0], name, ids...)
	if len(value) == 0 {
		e.recordError(e.batch.Delete(e.key, nil))
	} else {
		e.recordError(e.batch.Set(e.key, value, nil))
	}
}

func (e *batchEncoder) deletePrefix(ids ...uint64) {
	start, end := prefixBounds(ids...)
	e.recordError(e.batch.DeleteRange(start, end, nil))
}

func (e *batchEncoder) recordError(err error) {
	if err != nil {
		e.err = errors.Join(e.err, err)
	}
}

// prefetchIndexes loads the index memory that publishChanges will modify into the CPU cache, which shortens
// the time for which readers are blocked.
func (p *commitPlan) prefetchIndexes() {
	const maxPrefetchedWrites = 4096
	writes := p.writes[:min(len(p.writes), maxPrefetchedWrites)]
	for first, end := 0, 0; first < len(writes); first = end {
		for end < len(writes) && writes[end].changeIndex == writes[first].changeIndex {
			end++
		}
		if t := p.tableChanges[writes[first].changeIndex].table; t.ordered {
			t.index.Load().Prefetch(end-first, func(i int) (string, []byte) { return writes[first+i].Key, writes[first+i].New })
		}
	}
}

// publishChanges makes a synced plan visible to readers and log followers. The caller must hold p.shard.mu.
func (p *commitPlan) publishChanges() {
	s, sh := p.store, p.shard
	if p.batch.Destroy {
		s.removeShard(sh)
		return
	}
	if p.changesVersion() {
		sh.version = p.batch.NewVersion
	}
	for _, name := range p.droppedTables {
		if t := sh.tables[name]; t != nil { // Batch.Drops may list a table twice
			s.setRowCount(t, 0)
			delete(sh.tables, name)
		}
	}
	for _, change := range p.tableChanges {
		if t := change.table; change.writeCount >= bulkLoadThreshold && t.ordered && !t.orderNeeded.Load() && len(p.batch.Queries) == 0 {
			t.index.Load().DiscardOrder()
		}
	}
	for _, w := range p.writes {
		if t := p.tableChanges[w.changeIndex].table; t.ordered {
			t.index.Load().Set(w.Key, w.New)
		} else if len(w.Old) == 0 {
			t.addKeyToFilter(w.Key)
		}
	}
	for _, change := range p.tableChanges {
		if t := change.table; change.writeCount > 0 && change.rowCount > 0 && t.ordered {
			s.memory.setCharge(t, int64(t.index.Load().MemoryBytes()))
			t.refusedBytes.Store(0)
		}
		if change.writeCount == 0 || change.rowCount == change.table.rowCount {
			continue
		}
		if change.rowCount == 0 {
			delete(sh.tables, change.descriptor.Name)
		} else if change.table.rowCount == 0 {
			sh.tables[change.descriptor.Name] = change.table
		}
		s.setRowCount(change.table, change.rowCount)
	}
	if sh.log != nil {
		s.changeLog.appendEntry(sh.log, p.encodeLogEntry())
	}
}
