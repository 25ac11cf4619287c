// Package reconcile makes rankings equal to a source of truth while they are being written. It implements
// rebuild, verify, refresh and read-through, and package boardcopy uses its Reconciler too.
//
// A Reconciler runs like this:
//
//  1. A writeTracker starts to follow the board's change logs.
//  2. A Feed sends pages of ExpectedEntry values. Workers compare each page with the stored entries.
//  3. The differences are written as compare-and-swaps, except those of members who were written since step 1,
//     or who are banned or erased.
//  4. Only when the feed has ended without error are the members that it lacks removed, so readers never see
//     a ranking empty.
//  5. If the feed is a source, the orphans, which are the rankings that it lacks, are reported or pruned.
package reconcile

import (
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Catalog  *board.Catalog
	Leases   *system.Leases
	Archive  *system.ArchiveProvider
	Profiles *profile.Service
	Recovery *recovery.Service
	// Tasks runs the loads of read-through, which in-flight submits wait for.
	Tasks *background.Group
	Clock *clock.Clock

	// Source, which may be nil, and MaxNesting come from the Config.
	Source     laureltype.Source
	MaxNesting int
}

// Service reconciles rankings with sources.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }

// GetLeaseName returns the lease that a rebuild or a copy of the board with boardID holds.
func GetLeaseName(boardID string) string { return "rebuild " + boardID }
