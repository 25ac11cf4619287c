// Package index stores one ordered table in memory. It finds a row by key, the position of a sort key, and
// the rows at a position, each in at most logarithmic time.
//
// Rows are stored as records in an arena, and addressed by 32-bit references. A hash table maps keys to
// references, and a counted B+ tree keeps the references in sort key order. None of these structures has a
// pointer per row for the garbage collector to scan.
package index

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/laurel/laurel/store"
)

// Table is an ordered table. It supports concurrent readers, but a writer needs exclusive access.
//
// Keys and values must be within the limits of package store, and values must have at least OrderLen bytes.
type Table struct {
	records     recordArena
	keys        hashTable
	root        *treeNode
	leaves      []*treeNode // indexed by the leaf id stored in each record
	freeLeafIDs []uint32    // the indexes of the nil elements of leaves

	orderLen, tieLen int
	// tieCounts maps each tie prefix to the number of rows that have it. It is nil unless the table is
	// Distinct.
	tieCounts *Table
	// unsorted is true while the tree and tieCounts are not maintained.
	unsorted atomic.Bool
}

// New returns an empty table.
func New(table store.Table) *Table {
	t := &Table{orderLen: table.OrderLen, tieLen: table.TieLen}
	t.root = t.newLeaf()
	if table.Distinct && table.TieLen > 0 {
		t.tieCounts = New(store.Table{})
	}
	return t
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.keys.count }

// OrderLen returns the OrderLen that the table was created with.
func (t *Table) OrderLen() int { return t.orderLen }

// MemoryBytes estimates the table's memory usage, in constant time.
func (t *Table) MemoryBytes() int {
	const bytesPerRef, bytesPerLeaf = 5, 160
	leaves := len(t.leaves) - len(t.freeLeafIDs)
	size := int(unsafe.Sizeof(*t)) + t.records.allocatedBytes + cap(t.keys.slots)*int(unsafe.Sizeof(hashSlot{})) +
		t.Len()*bytesPerRef + leaves*(bytesPerLeaf+t.orderLen)
	if t.tieCounts != nil {
		size += t.tieCounts.MemoryBytes()
	}
	return size
}

// CanFit reports whether rowCount more rows with a total of size bytes are guaranteed to fit in the table's 16
// GiB address space. A write that exceeds it panics.
func (t *Table) CanFit(rowCount, size int) bool {
	return t.records.canFit(rowCount, size) && (t.tieCounts == nil || t.tieCounts.CanFit(rowCount, size+rowCount*tieCountLen))
}

// Get returns a key's value, or nil. The value is valid until the next write, and must not be modified.
func (t *Table) Get(key string) []byte {
	if index, found := t.findSlot(unsafeBytes(key)); found {
		return t.records.recordAt(t.keys.slots[index].ref).value()
	}
	return nil
}

// Set adds or replaces a row, copying it. An empty value removes the row.
func (t *Table) Set(key string, value []byte) { t.setRow(unsafeBytes(key), value) }

// Delete removes a row, if it exists.
func (t *Table) Delete(key string) { t.setRow(unsafeBytes(key), nil) }

func (t *Table) setRow(key, value []byte) {
	index, found := t.findSlot(key)
	sorted := t.IsSorted()
	if found && sorted {
		old := t.keys.slots[index].ref
		rec := t.records.recordAt(old)
		if len(value) > 0 && rec.canHoldValue(len(value)) && bytes.Equal(rec.value()[:t.orderLen], value[:t.orderLen]) {
			rec.setValue(value)
			return
		}
		t.adjustTieCount(rec.value(), -1)
		t.removeFromTree(old)
	}
	switch {
	case len(value) > 0 && !sorted:
		t.storeRecord(index, found, key, value)
	case len(value) > 0:
		t.insertIntoTree(t.storeRecord(index, found, key, value))
		t.adjustTieCount(value, +1)
	case found:
		t.records.freeRecord(t.keys.slots[index].ref)
		t.keys.removeSlot(index)
	}
	if t.records.needsCompaction() {
		t.compactArena()
	}
}

// storeRecord stores a row in the arena and the hash table, but not in the tree. index and found are the
// results of findSlot for key.
func (t *Table) storeRecord(index int, found bool, key, value []byte) recordRef {
	if !found {
		r := t.records.addRecord(key, value)
		t.keys.insertSlot(hashSlot{hashKey(key), r})
		return r
	}
	s := &t.keys.slots[index]
	if rec := t.records.recordAt(s.ref); rec.canHoldValue(len(value)) {
		rec.setValue(value)
	} else {
		t.records.freeRecord(s.ref)
		s.ref = t.records.addRecord(key, value)
	}
	return s.ref
}

const tieCountLen = 4

func (t *Table) adjustTieCount(value []byte, delta int) {
	if t.tieCounts == nil {
		return
	}
	tie := value[:t.tieLen]
	if index, found := t.tieCounts.findSlot(tie); found {
		delta += int(binary.LittleEndian.Uint32(t.tieCounts.records.recordAt(t.tieCounts.keys.slots[index].ref).value()))
	}
	if delta == 0 {
		t.tieCounts.setRow(tie, nil)
		return
	}
	var count [tieCountLen]byte
	binary.LittleEndian.PutUint32(count[:], uint32(delta))
	t.tieCounts.setRow(tie, count[:])
}

// compactArena copies the live rows to a new arena and a hash table sized for them.
func (t *Table) compactArena() {
	old, slots := t.records, t.keys.slots
	t.records, t.keys = recordArena{}, newHashTable(t.Len())
	for i := 0; !t.IsSorted() && i < len(slots); i++ {
		if slots[i].hash != 0 {
			rec := old.recordAt(slots[i].ref)
			t.storeRecord(0, false, rec.key(), rec.value())
		}
	}
	for _, leaf := range t.leaves {
		if leaf == nil {
			continue
		}
		for i, r := range leaf.refs {
			rec := old.recordAt(r)
			leaf.refs[i] = t.storeRecord(0, false, rec.key(), rec.value())
		}
		t.assignLeaf(leaf, leaf.refs)
	}
}

// unsafeBytes returns the bytes of s without copying them. They must not be modified.
func unsafeBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
