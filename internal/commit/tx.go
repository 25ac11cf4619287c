package commit

import (
	"slices"
	"time"

	"github.com/laurel/laurel/store"
)

// RowRef is the handle of a declared row. It is valid for one round.
type RowRef int

// Tx is an op's view of its round. The next round reuses all its memory.
type Tx struct {
	request                store.Request
	readReply, commitReply store.Reply
	batch                  store.Batch

	// rows is parallel to request.Queries.
	rows []declaredRow
	// groupIndex is the group whose ops are declaring their rows.
	groupIndex int
	// linearSearchGroupRows and firstSharedRows have up to maxLinearSearchRows rows each, and rowsByID the rest.
	linearSearchGroupRows, firstSharedRows []RowRef
	rowsByID                               map[rowID]RowRef
	swaps, inserts                         []store.Swap
	arena                                  []byte

	deferred            bool
	speculationDisabled bool
	resultsMissing      bool
}

type declaredRow struct {
	value      []byte
	written    bool
	groupIndex int
}

type rowID struct {
	groupIndex int
	table, key string
}

const (
	// sharedGroup and countGroup are the group indexes of shared rows and of row counts.
	sharedGroup = -1
	countGroup  = -2
	// Most groups have one or two rows, which a linear search finds faster than a map does.
	maxLinearSearchRows = 8
)

// DeclareRow declares a row that, in this round, only ops of the current group use.
func (tx *Tx) DeclareRow(table *store.Table, key string) RowRef {
	return tx.findOrAddRow(&tx.linearSearchGroupRows, tx.groupIndex, table, key)
}

// DeclareSharedRow declares a row that ops of any group may use. It is written even if a group conflicts,
// and if another writer changes it, the whole round is retried.
func (tx *Tx) DeclareSharedRow(table *store.Table, key string) RowRef {
	return tx.findOrAddRow(&tx.firstSharedRows, sharedGroup, table, key)
}

// DeclareCount requests the row count of an ordered table, for Count. The commit does not compare it.
func (tx *Tx) DeclareCount(table *store.Table) RowRef {
	ref := tx.findOrAddIndexedRow(countGroup, table, "")
	tx.request.Queries[ref].Seek = store.SeekStart
	tx.DisableSpeculation()
	return ref
}

// DeclareClock requests the store's time, for Now.
func (tx *Tx) DeclareClock() { tx.request.Clock = true }

// DisableSpeculation makes the round read current rows, for ops whose speculative read would likely be wrong.
func (tx *Tx) DisableSpeculation() { tx.speculationDisabled = true }

func (tx *Tx) findOrAddRow(firstRows *[]RowRef, groupIndex int, table *store.Table, key string) RowRef {
	for _, ref := range *firstRows {
		if query := &tx.request.Queries[ref]; query.Key == key && query.Table.Name == table.Name {
			return ref
		}
	}
	if len(*firstRows) == maxLinearSearchRows {
		return tx.findOrAddIndexedRow(groupIndex, table, key)
	}
	ref := tx.addRow(groupIndex, table, key)
	*firstRows = append(*firstRows, ref)
	return ref
}

func (tx *Tx) findOrAddIndexedRow(groupIndex int, table *store.Table, key string) RowRef {
	id := rowID{groupIndex, table.Name, key}
	ref, ok := tx.rowsByID[id]
	if !ok {
		ref = tx.addRow(groupIndex, table, key)
		tx.rowsByID[id] = ref
	}
	return ref
}

func (tx *Tx) addRow(groupIndex int, table *store.Table, key string) RowRef {
	tx.request.Queries = append(tx.request.Queries, store.Query{Table: table, Seek: store.Get, Key: key})
	tx.rows = append(tx.rows, declaredRow{groupIndex: groupIndex})
	return RowRef(len(tx.rows) - 1)
}

// Now returns the store's time. It requires DeclareClock.
func (tx *Tx) Now() time.Time { return tx.readReply.Now }

// Count returns the result of DeclareCount. Ops update it as they add rows.
func (tx *Tx) Count(ref RowRef) *int { return &tx.readReply.Windows[ref].Total }

// Get returns a row's value as the earlier ops left it. It is empty if the row does not exist.
func (tx *Tx) Get(ref RowRef) []byte {
	if tx.rows[ref].written {
		return tx.rows[ref].value
	}
	return tx.readReply.Windows[ref].Value
}

// Exists reports whether a row exists, as the earlier ops left it.
func (tx *Tx) Exists(ref RowRef) bool { return len(tx.Get(ref)) > 0 }

// Set replaces a row's value, or deletes the row if value is empty.
func (tx *Tx) Set(ref RowRef, value []byte) { tx.rows[ref].value, tx.rows[ref].written = value, true }

// SwapShared changes a shared row without reading it, for a row whose old value follows from one that was read.
func (tx *Tx) SwapShared(swap store.Swap) {
	ref := tx.DeclareSharedRow(swap.Table, swap.Key)
	if int(ref) == len(tx.readReply.Windows) {
		tx.readReply.Windows = append(tx.readReply.Windows, store.Window{Value: swap.Old})
	}
	tx.Set(ref, swap.New)
}

// Insert adds a row to the op's group without reading it. Its key must be new and random.
func (tx *Tx) Insert(swap store.Swap) { tx.inserts = append(tx.inserts, swap) }

// Buffer returns an empty slice with the given capacity, which is valid for the round.
func (tx *Tx) Buffer(capacity int) []byte {
	start := len(tx.arena)
	tx.arena = slices.Grow(tx.arena, capacity)[:start+capacity]
	return tx.arena[start : start : start+capacity]
}

// Defer postpones the op's whole group to the next round, in which the op can declare other rows.
func (tx *Tx) Defer() { tx.deferred = true }

// AddQuery adds a query that the commit answers, and returns its index for QueryResult.
func (tx *Tx) AddQuery(query store.Query) int {
	tx.batch.Queries = append(tx.batch.Queries, query)
	return len(tx.batch.Queries) - 1
}

// HasQueryResults is false if the commit succeeded but another shard failed to answer its queries.
func (tx *Tx) HasQueryResults() bool { return !tx.resultsMissing }

// QueryResult returns the result of a query, or nil if the commit succeeded but another shard failed to answer.
func (tx *Tx) QueryResult(queryIndex int) *store.Window {
	if tx.resultsMissing {
		return nil
	}
	return &tx.commitReply.Windows[queryIndex]
}

func (tx *Tx) reset(version uint64) {
	tx.request = store.Request{Version: version, Queries: tx.request.Queries[:0]}
	batch := &tx.batch
	*batch = store.Batch{Version: version, Shared: batch.Shared[:0], Groups: batch.Groups[:0], Queries: batch.Queries[:0]}
	tx.rows, tx.swaps, tx.arena, tx.resultsMissing = tx.rows[:0], tx.swaps[:0], tx.arena[:0], false
	tx.firstSharedRows, tx.speculationDisabled = tx.firstSharedRows[:0], false
	clear(tx.rowsByID)
}

// appendSwaps appends to dst a swap for each row in [start, end) that belongs to the group.
func (tx *Tx) appendSwaps(dst []store.Swap, groupIndex int, start, end RowRef) []store.Swap {
	for ref := start; ref < end; ref++ {
		if tx.rows[ref].groupIndex == groupIndex {
			query := &tx.request.Queries[ref]
			dst = append(dst, store.Swap{Table: query.Table, Key: query.Key, Old: tx.readReply.Windows[ref].Value, New: tx.Get(ref)})
		}
	}
	return dst
}
