// Package hashset records which rows have been seen, using a fixed number of bytes per row.
package hashset

import "hash/maphash"

// Set stores the 128-bit hashes of rows, so collisions are negligible. The zero value is an empty set.
type Set struct {
	// hashes maps the high half of each hash to its low half, which uses a third less memory than a set of
	// pairs. Hashes with the same high half are resolved by linear probing.
	hashes map[uint64]uint64
}

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func hashRow[K string | []byte](table string, key K) (high, low uint64) {
	row := [2]string{table, string(key)}
	return maphash.Comparable(seeds[0], row), maphash.Comparable(seeds[1], row)
}

// findSlot returns the map key that holds the hash or, if it is absent, the first free key.
func (s *Set) findSlot(high, low uint64) (slot uint64, found bool) {
	for slot = high; ; slot++ {
		if other, occupied := s.hashes[slot]; !occupied || other == low {
			return slot, occupied
		}
	}
}

// Add adds the row identified by table and key to s, and reports whether it was absent.
func Add[K string | []byte](s *Set, table string, key K) bool {
	if s.hashes == nil {
		s.hashes = map[uint64]uint64{}
	}
	high, low := hashRow(table, key)
	slot, found := s.findSlot(high, low)
	s.hashes[slot] = low
	return !found
}

// Has reports whether the row has been added.
func Has[K string | []byte](s *Set, table string, key K) bool {
	_, found := s.findSlot(hashRow(table, key))
	return found
}
