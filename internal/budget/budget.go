// Package budget divides a number of bytes of memory among the requests of a server.
//
// Three rules keep it fair:
//
//   - Restricted owners, of which anyone can create many, together hold at most half of the capacity.
//   - An owner that already holds bytes gets at most three fifths of what the other owners leave.
//   - One reservation counts as at most two fifths of its owner's limit, so that a request of any size can run.
package budget

import (
	"context"
	"slices"
	"sync"
)

// Owner identifies the caller that a reservation is charged to.
type Owner struct {
	ID           string
	IsRestricted bool
}

// Budget is safe for concurrent use.
type Budget struct {
	capacity int64

	mu                         sync.Mutex
	usedBytes, restrictedBytes int64
	bytesByOwner               map[Owner]int64
	// waiters is in order of arrival.
	waiters []*Reservation
}

// Reservation is a number of bytes that one owner holds. The nil Reservation holds none.
type Reservation struct {
	budget *Budget
	owner  Owner
	size   int64
	// granted is closed when a waiting reservation has been charged.
	granted chan struct{}
}

// New returns a Budget of capacity bytes.
func New(capacity int64) *Budget {
	return &Budget{capacity: capacity, bytesByOwner: map[Owner]int64{}}
}

// TryReserve returns nil if size bytes are not available to owner now.
func (b *Budget) TryReserve(owner Owner, size int64) *Reservation {
	r := &Reservation{budget: b, owner: owner, size: b.clampSize(owner, size)}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.tryCharge(r) {
		return nil
	}
	return r
}

// Reserve waits until size bytes are available to owner. It returns nil if ctx ends first.
func (b *Budget) Reserve(ctx context.Context, owner Owner, size int64) *Reservation {
	r := &Reservation{budget: b, owner: owner, size: b.clampSize(owner, size), granted: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tryCharge(r) {
		return r
	}
	b.waiters = append(b.waiters, r)
	b.mu.Unlock()
	select {
	case <-r.granted:
	case <-ctx.Done():
	}
	b.mu.Lock()
	if index := slices.Index(b.waiters, r); index >= 0 {
		b.waiters = slices.Delete(b.waiters, index, index+1)
		return nil
	}
	return r
}

// Resize sets the size of r to that of memory which is already allocated, and so neither waits nor fails.
func (r *Reservation) Resize(size int64) {
	if r == nil {
		return
	}
	b := r.budget
	size = b.clampSize(r.owner, size)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.addBytes(r.owner, size-r.size)
	r.size = size
	b.waiters = slices.DeleteFunc(b.waiters, func(waiter *Reservation) bool {
		isCharged := b.tryCharge(waiter)
		if isCharged {
			close(waiter.granted)
		}
		return isCharged
	})
}

// Release returns the bytes of r to the budget. It may be called more than once.
func (r *Reservation) Release() { r.Resize(0) }

func (b *Budget) clampSize(owner Owner, size int64) int64 {
	if owner.IsRestricted {
		return min(size, b.capacity/5)
	}
	return min(size, b.capacity/5*2)
}

// tryCharge charges r if the rules allow it. The caller holds b.mu.
func (b *Budget) tryCharge(r *Reservation) bool {
	freeBytes, heldBytes := b.capacity-b.usedBytes, b.bytesByOwner[r.owner]
	if r.owner.IsRestricted {
		freeBytes = min(freeBytes, b.capacity/2-b.restrictedBytes)
	}
	if r.size > freeBytes || heldBytes > 0 && heldBytes+r.size > (freeBytes+heldBytes)/5*3 {
		return false
	}
	b.addBytes(r.owner, r.size)
	return true
}

func (b *Budget) addBytes(owner Owner, delta int64) {
	b.usedBytes += delta
	if owner.IsRestricted {
		b.restrictedBytes += delta
	}
	if b.bytesByOwner[owner] += delta; b.bytesByOwner[owner] == 0 {
		delete(b.bytesByOwner, owner)
	}
}
