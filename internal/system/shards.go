// Package system provides the state that belongs to no board: the system shards, leases, and the pairing of
// a store with its SQL archive.
//
// A system shard is created by its first write, and reads as empty until then. If the store has a backup, a
// missing shard may instead have been lost, so every access first restores it through Shards.Restore.
package system

import (
	"context"
	"errors"

	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/store"
)

// Deps are the dependencies of Shards.
type Deps struct {
	Store   store.Store
	Limiter *commit.Limiter
	Logger  *background.Logger
	// HasBackup means that the store is backed up to SQL.
	HasBackup bool
}

// Shards is the set of system shards of a store.
type Shards struct {
	Catalog, Leases, Keys, Audit, Events *Shard
	Profiles                             []*Shard
	// Persistent lists the shards that a backup includes. The catalog is last, so that a restore or a backup
	// has everything else in place before it.
	Persistent []*Shard
	// Restore restores the missing shards from the backup. It must be set before use if Deps.HasBackup is.
	Restore func(context.Context) error

	deps Deps
}

// NewShards returns the system shards of a store. It does not access the store.
func NewShards(deps Deps) *Shards {
	s := &Shards{deps: deps}
	for i := range schema.ProfileShardCount {
		s.Profiles = append(s.Profiles, s.addShard(schema.ProfileShard(i), schema.ProfilesTable, schema.TombstonesTable))
	}
	s.Leases = s.addShard(schema.LeasesShard)
	s.Keys = s.addShard(schema.KeysShard, schema.KeysTable, schema.MetaTable)
	s.Audit = s.addShard(schema.AuditShard, schema.AuditTable)
	s.Events = s.addShard(schema.EventsShard, schema.WebhooksTable, schema.DeliveriesTable, schema.MetaTable)
	s.Catalog = s.addShard(schema.CatalogShard, schema.BoardsTable, schema.MetaTable, schema.DiscardedTable, schema.ErasuresTable)
	// These writes are small, and a full store must accept them to free memory or to revoke a key.
	for _, shard := range []*Shard{s.Catalog, s.Leases, s.Keys} {
		shard.queue.Target.HighPriority = true
	}
	return s
}

func (s *Shards) addShard(name string, backupTables ...*store.Table) *Shard {
	shard := &Shard{
		Name:         name,
		BackupTables: backupTables,
		store:        s.deps.Store,
		limiter:      s.deps.Limiter,
		owner:        s,
	}
	shard.queue.Target = &commit.Target{Store: s.deps.Store, Shard: name, OnVersionMismatch: shard.createOrRestore}
	if len(backupTables) > 0 {
		s.Persistent = append(s.Persistent, shard)
		if s.deps.HasBackup {
			shard.restore = func(ctx context.Context) error { return s.Restore(ctx) }
		}
	}
	return shard
}

// ErrRestoring is the cause of ErrUnavailable while lost data is being restored.
var ErrRestoring = errors.New("the store lost its data and is being restored from its backup; retry shortly")

// IsShardLost reports whether a shard that should exist, and is at version, is missing or not yet restored.
func IsShardLost(version uint64) bool { return version == 0 || backup.IsRestoring(version) }

// WaitForDurability returns once everything that reads of a shard have returned is durable.
//
// Redis exposes a commit before a replica has it. An operation that finds its work already done, by an
// earlier attempt that was never confirmed, must therefore end with this call.
func WaitForDurability(ctx context.Context, st store.Store, shard string, version uint64) error {
	if !st.Capabilities().Volatile {
		return nil
	}
	return st.Commit(ctx, shard, &store.Batch{Version: version, HighPriority: true}, new(store.Reply))
}
