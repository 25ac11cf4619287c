package store

import (
	"slices"
	"time"
)

// Reply receives the result of a Request or a Batch. It owns the buffers of its windows and reuses them after
// Reset, so that a read does not allocate.
type Reply struct {
	// Windows has one element for each query.
	Windows []Window
	// Applied has one element for each group of a batch.
	Applied []bool
	// Now is the store's current time, if Request.Clock was set.
	Now time.Time
	// Before and After are the log positions immediately before and after a batch, and are equal if it
	// changed nothing. They let a follower skip fetching its own commit. A store may leave both zero.
	Before, After Position

	bytes []byte
	rows  []Row
}

// Reset empties the reply and invalidates every slice taken from it.
func (r *Reply) Reset() {
	r.Windows, r.Applied, r.Now = r.Windows[:0], r.Applied[:0], time.Time{}
	r.Before, r.After = Position{}, Position{}
	r.bytes, r.rows = r.bytes[:0], r.rows[:0]
}

// CopyBytes copies b into the reply's buffer.
func (r *Reply) CopyBytes(b []byte) []byte {
	start := len(r.bytes)
	r.bytes = append(r.bytes, b...)
	return r.bytes[start:len(r.bytes):len(r.bytes)]
}

// NewRows returns n rows from the reply's buffer. The caller must overwrite each of them.
func (r *Reply) NewRows(n int) []Row {
	start := len(r.rows)
	r.rows = slices.Grow(r.rows, n)[:start+n]
	return r.rows[start : start+n : start+n]
}
