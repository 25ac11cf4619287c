package index

import "runtime"

// Operations on a large table are dominated by sequential cache misses. Processing many rows per step lets
// the CPU overlap those misses. Go has no prefetch instruction, so these functions load the memory and pass a
// sum of it to runtime.KeepAlive, which stops the compiler from eliminating the loads.

const (
	// prefetchBatchSize is the number of rows processed per step.
	prefetchBatchSize = 32
	// A table with fewer than cacheResidentRows rows does not benefit from prefetching.
	cacheResidentRows = 8192
)

// Prefetch loads into the CPU cache the memory needed to Get n keys or, where row also returns a value, to
// Set them. It only reads the table, and does not affect any result.
func (t *Table) Prefetch(n int, row func(i int) (key string, value []byte)) {
	if t.Len() < cacheResidentRows {
		return
	}
	var sortKeys [prefetchBatchSize]sortKey
	var hashes [prefetchBatchSize]uint32
	for first := 0; first < n; first += prefetchBatchSize {
		count, writes := min(prefetchBatchSize, n-first), 0
		for i := range count {
			key, value := row(first + i)
			if hashes[i] = hashKey(unsafeBytes(key)); len(value) > 0 && t.IsSorted() {
				sortKeys[writes] = sortKey{value[:t.orderLen], unsafeBytes(key)}
				writes++
			}
		}
		t.prefetchLookups(hashes[:count], writes > 0)
		t.prefetchSearchPaths(sortKeys[:writes])
	}
}

func (t *Table) prefetchLookups(hashes []uint32, withLeaves bool) {
	table := &t.keys
	table.prefetchSlots(hashes)
	refs := make([]recordRef, 0, prefetchBatchSize)
	for _, h := range hashes {
		index := table.initialSlot(h)
		for table.slots[index].hash != 0 && table.slots[index].hash != h {
			index = table.nextSlot(index)
		}
		if table.slots[index].hash == h {
			refs = append(refs, table.slots[index].ref)
		}
	}
	t.records.prefetchRecords(refs)
	if withLeaves {
		var leaves [prefetchBatchSize]*treeNode
		for i, r := range refs {
			leaves[i] = t.leaves[t.records.recordAt(r).leafID()]
		}
		prefetchLeaves(leaves[:len(refs)])
	}
}

// prefetchSearchPaths follows the path of findLowerBound for each of sortKeys, as far as abbreviated keys
// determine it.
func (t *Table) prefetchSearchPaths(sortKeys []sortKey) {
	var abbreviatedKeys [prefetchBatchSize]abbreviatedKey
	var leaves [prefetchBatchSize]*treeNode
	for i, target := range sortKeys {
		abbreviatedKeys[i] = target.abbreviate()
		leaves[i] = t.findLeaf(target, abbreviatedKeys[i])
	}
	prefetchLeaves(leaves[:len(sortKeys)])
	var ranges [prefetchBatchSize][]recordRef
	for i := range sortKeys {
		ranges[i] = leaves[i].refs
	}
	for activeCount := len(sortKeys); activeCount > 0; {
		var middles [prefetchBatchSize]recordRef
		for i, refs := range ranges[:activeCount] {
			middles[i] = refs[len(refs)/2]
		}
		t.records.prefetchRecords(middles[:activeCount])
		remainingCount := 0
		for i, refs := range ranges[:activeCount] {
			if t.sortKeyOf(middles[i]).abbreviate().less(abbreviatedKeys[i]) {
				refs = refs[len(refs)/2+1:]
			} else {
				refs = refs[:len(refs)/2]
			}
			if len(refs) > 0 {
				ranges[remainingCount], abbreviatedKeys[remainingCount] = refs, abbreviatedKeys[i]
				remainingCount++
			}
		}
		activeCount = remainingCount
	}
}

func (table *hashTable) prefetchSlots(hashes []uint32) {
	var sum uint32
	for _, h := range hashes {
		sum += table.slots[table.initialSlot(h)].hash
	}
	runtime.KeepAlive(sum)
}

func (a *recordArena) prefetchRecords(refs []recordRef) {
	var sum byte
	for _, r := range refs {
		sum += a.recordAt(r)[headerLen]
	}
	runtime.KeepAlive(sum)
}

func prefetchLeaves(leaves []*treeNode) {
	var sum recordRef
	for _, leaf := range leaves {
		sum += recordRef(leaf.childIndex)
	}
	for _, leaf := range leaves {
		const refsPerCacheLine = 16
		for i := 0; i < len(leaf.refs); i += refsPerCacheLine {
			sum += leaf.refs[i]
		}
	}
	runtime.KeepAlive(sum)
}
