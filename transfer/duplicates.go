package transfer

import (
	"hash/maphash"
	"slices"

	"github.com/laurel/laurel/internal/tabular"
)

// A duplicateDetector detects a member that appears twice. It sorts the members' hashes whenever their number has
// quadrupled, which is much faster than a map and still stops soon after the first duplicate.
type duplicateDetector struct {
	seed           maphash.Seed
	hashes         []uint64
	nextCheckCount int
	// duplicateHashes holds the hashes that appeared more than once.
	duplicateHashes map[uint64]bool
}

func newDuplicateDetector() *duplicateDetector {
	return &duplicateDetector{seed: maphash.MakeSeed(), nextCheckCount: 1 << 10, duplicateHashes: map[uint64]bool{}}
}

func (d *duplicateDetector) observe(member string) {
	if len(d.duplicateHashes) > 0 || member == "" {
		return
	}
	if d.hashes = append(d.hashes, maphash.String(d.seed, member)); len(d.hashes) == d.nextCheckCount {
		d.findDuplicateHashes()
	}
}

func (d *duplicateDetector) findDuplicateHashes() {
	slices.Sort(d.hashes)
	for i := 1; i < len(d.hashes); i++ {
		if d.hashes[i] == d.hashes[i-1] {
			d.duplicateHashes[d.hashes[i]] = true
		}
	}
	d.nextCheckCount *= 4
}

// findFirstDuplicate returns the first row without a period whose member appeared in an earlier such row.
func (j *importJob) findFirstDuplicate() (tabular.LocatedCell, error) {
	d, seen := j.analysis.duplicates, map[string]bool{}
	if j.analysis.duplicates = nil; d == nil {
		return tabular.LocatedCell{}, nil
	}
	if d.findDuplicateHashes(); len(d.duplicateHashes) == 0 {
		return tabular.LocatedCell{}, nil
	}
	for row, err := range j.spool.iterateRows(len(j.bindings.all)) {
		if err != nil {
			return tabular.LocatedCell{}, classifyFileError(err)
		}
		if member := row.cells[j.bindings.member.spoolIndex]; j.bindings.period.valueIn(row.cells) == "" && d.duplicateHashes[maphash.String(d.seed, member)] {
			if seen[member] {
				return tabular.LocatedCell{Line: row.line, Cell: member}, nil
			}
			seen[member] = true
		}
	}
	return tabular.LocatedCell{}, nil
}
