package live

import (
	"context"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/background"
)

// maxConcurrentReads is how many pages of one board are read at once, so that one that waits for SQL delays no other.
const maxConcurrentReads = 64

// readerPool refreshes the pages of one board on request. At most one goroutine refreshes a page at a time.
type readerPool struct {
	ctx context.Context

	mu          sync.Mutex
	queue       []*watchedPage
	workerCount int
	// idle is closed when the last worker stops.
	idle chan struct{}
}

// readRequest is the work that has been requested for a page since its last refresh started.
type readRequest struct {
	// scheduled means that the page is in the queue or is being refreshed.
	scheduled bool
	isStale   bool
	initial   *initialRead
}

// markStale requests a read that notifies all watchers of page.
func (r *readerPool) markStale(page *watchedPage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	page.request.isStale = true
	r.scheduleLocked(page)
}

// requestInitialRead requests a read for the new watchers of page only.
func (r *readerPool) requestInitialRead(page *watchedPage) *initialRead {
	r.mu.Lock()
	defer r.mu.Unlock()
	if page.request.initial == nil {
		page.request.initial = &initialRead{Task: background.NewTask()}
	}
	r.scheduleLocked(page)
	return page.request.initial
}

func (r *readerPool) scheduleLocked(page *watchedPage) {
	if page.request.scheduled {
		return
	}
	page.request.scheduled, r.queue = true, append(r.queue, page)
	if r.workerCount == 0 {
		r.idle = make(chan struct{})
	}
	if r.workerCount < maxConcurrentReads {
		r.workerCount++
		go r.runWorker()
	}
}

func (r *readerPool) runWorker() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.queue) > 0 {
		page := r.queue[0]
		r.queue[0], r.queue = nil, r.queue[1:]
		request := page.request
		page.request = readRequest{scheduled: true}

		r.mu.Unlock()
		page.refresh(r.ctx, request.initial, request.isStale)
		r.mu.Lock()

		page.request.scheduled = page.request.isStale || page.request.initial != nil
		if page.request.scheduled {
			r.queue = append(r.queue, page)
		}
	}
	if r.workerCount--; r.workerCount == 0 {
		close(r.idle)
	}
}

// waitUntilIdle waits until all requests have been served, or until timeout, which may be nil, fires.
func (r *readerPool) waitUntilIdle(timeout <-chan time.Time) {
	r.mu.Lock()
	idle := r.idle
	r.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-timeout:
		}
	}
}
