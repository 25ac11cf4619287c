// Package moderation implements bans, the review queue and erasure.
//
// A ban and an erasure span many commits and SQL, so neither is atomic. Each first stores a record of its
// intent, and then takes idempotent steps under a lease. If it is interrupted, package maintenance resumes it
// in any process. The steps change the open rankings first and then each closed one separately, so that
// nothing live waits for SQL, and an interruption loses no progress.
//
// # A ban
//
//  1. A schema.Ban row, in the phase BanHiding, refuses the member's submits.
//  2. The member's entries in the store move to schema.HiddenEntriesTable, and those in the archive are marked hidden.
//  3. The phase becomes BanComplete. Lifting a ban reverses step 2 in the phase BanLifting, and deletes the row.
//
// # An erasure
//
//  1. A schema.ErasureJob is stored in the catalog shard.
//  2. The profile is deleted, and a tombstone written.
//  3. The member is deleted from the archive, every board, the event queues and the audit trail, from the
//     archive again, and from the backup.
//  4. The job is deleted.
package moderation

import (
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/store"
)

// Deps are the dependencies of a Service.
type Deps struct {
	// Scrubber is nil if the store retains no deleted rows.
	Scrubber     store.Scrubber
	Catalog      *board.Catalog
	SystemShards *system.Shards
	Leases       *system.Leases
	Archive      *system.ArchiveProvider
	Profiles     *profile.Service
	Queries      *query.Service
	Writes       *write.Service
	Recovery     *recovery.Service
	Logger       *background.Logger
}

// Service bans, reviews and erases.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }
