package store

import (
	"errors"
	"fmt"
)

var (
	// ErrConflict means that the Old value of a shared swap did not match. Nothing was written.
	ErrConflict = errors.New("the batch conflicts with a concurrent write")
	// ErrUnavailable means that the store could not execute the call. Nothing was written.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrOutcomeUnknown means that a batch may or may not have been applied.
	ErrOutcomeUnknown = errors.New("the store did not confirm the write")
	// ErrLogGap means that the log was trimmed or rewound past the requested position. The follower must
	// resynchronize from scratch.
	ErrLogGap = errors.New("the change log does not continue from that position")
	// ErrLogRewound wraps ErrLogGap. It is returned by a store that can detect that it rolled back to an
	// older state.
	ErrLogRewound = fmt.Errorf("%w: the store rolled back to an older state", ErrLogGap)
)

// VersionError means that the shard's version differs from the expected version. Nothing was written. Scan
// and Tail, which take no version, return it if the shard does not exist.
type VersionError struct {
	// Actual is the shard's version, or 0 if it does not exist.
	Actual uint64
}

func (e *VersionError) Error() string {
	if e.Actual == 0 {
		return "the shard does not exist"
	}
	return fmt.Sprintf("the shard is at version %d", e.Actual)
}
