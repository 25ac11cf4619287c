package redisstore

import "time"

// WithGracePeriod sets how long commits wait for a missing replica.
func WithGracePeriod(grace time.Duration) Option {
	return func(s *storeSettings) { s.gracePeriod = grace }
}

// CollectGarbage collects garbage in every shard as if it were idle.
func (s *Store) CollectGarbage() { s.remote.collectGarbage(0) }

// WithEagerMirror makes the mirror load every ordered table on its first query.
func WithEagerMirror() Option { return func(s *storeSettings) { s.mirror.Eager = true } }
