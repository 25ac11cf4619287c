package embedded

import (
	"context"
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/index"
	"github.com/laurel/laurel/store"
)

// Read implements [store.Store].
func (s *Store) Read(ctx context.Context, name string, request *store.Request, reply *store.Reply) error {
	for {
		reply.Reset()
		sh, err := s.readLockShard(name)
		if err != nil {
			return err
		}
		if actualVersion := sh.version; actualVersion != request.Version {
			sh.mu.RUnlock()
			return &store.VersionError{Actual: actualVersion}
		}
		if len(request.Queries) >= minQueriesForPrefetch {
			prefetchQueries(sh, request.Queries)
		}
		needsLoad, err := s.executeQueries(sh, request.Queries, request.Speculative, reply)
		sh.mu.RUnlock()
		if !needsLoad {
			if request.Clock {
				reply.Now = s.clock()
			}
			return err
		}
		if err := ctx.Err(); err != nil {
			return wrapUnavailable(err)
		}
		if err := s.beginOperation(); err != nil {
			return err
		}
		err = s.loadTablesForQueries(sh, request.Queries, false)
		s.endOperation()
		if err != nil {
			return err
		}
	}
}

const minQueriesForPrefetch = 8

// prefetchQueries loads the rows of queries into the CPU cache. It batches the queries by table, however they
// are interleaved, for the first maxTables tables.
func prefetchQueries(sh *shardState, queries []store.Query) {
	const maxQueries, maxTables = 4096, 8
	var indexBuffer [maxQueries]uint16
	queries = queries[:min(len(queries), maxQueries)]
	prefetchedTables := make([]*store.Table, 0, maxTables)
	for first := 0; first < len(queries) && len(prefetchedTables) < maxTables; first++ {
		descriptor := queries[first].Table
		if slices.Contains(prefetchedTables, descriptor) {
			continue
		}
		prefetchedTables = append(prefetchedTables, descriptor)
		t := sh.tables[descriptor.Name]
		if t == nil || t.index.Load() == nil {
			continue
		}
		queryIndexes := indexBuffer[:0]
		for i := first; i < len(queries); i++ {
			if queries[i].Table == descriptor {
				queryIndexes = append(queryIndexes, uint16(i))
			}
		}
		t.index.Load().Prefetch(len(queryIndexes), func(i int) (string, []byte) { return queries[queryIndexes[i]].Key, nil })
	}
}

// missStreakThreshold is the number of consecutive comparisons that must find no row, as happens with new
// ids, before speculative reads of a plain table skip the disk.
const missStreakThreshold = 16

// executeQueries appends a window to reply for each query. It stops and returns needsLoad at a query whose
// table must first be loaded or sorted. The caller must hold sh.mu or sh.commitLock.
func (s *Store) executeQueries(sh *shardState, queries []store.Query, speculative bool, reply *store.Reply) (needsLoad bool, err error) {
	finder := rowFinder{reader: s.syncedReader(sh)}
	defer finder.close()
	var descriptor *store.Table
	var t *tableState
	for i := range queries {
		q := &queries[i]
		if q.Table != descriptor {
			descriptor, t = q.Table, sh.tables[q.Table.Name]
		}
		var w store.Window
		switch {
		case t == nil:
		case q.Seek != store.Get && !needsOrder(q):
			w.Total = t.rowCount
		case t.index.Load() != nil && (q.Seek == store.Get || t.requireOrder(t.index.Load())):
			t.recordUse()
			w = t.index.Load().Execute(q, reply)
		case needsOrder(q):
			return true, nil
		case !speculative || t.ordered || t.missStreak.Load() < missStreakThreshold:
			s.recordDiskLookup(sh, t, descriptor)
			value, err := finder.findValue(sh, t, q.Key)
			if err != nil {
				return false, err
			}
			if value != nil {
				w.Found, w.Value = true, reply.CopyBytes(value)
			}
		}
		reply.Windows = append(reply.Windows, w)
	}
	return false, nil
}

// needsOrder returns false if q requests only a single value or the row count.
func needsOrder(q *store.Query) bool {
	return q.Seek != store.Get && (q.Seek != store.SeekStart || q.Count != 0)
}

// loadTablesForQueries loads and sorts every table whose order is needed by queries.
func (s *Store) loadTablesForQueries(sh *shardState, queries []store.Query, holdsCommitLock bool) error {
	var last *store.Table
	for i := range queries {
		q := &queries[i]
		if q.Table == last || !needsOrder(q) {
			continue
		}
		last = q.Table
		sh.mu.RLock()
		t := sh.tables[q.Table.Name]
		sh.mu.RUnlock()
		if !q.Table.Ordered || t != nil && !t.ordered {
			return fmt.Errorf("table %q is not ordered, so it supports only Get queries", q.Table.Name)
		}
		if t != nil {
			if err := s.loadTable(sh, t, q.Table); err != nil {
				return err
			}
			sh.sortTable(t, holdsCommitLock)
		}
	}
	return nil
}

// requireOrder prevents future bulk loads from discarding the table's order, and reports whether rows is
// currently sorted.
func (t *tableState) requireOrder(rows *index.Table) bool {
	if !t.orderNeeded.Load() {
		t.orderNeeded.Store(true)
	}
	return rows.IsSorted()
}

// sortTable sorts t if a bulk load left it unsorted. Reads that do not need the order continue meanwhile.
func (sh *shardState) sortTable(t *tableState, holdsCommitLock bool) {
	rows := t.index.Load()
	if rows == nil || t.requireOrder(rows) {
		return
	}
	if !holdsCommitLock {
		sh.blockCommits()
		defer sh.commitLock.Release(1)
	}
	rows.Sort()
}

// Scan implements [store.Store]. It reads from disk in key order, and the cursor is the next key.
func (s *Store) Scan(ctx context.Context, name string, descriptor *store.Table, cursor string, limit int) (rows []store.Row, next string, err error) {
	if err := ctx.Err(); err != nil {
		return nil, "", wrapUnavailable(err)
	}
	if err := s.beginOperation(); err != nil {
		return nil, "", err
	}
	defer s.endOperation()
	sh, err := s.readLockShard(name)
	if err != nil {
		return nil, "", err
	}
	t := sh.tables[descriptor.Name]
	if t == nil {
		sh.mu.RUnlock()
		return nil, "", nil
	}
	iterator, err := newPrefixIterator(s.syncedReader(sh), sh.id, t.id)
	sh.mu.RUnlock()
	if err != nil {
		return nil, "", wrapUnavailable(err)
	}
	err = iterator.forEachRow(cursor, func(key, value []byte) error {
		if len(rows) >= max(limit, 1) {
			next = string(key)
			return errStopIteration
		}
		rowBytes := slices.Concat(key, value)
		rows = append(rows, store.Row{Key: slices.Clip(rowBytes[:len(key)]), Value: rowBytes[len(key):]})
		return nil
	})
	if err != nil {
		return nil, "", wrapUnavailable(err)
	}
	return rows, next, nil
}
