package archive

import (
	"context"
	"fmt"
	"slices"

	"github.com/laurel/laurel/store"
)

const (
	selectRowPrefix = "SELECT position, tie_start, ties_before, member, stored_value FROM laurel_rows "
	// lookupBatchSize is the maximum number of rows that one statement looks up. MariaDB switches to a different
	// query plan for lists of 1,000 values.
	lookupBatchSize = 512
)

// A positionedRow is the part of a laurel_rows row that reads need.
type positionedRow struct {
	position, tieStart, tiesBefore int
	store.Row
}

func (r *positionedRow) scanDestinations() []any {
	return []any{&r.position, &r.tieStart, &r.tiesBefore, &r.Key, &r.Value}
}

// A copyReader executes the queries of one Read call, and batches their row lookups.
type copyReader struct {
	*transaction
	copy       rankingCopy
	gaps       gapIndex
	byMember   map[string]*positionedRow
	byPosition map[int]*positionedRow
}

// Read implements store.Archive.
func (s *SQL) Read(ctx context.Context, id store.RankingID, queries []store.Query, reply *store.Reply) error {
	reply.Reset()
	return s.runRead(ctx, func(tx *transaction) (err error) {
		r := copyReader{transaction: tx, byMember: map[string]*positionedRow{}, byPosition: map[int]*positionedRow{}}
		if r.copy, err = tx.findCurrentCopy(id); err != nil {
			return err
		}
		if r.gaps, err = s.gapCache.loadIndex(tx, r.copy); err != nil {
			return err
		}
		return r.executeQueries(queries, reply)
	})
}

func (r *copyReader) executeQueries(queries []store.Query, reply *store.Reply) error {
	if err := r.fetchMembers(queries); err != nil {
		return err
	}
	var missingPositions []int
	for i := range queries {
		w, err := r.seekWindow(&queries[i], reply)
		if err != nil {
			return err
		}
		for n := range w.Rows {
			if position := r.gaps.storedPosition(w.First + n); r.byPosition[position] == nil {
				missingPositions = append(missingPositions, position)
			}
		}
		reply.Windows = append(reply.Windows, w)
	}
	if err := r.fetchPositions(missingPositions); err != nil {
		return err
	}
	for i := range queries {
		if err := r.fillWindow(&queries[i], &reply.Windows[i], reply); err != nil {
			return err
		}
	}
	return nil
}

// seekWindow returns the window of q, with its rows allocated but not filled.
func (r *copyReader) seekWindow(q *store.Query, reply *store.Reply) (w store.Window, err error) {
	total := r.gaps.visiblePosition(r.copy.rowCount)
	switch q.Seek {
	case store.Get, store.SeekKey:
		found := r.byMember[q.Key]
		if found != nil {
			w.Found, w.Value = true, reply.CopyBytes(found.Value)
		}
		if q.Seek == store.Get {
			return w, nil
		}
		if found == nil {
			return store.Window{Total: total}, nil
		}
		w.Position = r.gaps.visiblePosition(found.position)
	case store.SeekSortKey:
		next, err := r.findFirstAtOrAfter(slices.Concat(q.Order, []byte(q.Key)))
		if err != nil {
			return w, err
		}
		w.Position = r.gaps.visiblePosition(next.position)
	case store.SeekEnd:
		w.Position = total
	}
	w.Total = total
	if first, end := q.Span(w.Position, total); first < end {
		w.First, w.Rows = first, reply.NewRows(end-first)
	}
	return w, nil
}

// fillWindow sets w.Rows and w.Ahead.
func (r *copyReader) fillWindow(q *store.Query, w *store.Window, reply *store.Reply) (err error) {
	for n := range w.Rows {
		position := r.gaps.storedPosition(w.First + n)
		found := r.byPosition[position]
		if found == nil {
			return fmt.Errorf("laurel_rows is missing position %d of copy %d; restore the database from its backup", position, r.copy.id)
		}
		w.Rows[n] = store.Row{Key: reply.CopyBytes(found.Key), Value: reply.CopyBytes(found.Value)}
	}
	var referenceRow *positionedRow
	switch {
	case !q.Ahead:
	case len(w.Rows) > 0:
		referenceRow = r.byPosition[r.gaps.storedPosition(w.First)]
	case q.Count == 0 && q.Seek == store.SeekKey:
		referenceRow = r.byMember[q.Key]
	case q.Count == 0 && q.Seek == store.SeekSortKey && len(q.Order) >= r.copy.tieLen:
		referenceRow, err = r.findFirstAtOrAfter(q.Order[:r.copy.tieLen])
	}
	if referenceRow != nil {
		w.Ahead = r.gaps.countAhead(referenceRow, q.Table != nil && q.Table.Distinct)
	}
	return err
}

// findFirstAtOrAfter returns the first row, hidden or not, whose sort key is at least sortKey. If there is none,
// it returns a sentinel row positioned after the last.
func (r *copyReader) findFirstAtOrAfter(sortKey []byte) (*positionedRow, error) {
	if len(sortKey) == 0 {
		return &positionedRow{}, nil
	}
	next := &positionedRow{position: r.copy.rowCount, tieStart: r.copy.rowCount, tiesBefore: r.copy.tieCount}
	_, err := r.queryRow(selectRowPrefix+"{index laurel_rows_by_order} WHERE copy_id = ? AND sort_key >= ? ORDER BY sort_key LIMIT 1",
		[]any{r.copy.id, sortKey}, next.scanDestinations()...)
	return next, err
}

func (r *copyReader) fetchMembers(queries []store.Query) error {
	var members []string
	for i := range queries {
		if q := &queries[i]; (q.Seek == store.Get || q.Seek == store.SeekKey) && isStorableMember(q.Key) {
			members = append(members, q.Key)
		}
	}
	slices.Sort(members)
	for chunk := range slices.Chunk(slices.Compact(members), lookupBatchSize) {
		if err := fetchInList(r, "{index laurel_rows_by_member} WHERE copy_id = ? AND member", chunk); err != nil {
			return err
		}
	}
	return nil
}

func (r *copyReader) fetchPositions(positions []int) (err error) {
	slices.Sort(positions)
	for chunk := range slices.Chunk(slices.Compact(positions), lookupBatchSize) {
		if first, last := chunk[0], chunk[len(chunk)-1]; last-first < 2*len(chunk) {
			err = r.fetchRows("WHERE copy_id = ? AND position BETWEEN ? AND ?", r.copy.id, first, last)
		} else {
			err = fetchInList(r, "WHERE copy_id = ? AND position", chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchInList fetches the rows that match "condition IN (values)". It pads values to a power of two, so that few
// distinct statements are prepared and cached.
func fetchInList[T any](r *copyReader, condition string, values []T) error {
	size := 1
	for size < len(values) {
		size *= 2
	}
	args := []any{r.copy.id}
	for i := range size {
		args = append(args, values[min(i, len(values)-1)])
	}
	return r.fetchRows(condition+" IN ("+repeatWithCommas("?", size)+")", args...)
}

// fetchRows adds the visible rows that match condition to r.byMember and r.byPosition.
func (r *copyReader) fetchRows(condition string, args ...any) error {
	rows, err := queryRows(r.transaction, (*positionedRow).scanDestinations, selectRowPrefix+condition, args...)
	for i := range rows {
		if found := &rows[i]; !r.gaps.contains(found.position) {
			r.byMember[string(found.Key)], r.byPosition[found.position] = found, found
		}
	}
	return err
}
