// Package redisstore stores Laurel's boards in Redis 7.0 or later, or in Valkey, as a single server, under
// Sentinel or as a Cluster. Any number of processes may share one store. docs/redis.md describes the URLs, the
// acknowledgement guarantees and the key layout.
//
// A commit is applied exactly once, however often it is sent:
//
//  1. It acquires a writer slot of its shard and an increasing batch number (writer_slots.go), and is encoded
//     as MessagePack (batch.go).
//  2. Concurrent commits to one primary share a pipeline of script calls, followed by INFO and, if the primary
//     has a replica, WAIT (pipeline.go).
//  3. lua/commit.lua compares the old values, writes the rows, appends to the change log, and records the
//     batch number and result in the writer slot.
//  4. The commit is acknowledged once every in-sync replica confirms it (acknowledge.go). A replica that lags
//     for the grace period leaves that set (replica_set.go), and any failover quorum must then still confirm
//     the primary (quorum.go).
//  5. After a transient error the batch is sent again (retry.go). If it was already applied, the script
//     returns the recorded result.
//
// Concurrent reads of one shard are merged into one call (read.go). Package internal/mirror serves frequently
// read tables from memory. The servers' configuration is checked on opening (check.go) and every second
// (health.go). standalone.go follows a failover behind a single address.
package redisstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/internal/mirror"
	"github.com/laurel/laurel/store"
)

// Store is a store.Store in Redis, with an optional in-memory mirror of its frequently read rankings.
type Store struct {
	store.Store
	remote *remoteStore
	mirror *mirror.Store
}

// Open connects to the Redis deployment at url, which has one of these forms:
//
//	redis://[USER:PASSWORD@]HOST[:PORT][/DB]
//	redis+sentinel://[USER:PASSWORD@]HOST[:PORT][,...]/NAME[/DB]
//	redis+cluster://[USER:PASSWORD@]HOST[:PORT][,...]
//
// The scheme rediss instead of redis enables TLS. Open rejects a server that is older than 7.0 or may evict
// any key, and keys that were written by a newer release of Laurel.
func Open(ctx context.Context, url string, options ...Option) (*Store, error) {
	settings := newSettings(options)
	target, err := parseURL(url, &settings)
	if err != nil {
		return nil, fmt.Errorf("invalid Redis URL: %w", err)
	}
	client, err := dialClient(ctx, target)
	if err != nil {
		return nil, err
	}
	settings.sentinels = &target.client
	s := newRemoteStore(client, settings)
	s.ownsClient = true
	if target.mode != rueidis.ClientModeStandalone && s.replicaClient == nil {
		s.replicas.connect = func() (rueidis.Client, error) {
			replicas := *target
			replicas.client.ReplicaOnly = true
			return dialClient(s.ctx, &replicas)
		}
	}
	return s.startStore(ctx)
}

// New creates a store on an existing client, which Close leaves open. The client must route every command that
// is not marked read-only to a primary. A Sentinel client requires WithSentinels or WithReplicas.
func New(ctx context.Context, client rueidis.Client, options ...Option) (*Store, error) {
	settings := newSettings(options)
	if err := settings.validate(); err != nil {
		return nil, err
	}
	if client.Mode() == rueidis.ClientModeSentinel && settings.sentinels == nil && settings.requiredReplicas == autoReplicas {
		return nil, errors.New("a Sentinel client needs the option WithSentinels or WithReplicas")
	}
	return newRemoteStore(client, settings).startStore(ctx)
}

func newStore(r *remoteStore) *Store {
	s := &Store{Store: r, remote: r}
	if config := r.mirror; config.Budget > 0 {
		config.Logger, config.Timeout = r.logger, r.timeout
		s.mirror = mirror.Wrap(r, config)
		s.Store = s.mirror
	}
	return s
}

// Stats counts events since the store was opened.
type Stats struct {
	// Resent counts the times that a commit was sent again after it may already have been applied.
	Resent uint64
	// Unreplicated counts commits that were acknowledged while none of their primary's replicas was in sync.
	Unreplicated uint64
	// Mirror is zero if the mirror is disabled.
	Mirror MirrorStats
}

// MirrorStats holds the mirror's size and counters. docs/mirror.md lists its fields.
type MirrorStats = mirror.Stats

// Stats returns the store's statistics.
func (s *Store) Stats() Stats {
	stats := Stats{Resent: s.remote.resentCount.Load(), Unreplicated: s.remote.unreplicatedCount.Load()}
	if s.mirror != nil {
		stats.Mirror = s.mirror.Stats()
	}
	return stats
}
