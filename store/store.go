// Package store defines the interface between Laurel's business logic and its storage back ends.
//
// A store knows nothing about operators, periods or formulas. It contains shards, a shard contains tables,
// and a table maps keys to values and can keep its rows sorted. The shard is the unit of atomicity: each
// [Batch] and each [Request] sees a single state of one shard.
//
// Writers use optimistic concurrency control:
//
//  1. Read the current values with [Store.Read]. The read may be speculative.
//  2. Compute the new values, and send them to [Store.Commit] as compare-and-swap operations ([Swap]).
//  3. Retry each [Group] that [Reply.Applied] reports as not applied, starting from its current values.
//
// Reads and commits also carry the shard version that the caller expects. Changing the version therefore
// rejects every caller that still uses the previous one.
//
// Package storetest verifies that an implementation meets this contract.
package store

import (
	"context"
	"time"
)

// Store is a storage back end. It is safe for concurrent use, and retains no reference to its arguments after
// a call returns.
//
// A shard name has 1-64 characters from a-z, 0-9, '.' and '-', and never contains user-supplied text.
type Store interface {
	// Commit resets reply, applies batch, and then executes the batch's queries into reply. When it returns
	// nil, everything that the batch wrote or compared is durable, and visible to every later call in any
	// process. The batch is applied at most once, even if the store resends it. Any error other than
	// ErrOutcomeUnknown means that nothing was written.
	Commit(ctx context.Context, shard string, batch *Batch, reply *Reply) error

	// Read resets reply and executes all queries of request against one snapshot of the shard. Only a request
	// with more than Capabilities.SnapshotQueries queries may see several snapshots.
	Read(ctx context.Context, shard string, request *Request, reply *Reply) error

	// Scan returns approximately limit rows of table, in unspecified order, and the cursor for the next call.
	// Pass "" to start; next is "" at the end. A row that exists throughout the scan is returned at least
	// once, and a page before the end may be empty. The caller owns the rows. A Volatile store always returns
	// rows together with a cursor built by JoinCursor.
	Scan(ctx context.Context, shard string, table *Table, cursor string, limit int) (rows []Row, next string, err error)

	// Tail returns the changes committed after the position after, blocking for up to wait until there is
	// one. If after is the zero Position, it immediately returns the current position and no changes. The log
	// is bounded: if it no longer continues from after, the error is ErrLogGap or ErrLogRewound.
	Tail(ctx context.Context, shard string, after Position, wait time.Duration) (Log, error)

	// Capabilities returns the same value on every call.
	Capabilities() Capabilities

	// Close waits for in-flight commits. Later calls fail with ErrUnavailable.
	Close() error
}

// Capabilities describes a store's guarantees, and the load that saturates it without stalling it.
type Capabilities struct {
	// MaxConcurrentBatches is the useful number of in-flight batches per shard.
	MaxConcurrentBatches int
	// BatchRows is the recommended number of rows that one batch compares or writes.
	BatchRows int
	// SnapshotQueries is the maximum number of queries that Read executes against one snapshot, or 0 if there
	// is no limit.
	SnapshotQueries int
	// Volatile is true if the store can lose acknowledged writes, and so needs continuous backup.
	Volatile bool
}

// Maximum lengths, in bytes, of a table name, a key and a value.
const (
	MaxTableName = 512
	MaxKey       = 1024
	MaxValue     = 64 << 10
)

// Table is a table descriptor. A table exists only while it has rows. Its descriptor may change only while it
// is empty, except that Distinct may be set to false at any time.
//
// Names, keys and values are arbitrary non-empty byte strings.
type Table struct {
	Name string
	// Ordered tables sort their rows bytewise by sort key: the first OrderLen bytes of the value, followed by
	// the key. A plain (unordered) table supports only Get queries, and may be much larger than memory.
	Ordered  bool
	OrderLen int
	// TieLen is the length of the value prefix that tied rows share. It is at most OrderLen.
	TieLen int
	// Distinct makes Window.Ahead count each group of tied rows once.
	Distinct bool
	// GetsOnly marks a table that is Ordered only so that it stays in memory. It receives only Get queries
	// and queries for its Total, so the store does not need to sort it.
	GetsOnly bool
}

// Row is a key-value pair of a table.
type Row struct {
	Key, Value []byte
}
