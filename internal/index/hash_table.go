package index

import (
	"bytes"
	"hash/maphash"
)

// hashSeed is random, so that clients cannot choose keys that collide.
var hashSeed = maphash.MakeSeed()

// hashKey never returns 0, which marks an empty slot.
func hashKey(key []byte) uint32 { return uint32(maphash.Bytes(hashSeed, key)) | 1 }

type hashSlot struct {
	hash uint32
	ref  recordRef
}

// hashTable maps keys to records with linear probing. Its size need not be a power of two, so it grows in
// small steps and keeps its load factor between 68% and 85%.
type hashTable struct {
	slots []hashSlot
	count int
}

func newHashTable(rowCount int) hashTable {
	return hashTable{slots: make([]hashSlot, rowCount+rowCount/4+4)}
}

func (table *hashTable) initialSlot(hash uint32) int {
	return int(uint64(hash) * uint64(len(table.slots)) >> 32)
}

func (table *hashTable) nextSlot(index int) int {
	if index++; index == len(table.slots) {
		return 0
	}
	return index
}

// findSlot returns the index of the slot that holds key.
func (t *Table) findSlot(key []byte) (index int, found bool) {
	return t.findSlotByHash(key, hashKey(key))
}

func (t *Table) findSlotByHash(key []byte, h uint32) (index int, found bool) {
	table := &t.keys
	if table.count == 0 {
		return 0, false
	}
	for index = table.initialSlot(h); table.slots[index].hash != 0; index = table.nextSlot(index) {
		if s := table.slots[index]; s.hash == h && bytes.Equal(t.records.recordAt(s.ref).key(), key) {
			return index, true
		}
	}
	return 0, false
}

func (table *hashTable) insertSlot(s hashSlot) {
	if table.count++; uint64(table.count)*100 > uint64(len(table.slots))*85 {
		old := table.slots
		table.slots = make([]hashSlot, len(old)+len(old)/4+4)
		for _, moved := range old {
			if moved.hash != 0 {
				table.probeAndStore(moved)
			}
		}
	}
	table.probeAndStore(s)
}

func (table *hashTable) probeAndStore(s hashSlot) {
	index := table.initialSlot(s.hash)
	for table.slots[index].hash != 0 {
		index = table.nextSlot(index)
	}
	table.slots[index] = s
}

// removeSlot uses backward-shift deletion, so that no tombstone is needed.
func (table *hashTable) removeSlot(vacant int) {
	for index := table.nextSlot(vacant); table.slots[index].hash != 0; index = table.nextSlot(index) {
		if table.probeDistance(table.initialSlot(table.slots[index].hash), index) >= table.probeDistance(vacant, index) {
			table.slots[vacant], vacant = table.slots[index], index
		}
	}
	table.slots[vacant] = hashSlot{}
	table.count--
}

func (table *hashTable) probeDistance(from, to int) int {
	if to < from {
		to += len(table.slots)
	}
	return to - from
}
