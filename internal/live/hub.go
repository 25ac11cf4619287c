// Package live keeps watched pages up to date.
//
//  1. Watchers of the same view and query share one watchedPage, which is read once for all of them.
//  2. Each board with watchers has one boardFollower. It tails the change logs, and marks the pages whose
//     ranking was written as stale.
//  3. A readerPool rereads the stale pages.
//  4. If a page differs, its watchers are notified, a few at a time. A slow watcher skips to the latest page.
package live

import (
	"context"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Hub.
type Deps struct {
	Queries *query.Service
	Jobs    *background.Group
	Logger  *background.Logger
	// MaxWatchers and Interval are Caps.Watchers and Config.LiveInterval.
	MaxWatchers int
	Interval    time.Duration
}

// Hub tracks the watched boards and pages of one process.
type Hub struct {
	deps Deps
	// largePublicRead has an element while a large page with only public fields is being read.
	largePublicRead chan struct{}

	mu           sync.Mutex
	followers    map[*board.Handle]*boardFollower
	watcherCount int
}

// NewHub returns a Hub without watchers.
func NewHub(deps Deps) *Hub {
	return &Hub{deps: deps, largePublicRead: make(chan struct{}, 1), followers: map[*board.Handle]*boardFollower{}}
}

// CountWatchers returns the number of open watchers.
func (h *Hub) CountWatchers() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watcherCount
}

// Watch starts to watch the page of view that pageQuery selects. Past Deps.MaxWatchers it returns ErrRateLimited.
func (h *Hub) Watch(view board.View, pageQuery laureltype.PageQuery) (*Watcher, error) {
	if err := query.NormalizePageQuery(&pageQuery); err != nil {
		return nil, err
	}
	view.At = view.At.UTC() // so that equal times are equal keys

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watcherCount >= h.deps.MaxWatchers {
		return nil, laureltype.ErrRateLimited.Errorf("this process already has %d live watchers, which is the cap; retry later, or raise the cap", h.deps.MaxWatchers)
	}
	follower := h.getOrStartFollower(view.Handle)
	if follower == nil {
		return nil, apierror.ErrClosed
	}
	h.watcherCount++
	return &Watcher{page: follower.joinPage(pageKey{view: view, query: pageQuery})}, nil
}

// joinPage counts one more watcher of the page with key. The caller holds Hub.mu.
func (f *boardFollower) joinPage(key pageKey) *watchedPage {
	page := f.pages[key]
	if page == nil {
		page = newWatchedPage(key, f)
		f.pages[key] = page
	}
	page.watcherCount++
	return page
}

// switchToPublicPage moves one watcher from page to its equivalent that has only public fields.
func (h *Hub) switchToPublicPage(page *watchedPage) (*watchedPage, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	follower := h.getOrStartFollower(page.view.Handle)
	if follower == nil {
		return page, apierror.ErrClosed
	}
	publicPage := follower.joinPage(pageKey{view: page.view, query: page.query, isPublicOnly: true})
	if page.watcherCount--; page.watcherCount == 0 {
		h.removePageLocked(page)
	}
	return publicPage, nil
}

// getOrStartFollower returns nil if the DB is closed. The caller holds h.mu.
func (h *Hub) getOrStartFollower(handle *board.Handle) *boardFollower {
	if h.deps.Jobs.Context().Err() != nil {
		return nil
	}
	if follower := h.followers[handle]; follower != nil {
		return follower
	}
	follower := &boardFollower{hub: h, handle: handle, pages: map[pageKey]*watchedPage{}}
	follower.readers.ctx, follower.stop = context.WithCancel(h.deps.Jobs.Context())
	if !h.deps.Jobs.Go(follower.run) {
		follower.stop()
		return nil
	}
	h.followers[handle] = follower
	return follower
}

func (h *Hub) removeWatcher(page *watchedPage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watcherCount--
	if page.watcherCount--; page.watcherCount == 0 {
		h.removePageLocked(page)
	}
}

// removePage prevents new watchers from joining a page that has failed permanently.
func (h *Hub) removePage(page *watchedPage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.removePageLocked(page)
}

func (h *Hub) removePageLocked(page *watchedPage) {
	follower := page.follower
	if follower.pages[page.pageKey] != page {
		return
	}
	delete(follower.pages, page.pageKey)
	if len(follower.pages) == 0 {
		follower.stop()
		delete(h.followers, follower.handle)
	}
}
