package archive

import (
	"cmp"
	"slices"
	"sort"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A gapIndex converts between a copy's stored positions and its visible positions, which skip hidden and erased
// rows.
type gapIndex struct {
	// positions holds the stored positions of hidden and erased rows. emptyTies holds the start positions of the
	// tie groups without a visible row. Both are sorted.
	positions, emptyTies []int
}

// A gapCache avoids loading a copy's gapIndex on every read. Gaps change only under copiesLock, so an entry is
// valid while that lock's use count is unchanged.
type gapCache struct {
	byCopy *lru.Cache[int64, gapCacheEntry]
}

type gapCacheEntry struct {
	index    gapIndex
	lockUses int64
}

func newGapCache() gapCache {
	const capacity = 1024
	byCopy, _ := lru.New[int64, gapCacheEntry](capacity) // fails only for a capacity below 1
	return gapCache{byCopy}
}

func (cache gapCache) loadIndex(tx *transaction, r rankingCopy) (gapIndex, error) {
	var lockUses int64
	if _, err := tx.queryRow("SELECT uses FROM laurel_locks WHERE name = ?", []any{copiesLock}, &lockUses); err != nil {
		return gapIndex{}, err
	}
	if cached, found := cache.byCopy.Get(r.id); found && cached.lockUses == lockUses {
		return cached.index, nil
	}
	g, err := tx.loadGapIndex(r)
	if err == nil {
		cache.byCopy.Add(r.id, gapCacheEntry{g, lockUses})
	}
	return g, err
}

func (tx *transaction) loadGapIndex(r rankingCopy) (g gapIndex, err error) {
	type gap struct{ position, tieStart, nextTieStart int }
	const columns = `SELECT r.position, r.tie_start,
		COALESCE((SELECT n.tie_start FROM laurel_rows n WHERE n.copy_id = r.copy_id AND n.position = r.position + 1), -1) `
	rows, err := queryRows(tx, func(g *gap) []any { return []any{&g.position, &g.tieStart, &g.nextTieStart} },
		columns+`FROM laurel_rows r {index laurel_rows_by_member} WHERE r.copy_id = ? AND r.member IS NULL UNION ALL `+
			columns+`FROM laurel_hidden h CROSS JOIN laurel_rows r {index laurel_rows_by_member}
			WHERE h.board_id = ? AND r.copy_id = ? AND r.member = h.member`,
		r.id, r.boardID, r.id)
	slices.SortFunc(rows, func(a, b gap) int { return cmp.Compare(a.position, b.position) })
	for i, row := range rows {
		g.positions = append(g.positions, row.position)
		endsTie, start := row.nextTieStart != row.tieStart, i-(row.position-row.tieStart)
		if endsTie && start >= 0 && rows[start].position == row.tieStart {
			g.emptyTies = append(g.emptyTies, row.tieStart)
		}
	}
	return g, err
}

func (g *gapIndex) contains(stored int) bool {
	_, found := slices.BinarySearch(g.positions, stored)
	return found
}

// visiblePosition returns the number of visible rows before the stored position.
func (g *gapIndex) visiblePosition(stored int) int {
	return stored - sort.SearchInts(g.positions, stored)
}

// storedPosition returns the stored position of the row at the visible position.
func (g *gapIndex) storedPosition(visible int) int {
	return visible + sort.Search(len(g.positions), func(i int) bool { return g.positions[i]-i > visible })
}

// countAhead returns the number of visible rows before the tie group of r or, if distinct is set, the number of
// visible tie groups.
func (g *gapIndex) countAhead(r *positionedRow, distinct bool) int {
	if distinct {
		return r.tiesBefore - sort.SearchInts(g.emptyTies, r.tieStart)
	}
	return g.visiblePosition(r.tieStart)
}
