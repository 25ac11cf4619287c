package store

import "context"

// Scrubber is an optional interface of a [Store] that retains deleted rows in its files or change log.
type Scrubber interface {
	// Scrub returns once no row that was deleted or overwritten in shards before the call remains in any file, key
	// or change log of the store. Followers of the log that are up to date keep their position; those that are
	// behind may get [ErrLogGap]. Missing shards are skipped.
	Scrub(ctx context.Context, shards []string) error
}
