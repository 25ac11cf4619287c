// Package lifecycle closes, archives, evicts, reopens and deletes rankings, expires inactive members, and
// moves events out of the outboxes.
//
// # The state machine
//
// Each shard has a schema.RankingState for each ranking, which every write compares and every read sees:
//
//	absent -> open -> fenced -> archived -> evicted -> deleting -> absent
//	            ^        |          |          |
//	            +---- reloaded <----+---- reloading       (a late write reopens it)
//
// A fenced ranking accepts no writes. A fenced or archived ranking can also go straight to deleting.
// Every shard reaches a phase before any takes the next. Entries are written only in the open phase, so while
// any shard lacks its entries, the archive's copy is the current one. Each transition is a compare-and-swap
// (board.StateTx) that any process may make or repeat; leases only avoid duplicate work. The functions named
// stepX add one transition to a board.StateTx, and run inside board.Compiled.ApplyUntilStable.
//
// # Closing a period
//
//  1. Package maintenance calls PollPendingWork, which finds that the period's end plus close_after has passed
//     on both the store's clock and the process's, and then CloseDue. View.Close calls Service.Close instead.
//  2. closePeriodOrScope fences the period's marker. From then on, only a backfill can add a ranking to the period.
//  3. It fences each ranking of the period (stepFence), which stops the writes to it.
//  4. It writes the period.closed event to the outbox, in the commit that clears the marker's EventPending.
//  5. ArchiveDue copies each fenced ranking to SQL (stepArchive). After the spec's keep it evicts the ranking
//     from the store (stepEvict), and after delete_after it deletes it (stepDelete).
//  6. DrainOutbox hands the event to package delivery.
//
// A late write, or a ban, calls Reopen. The ranking then closes again, with a period.revised event.
package lifecycle

import (
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/delivery"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/internal/system"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Archive    *system.ArchiveProvider
	Deliveries *delivery.Service
	Profiles   *profile.Service
	Logger     *background.Logger
}

// Service runs the lifecycle of rankings.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }
