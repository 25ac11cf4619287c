package index

import (
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// sortItem is a row being sorted, with one word of its sort key cached.
type sortItem struct {
	word uint64
	ref  recordRef
	hash uint32
}

// sortItems is a most-significant-digit radix sort. Each item's word must be the one at offset 0. It skips
// the bits that all rows of a bucket share, such as the high bytes of scores and timestamps.
func (t *Table) sortItems(items []sortItem) {
	scratch := make([]sortItem, len(items))
	buckets := partitionByDigit(items, scratch)
	const itemsPerWorker = 1 << 15
	var next atomic.Int64
	sortBuckets := func() {
		for i := next.Add(1); int(i) <= len(buckets); i = next.Add(1) {
			first, end := buckets.bounds(int(i) - 1)
			t.sortFromOffset(items[first:end], scratch[first:end], 0)
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(items)/itemsPerWorker) {
		workers.Go(sortBuckets)
	}
	sortBuckets()
	workers.Wait()
}

// sortFromOffset sorts items whose sort keys are equal before offset, and whose words are those at offset.
func (t *Table) sortFromOffset(items, scratch []sortItem, offset int) {
	sortByWord(items, scratch)
	for first, end, prefetched := 0, 0, 0; first < len(items); first = end {
		for end < len(items) && items[end].word == items[first].word {
			end++
		}
		if end-first == 1 {
			continue
		}
		for prefetched = max(prefetched, first); prefetched < min(end, first+cacheResidentRows); {
			prefetched += t.prefetchItems(items[prefetched:])
		}
		t.sortEqualPrefix(items[first:end], scratch, offset+wordLen)
	}
}

func (t *Table) prefetchItems(items []sortItem) (prefetched int) {
	var refs [prefetchBatchSize]recordRef
	for ; prefetched < min(len(items), prefetchBatchSize); prefetched++ {
		refs[prefetched] = items[prefetched].ref
	}
	t.records.prefetchRecords(refs[:prefetched])
	return prefetched
}

// sortEqualPrefix loads the words at offset and sorts items, whose sort keys are equal before offset.
func (t *Table) sortEqualPrefix(items, scratch []sortItem, offset int) {
	maxLen := 0
	for i := range items {
		target := t.sortKeyOf(items[i].ref)
		items[i].word, maxLen = target.wordAt(offset), max(maxLen, target.len())
	}
	if maxLen > offset {
		t.sortFromOffset(items, scratch, offset)
		return
	}
	// The sort keys differ only in their number of trailing zero bytes.
	slices.SortFunc(items, func(a, b sortItem) int { return t.sortKeyOf(a.ref).compare(t.sortKeyOf(b.ref)) })
}

func sortByWord(items, scratch []sortItem) {
	const maxInsertionSortItems = 32
	if len(items) <= maxInsertionSortItems {
		insertionSort(items)
		return
	}
	buckets := partitionByDigit(items, scratch)
	for i := range buckets {
		if first, end := buckets.bounds(i); end-first > 1 && end-first < len(items) {
			sortByWord(items[first:end], scratch)
		}
	}
}

const digitBits = 8

// bucketEnds holds the end index of each digit's bucket.
type bucketEnds [1 << digitBits]uint32

func (b *bucketEnds) bounds(digit int) (first, end int) {
	if digit > 0 {
		first = int(b[digit-1])
	}
	return first, int(b[digit])
}

// partitionByDigit orders items by the first digit in which their words differ. If all words are equal, one
// bucket contains all items.
func partitionByDigit(items, scratch []sortItem) (next bucketEnds) {
	var differing uint64
	for i := range items {
		differing |= items[i].word ^ items[0].word
	}
	shift := uint(max(bits.Len64(differing)-digitBits, 0))
	for i := range items {
		next[byte(items[i].word>>shift)]++
	}
	var total uint32
	for digit, count := range &next {
		next[digit], total = total, total+count
	}
	for _, it := range items {
		digit := byte(it.word >> shift)
		scratch[next[digit]] = it
		next[digit]++
	}
	copy(items, scratch)
	return next
}

func insertionSort(items []sortItem) {
	for i := 1; i < len(items); i++ {
		it, index := items[i], i
		for ; index > 0 && items[index-1].word > it.word; index-- {
			items[index] = items[index-1]
		}
		items[index] = it
	}
}
