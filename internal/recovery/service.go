// Package recovery keeps a backup in SQL of a store that can lose data, which is Redis, and restores it.
// Package backup has the format and the replication of one shard. This package knows which shards and tables
// there are, and in which order they must be saved.
//
//  1. One process at a time, under a lease, follows the change log of every shard (FollowStore).
//  2. A ban, and a change to the catalog, the keys or the event queues, is also backed up before it is acknowledged
//     (SyncCatalog, SyncKeys, SyncEvents). A new board's shards are saved before the catalog that names them.
//  3. A call that finds a shard missing starts its restore (RestoreSystemShards, RestoreBoard), and returns
//     ErrUnavailable until that has finished.
//
// Without a backup, the methods that save do nothing and those that restore return an error.
package recovery

import (
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/store"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Store        store.Store
	SystemShards *system.Shards
	Archive      *system.ArchiveProvider
	Leases       *system.Leases
	Catalog      *board.Catalog
	// Jobs stops when the DB starts to close. Tasks runs the restores, which in-flight writes wait for.
	Jobs, Tasks *background.Group
	Logger      *background.Logger

	// HasBackup means that the store is volatile and has an archive.
	HasBackup bool
	// WaitForRestores makes calls wait until a restore ends, for a DB that may be closed as soon as they return.
	WaitForRestores bool
}

// Service backs up and restores a store.
type Service struct {
	deps Deps
	// replicator is nil without a backup.
	replicator *backup.Replicator
}

// NewService returns a Service.
func NewService(deps Deps) *Service {
	s := &Service{deps: deps}
	if deps.HasBackup {
		s.replicator = &backup.Replicator{
			Store: deps.Store, Backups: deps.Archive.GetUnverified(), Logger: deps.Logger.Logger, BeforeNewChain: deps.Archive.VerifyOwner,
		}
	}
	return s
}

// HasBackup reports whether the store has a backup.
func (s *Service) HasBackup() bool { return s.replicator != nil }
