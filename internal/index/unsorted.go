package index

// DiscardOrder discards the row order until Sort is called, which makes a bulk load several times faster. Meanwhile
// the table supports only Get queries, and SeekStart queries with a Count of 0.
func (t *Table) DiscardOrder() {
	t.unsorted.Store(true)
	t.root, t.leaves, t.freeLeafIDs = nil, nil, nil
}

// IsSorted reports whether the row order is maintained, so that the table supports every query.
func (t *Table) IsSorted() bool { return !t.unsorted.Load() }

// Sort rebuilds the row order. It may run concurrently with the reads that an unsorted table supports.
func (t *Table) Sort() {
	if t.IsSorted() {
		return
	}
	items := make([]sortItem, 0, t.Len())
	for _, s := range t.keys.slots {
		if s.hash != 0 {
			items = append(items, sortItem{ref: s.ref})
		}
	}
	for i, prefetched := 0, 0; i < len(items); i++ {
		if i == prefetched {
			prefetched += t.prefetchItems(items[i:])
		}
		items[i].word = t.sortKeyOf(items[i].ref).wordAt(0)
	}
	t.buildOrder(items)
	t.unsorted.Store(false)
}
