package store

// PositionSet records the log positions that a follower has passed, using 8 bytes for each.
//
// A scan may see writes that the store later loses and that the follower never receives. To detect this, the
// follower:
//
//  1. Creates a PositionSet before it starts the scan.
//  2. Fetches a page, and then reads the log up to an end position that was fetched after the page, calling
//     Extend for each Log.
//  3. Keeps the page only if the set contains the page's position.
type PositionSet struct {
	firstSeq uint64
	marks    []uint64
}

// NewPositionSet returns a set that contains only position, the follower's current position.
func NewPositionSet(position Position) *PositionSet {
	return &PositionSet{firstSeq: position.Seq, marks: []uint64{position.Mark}}
}

// Extend adds the Marks of the follower's next Log.
func (s *PositionSet) Extend(marks ...uint64) { s.marks = append(s.marks, marks...) }

// Has reports whether the follower has passed p. Every set contains the zero Position.
func (s *PositionSet) Has(p Position) bool {
	i := p.Seq - s.firstSeq
	return p == Position{} || i < uint64(len(s.marks)) && s.marks[i] == p.Mark
}
