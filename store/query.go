package store

import "time"

// Request is one read of one shard.
type Request struct {
	// Version is the expected shard version, and is never 0. On a mismatch the read fails with a
	// *VersionError.
	Version uint64
	Queries []Query
	// Clock requests the store's current time in Reply.Now.
	Clock bool

	// Speculative allows any result that is probably correct, however stale, and "not found" for a plain
	// table, because a commit will verify it. A speculative request contains only Get queries.
	Speculative bool
	// MaxStaleness is the maximum acceptable age of the result.
	MaxStaleness time.Duration
	// Replica allows a replica to serve the read.
	Replica bool
}

// Seek selects how a query finds its position in a table.
type Seek uint8

const (
	// Get looks up the value of Key. Only Window.Found and Window.Value are set.
	Get Seek = iota
	// SeekKey seeks to the row of Key. If there is none, only Window.Total is set.
	SeekKey
	// SeekSortKey seeks to the first row whose sort key is at least the concatenation of Order and Key. Both
	// may be arbitrary bytes: a short Order with an empty Key seeks to the first row with that prefix.
	SeekSortKey
	// SeekStart seeks to position 0.
	SeekStart
	// SeekEnd seeks to the position after the last row.
	SeekEnd
)

// Query seeks to a position and requests the existing rows in [position+From, position+From+Count). From may
// be negative. A store executes a query in one step that can block other callers, so Count should stay below
// about 2,500.
type Query struct {
	Table *Table
	Seek  Seek
	// Ahead requests Window.Ahead.
	Ahead       bool
	Key         string
	Order       []byte
	From, Count int
}

// Window is the result of a Query.
type Window struct {
	// Found and Value describe the row of a Get or SeekKey query.
	Found bool
	Value []byte
	// Position is the zero-based result of the seek. Total is the number of rows in the table.
	Position, Total int
	// Rows are sorted. First is the position of Rows[0], or 0 if Rows is empty.
	Rows  []Row
	First int
	// Ahead is the number of rows that sort before a reference row and are not tied with it. The reference is
	// Rows[0] or, if Count is 0, the row of a SeekKey query or the sort key of a SeekSortKey query, whose
	// Order must then have at least TieLen bytes. Without a reference, Ahead is 0.
	Ahead int
}

// Span returns the range [first, end) of the rows that q requests, given the position of its seek and the
// table's total row count.
func (q *Query) Span(position, total int) (first, end int) {
	first = min(max(position+q.From, 0), total)
	return first, min(max(position+q.From+q.Count, first), total)
}
