package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"sync"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/budget"
	"github.com/laurel/laurel/internal/serverapi"
)

// DefaultMemoryBudgetBytes is the default of Config.MemoryBudgetBytes.
const DefaultMemoryBudgetBytes = 192 << 20

const (
	// A body of up to maxUnbudgetedBytes costs about as much memory as its connection, and bypasses the budget.
	maxUnbudgetedBytes = 32 << 10
	// copiesPerByte is how many copies of its data a request holds: for example the store's reply, the decoded
	// entries, the response and the redacted response.
	copiesPerByte = 4
	// entriesPerToken is the number of entries that cost one token of a rate limit. A read of up to that many
	// is charged to the memory budget only once the size of its response is known.
	entriesPerToken = 100
	// scanDiscount is how many entries of a sorted scan cost as many tokens as one entry of a page.
	scanDiscount = 10
	// maxEntryBytes is the size of an entry with the longest member and data.
	maxEntryBytes = laurel.MaxMember + laurel.MaxData
	// streamBufferBytes covers the buffers of an import or of a sorted scan, which keep the rest in a temporary
	// file. A sorted scan also needs indexBytesPerEntry for each entry.
	streamBufferBytes  = 24 << 20
	indexBytesPerEntry = 100
)

var errMemoryBudget = laurel.ErrRateLimited.Errorf("this caller's share of the server's memory is in use; retry later, or send fewer large requests concurrently")

// identifyOwner returns the owner of the caller's reservations. All keys of a tenant have the same owner.
func (c *requestContext) identifyOwner() budget.Owner {
	_, callerID := c.selectRateLimiter()
	if c.isRestricted() {
		return budget.Owner{ID: string(c.caller.Role) + " " + callerID, IsRestricted: true}
	}
	return budget.Owner{ID: cmp.Or(serverapi.GetServices(c.db).Keys.FindTenant(callerID), callerID)}
}

// reserveMemory replaces the request's reservation with one of size bytes, for which it waits up to a sixth of
// Config.Timeout. A request holds nothing while it waits, so requests cannot deadlock.
func (c *requestContext) reserveMemory(size int64) error {
	c.reservation.Release()
	ctx, cancel := context.WithTimeout(c.ctx, c.config.Timeout/6)
	defer cancel()
	if c.reservation = c.memory.Reserve(ctx, c.identifyOwner(), size); c.reservation == nil {
		return errMemoryBudget
	}
	return nil
}

// reserveBody reserves the memory for processing a request body of bodyBytes.
func (c *requestContext) reserveBody(bodyBytes int64) error {
	if bodyBytes <= maxUnbudgetedBytes {
		return nil
	}
	// A short batch item takes many times its own size once decoded, but a batch has a bounded number of items.
	itemOverheadBytes := min(16*bodyBytes, laurel.MaxBatch<<10)
	return c.reserveMemory(copiesPerByte*bodyBytes + itemOverheadBytes)
}

// admitRead charges a read of up to entryCount entries to the rate limit and the memory budget.
func (c *requestContext) admitRead(entryCount int) error {
	if entryCount <= entriesPerToken {
		return nil
	}
	if err := c.chargeEntries(entryCount); err != nil {
		return err
	}
	entryBytes := int64(maxEntryBytes)
	if c.paramValue(paramProfiles).boolean {
		entryBytes += laurel.MaxData
	}
	return c.reserveMemory(copiesPerByte * entryBytes * int64(entryCount))
}

// admitSortedScan charges a scan of a whole ranking of entryCount entries to the rate limit and the memory budget.
func (c *requestContext) admitSortedScan(entryCount int) error {
	if err := c.chargeEntries(entryCount / scanDiscount); err != nil {
		return err
	}
	bufferBytes := min(copiesPerByte*maxEntryBytes*int64(entryCount+1), streamBufferBytes)
	return c.reserveMemory(bufferBytes + indexBytesPerEntry*int64(entryCount))
}

// reserveResponse charges body, which stays in memory until the client has read it, in place of the request's
// estimate. It fails only for a GET, because any other request may already have had an effect.
func (c *requestContext) reserveResponse(body []byte) error {
	size := int64(cap(body) + cap(c.requestBuffer))
	if c.reservation != nil {
		c.reservation.Resize(size)
	} else if len(body) > maxUnbudgetedBytes && c.caller != nil && c.route.method == http.MethodGet {
		if c.reservation = c.memory.TryReserve(c.identifyOwner(), size); c.reservation == nil {
			return errMemoryBudget
		}
	}
	return nil
}

// updateReservations charges each large version of a live page once, however many streams hold it.
type updateReservations struct {
	mu       sync.Mutex
	byUpdate map[*laurel.Update]*sharedReservation
}

type sharedReservation struct {
	*budget.Reservation
	streamCount int
}

// retainUpdate charges update, whose encoding has eventBytes, in place of the stream's previous update.
func (s *liveStream) retainUpdate(update *laurel.Update, eventBytes int) error {
	if s.releaseUpdate(); eventBytes <= maxUnbudgetedBytes {
		return nil
	}
	s.liveUpdates.mu.Lock()
	defer s.liveUpdates.mu.Unlock()
	shared := s.liveUpdates.byUpdate[update]
	if shared == nil {
		shared = &sharedReservation{Reservation: s.memory.TryReserve(s.identifyOwner(), copiesPerByte*int64(eventBytes))}
		if shared.Reservation == nil {
			return errMemoryBudget
		}
		s.liveUpdates.byUpdate[update] = shared
	}
	shared.streamCount++
	s.retainedUpdate = update
	return nil
}

func (s *liveStream) releaseUpdate() {
	if s.retainedUpdate == nil {
		return
	}
	s.liveUpdates.mu.Lock()
	defer s.liveUpdates.mu.Unlock()
	shared := s.liveUpdates.byUpdate[s.retainedUpdate]
	if shared.streamCount--; shared.streamCount == 0 {
		shared.Release()
		delete(s.liveUpdates.byUpdate, s.retainedUpdate)
	}
	s.retainedUpdate = nil
}
