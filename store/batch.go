package store

import (
	"bytes"
	"time"
)

// Batch is one commit to one shard. Its parts are applied in field order. A row must not appear in it more
// than once.
type Batch struct {
	// Version is the expected shard version; on a mismatch the commit fails with a *VersionError. A shard
	// that does not exist has version 0, and accepts only a batch that sets NewVersion.
	Version uint64
	// NewVersion, if nonzero, becomes the shard's version. Setting it is the only way to create a shard.
	NewVersion uint64
	// Destroy deletes the shard and all of its data. The only other field that may be set is Version. If the
	// deletion fails partway, resending the batch with the same Version completes it.
	Destroy bool
	// HighPriority marks a small batch that is a step toward freeing memory. A store that is out of memory
	// accepts it whenever possible, like a batch with Drops or Destroy.
	HighPriority bool

	// Shared lists the swaps that are preconditions of the whole batch. If the Old value of any of them does
	// not match, the commit fails with ErrConflict.
	Shared []Swap
	// Drops lists the tables to truncate, which is fast regardless of their size. The batch must not contain
	// a swap on any of them.
	Drops []*Table
	// Groups are applied independently, each one atomically. A group is skipped if the Old value of any of
	// its swaps does not match. Reply.Applied reports the outcomes.
	Groups []Group
	// Queries are executed against the state after the batch, or against a later state.
	Queries []Query
}

// Group is a set of swaps, those of one member, that is applied atomically.
type Group struct {
	Swaps []Swap
	// WaitTime is how long this group has been conflicting with other writers, or 0 on the first attempt. A
	// store shared by several processes gives priority to the longest waiter: it may briefly reject other
	// processes' groups that start with the same row.
	WaitTime time.Duration
}

// Swap is a compare-and-swap on one row: if its value is Old, set it to New. An empty value means that the
// row does not exist. If New equals Old, the swap only compares.
type Swap struct {
	Table    *Table
	Key      string
	Old, New []byte
}

// IsWrite reports whether the swap changes its row.
func (s *Swap) IsWrite() bool { return !bytes.Equal(s.Old, s.New) }
