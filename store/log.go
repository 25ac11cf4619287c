package store

// Position identifies a state of a shard in its change log.
type Position struct {
	// Seq is a sequence number that increases by one with each log entry.
	Seq uint64
	// Mark is a nonzero random value. It distinguishes a log that was rewound and rewritten from the original
	// log at the same Seq.
	Mark uint64
}

// Log is a contiguous range of a shard's change log that contains only complete commits. The caller may
// retain it but must not modify it.
type Log struct {
	Changes []Change
	// End is the position after the last change, and Version is the shard's version at that position.
	End     Position
	Version uint64
	// Marks lists the Mark of each position up to End, for PositionSet.Extend. Only a Volatile store sets it.
	Marks []uint64
	// More is true if the log already has entries after End.
	More bool
}

// Change is the new value of a row. Applying it is idempotent. An empty Value deletes the row, and an empty
// Key truncates the table.
type Change struct {
	Table      string
	Key, Value []byte
}
