package index

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/laurel/laurel/store"
)

// Builder builds a table from rows in any order, several times faster than Set.
type Builder struct {
	table *Table
	items []sortItem
}

// NewBuilder returns an empty builder. rowCount is a capacity hint, and may be 0.
func NewBuilder(table store.Table, rowCount int) *Builder {
	return &Builder{New(table), make([]sortItem, 0, rowCount)}
}

// Add copies a row, replacing any earlier one with its key. value must not be empty.
func (b *Builder) Add(key, value []byte) {
	t := b.table
	b.items = append(b.items, sortItem{sortKey{value[:t.orderLen], key}.wordAt(0), t.records.addRecord(key, value), hashKey(key)})
}

// MemoryBytes estimates the builder's memory usage, which is close to that of the finished table.
func (b *Builder) MemoryBytes() int {
	return b.table.MemoryBytes() + len(b.items)*int(unsafe.Sizeof(sortItem{}))
}

// Build returns the table. The builder must not be used again.
func (b *Builder) Build() *Table {
	t, items := b.table, b.items
	*b = Builder{}
	if len(items) == 0 {
		return t
	}
	t.buildOrder(t.buildHashTable(items))
	if t.records.needsCompaction() {
		t.compactArena()
	}
	return t
}

// buildOrder sorts items and builds the tree and tieCounts. Each item's word must be the one at offset 0.
func (t *Table) buildOrder(items []sortItem) {
	if len(items) == 0 {
		t.root = t.newLeaf()
	} else {
		t.sortItems(items)
		t.buildTree(items)
	}
	if t.tieCounts != nil {
		t.tieCounts = t.buildTieCounts(items)
	}
}

// buildHashTable fills the hash table, and returns the items that are not superseded by a later item with the
// same key.
func (t *Table) buildHashTable(items []sortItem) []sortItem {
	t.keys = newHashTable(len(items))
	firstKept := len(items)
	for end := len(items); end > 0; end -= prefetchBatchSize {
		batch := items[max(end-prefetchBatchSize, 0):end]
		var hashes [prefetchBatchSize]uint32
		for i := range batch {
			hashes[i] = batch[i].hash
		}
		t.keys.prefetchSlots(hashes[:len(batch)])
		for _, it := range slices.Backward(batch) {
			if _, replaced := t.findSlotByHash(t.records.recordAt(it.ref).key(), it.hash); replaced {
				t.records.freeRecord(it.ref)
				continue
			}
			t.keys.insertSlot(hashSlot{it.hash, it.ref})
			firstKept--
			items[firstKept] = it
		}
	}
	return items[firstKept:]
}

// buildTree builds the tree over sorted rows, leaving a quarter of each node free.
func (t *Table) buildTree(items []sortItem) {
	t.leaves = t.leaves[:0]
	level := buildLevel(items, maxLeafRefs*3/4, func(items []sortItem) childEntry {
		leaf := t.newLeaf()
		leaf.refs = make([]recordRef, len(items))
		for i := range items {
			leaf.refs[i] = items[i].ref
		}
		t.assignLeaf(leaf, leaf.refs)
		return t.newChildEntry(leaf)
	})
	level[0] = childEntry{node: level[0].node}
	for len(level) > 1 {
		level = buildLevel(level, maxChildren*3/4, func(children []childEntry) childEntry {
			return childEntry{children[0].abbreviatedBound, children[0].lowerBound, &newBranch(children).treeNode}
		})
	}
	t.root = level[0].node
}

// buildLevel builds one tree level: it splits parts into evenly sized runs of at most size elements, and
// calls build for each run.
func buildLevel[T any](parts []T, size int, build func([]T) childEntry) []childEntry {
	children := make([]childEntry, (len(parts)+size-1)/size)
	for i := range children {
		n := len(parts) / (len(children) - i)
		children[i], parts = build(parts[:n]), parts[n:]
	}
	return children
}

func (t *Table) buildTieCounts(sorted []sortItem) *Table {
	ties := NewBuilder(store.Table{}, 0)
	tieOf := func(i int) []byte { return t.sortKeyOf(sorted[i].ref).order[:t.tieLen] }
	var count [tieCountLen]byte
	for first, end := 0, 0; first < len(sorted); first = end {
		tie := tieOf(first)
		for end < len(sorted) && bytes.Equal(tieOf(end), tie) {
			end++
		}
		binary.LittleEndian.PutUint32(count[:], uint32(end-first))
		ties.Add(tie, count[:])
	}
	return ties.Build()
}
