package index

import (
	"bytes"

	"github.com/laurel/laurel/store"
)

// Execute runs q and returns its window, whose bytes and rows are stored in reply's buffers. It does not
// append the window to reply.Windows. q.Table may be nil, and is used only to check whether Distinct has been
// disabled.
func (t *Table) Execute(q *store.Query, reply *store.Reply) store.Window {
	var w store.Window
	var target sortKey
	switch q.Seek {
	case store.Get:
		if value := t.Get(q.Key); value != nil {
			w.Found, w.Value = true, reply.CopyBytes(value)
		}
		return w
	case store.SeekKey:
		index, found := t.findSlot(unsafeBytes(q.Key))
		if !found {
			return store.Window{Total: t.Len()}
		}
		r := t.keys.slots[index].ref
		w.Found, w.Value = true, reply.CopyBytes(t.records.recordAt(r).value())
		w.Position, target = computePosition(t.locateRecord(r)), sortKey{order: w.Value}
	case store.SeekSortKey:
		target = sortKey{q.Order, unsafeBytes(q.Key)}
		w.Position = t.countBefore(target)
	case store.SeekEnd:
		w.Position = t.Len()
	}
	w.Total = t.Len()
	if first, end := q.Span(w.Position, w.Total); first < end {
		w.First, w.Rows = first, reply.NewRows(end-first)
		t.copyRows(w.Rows, first, reply)
		target = sortKey{order: w.Rows[0].Value}
	} else if q.Count != 0 {
		return w
	}
	if q.Ahead && len(target.order) >= t.tieLen {
		w.Ahead = t.countAhead(target.order[:t.tieLen], q.Table == nil || q.Table.Distinct)
	}
	return w
}

// countBefore returns the number of rows that sort before target.
func (t *Table) countBefore(target sortKey) int {
	// target usually belongs to a row that was just written, which a key lookup finds without a tree search.
	if len(target.key) > 0 && len(target.order) == t.orderLen {
		if index, found := t.findSlot(target.key); found {
			if r := t.keys.slots[index].ref; bytes.Equal(t.sortKeyOf(r).order, target.order) {
				return computePosition(t.locateRecord(r))
			}
		}
	}
	return computePosition(t.findLowerBound(target))
}

func (t *Table) countAhead(tie []byte, distinct bool) int {
	if distinct && t.tieCounts != nil {
		return t.tieCounts.countBefore(sortKey{key: tie})
	}
	return t.countBefore(sortKey{order: tie})
}

func (t *Table) copyRows(rows []store.Row, first int, reply *store.Reply) {
	for len(rows) > 0 {
		leaf, index := t.seekPosition(first)
		refs := leaf.refs[index:min(len(leaf.refs), index+len(rows))]
		t.records.prefetchRecords(refs)
		for i, r := range refs {
			rec := t.records.recordAt(r)
			key, value := rec.lengths()
			rowBytes := reply.CopyBytes(rec[headerLen : headerLen+key+value])
			rows[i].Key, rows[i].Value = rowBytes[:key:key], rowBytes[key:]
		}
		rows, first = rows[len(refs):], first+len(refs)
	}
}
