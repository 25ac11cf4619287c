package live

import (
	"context"
	"iter"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/laureltype"
)

// Watcher is one consumer of a page. It is not safe for concurrent use.
type Watcher struct {
	page *watchedPage
	// last is the version that Next returned last, and lastNotification the notification that it came from.
	last             *pageVersion
	lastNotification *notification
	closed           bool
}

// Next returns the current page the first time, and afterwards waits until the page differs from the last
// one that it returned. It may be called again after the error of ctx. If the ctx of the first call derives from
// query.WithPublicOnly, every page has only public fields.
func (w *Watcher) Next(ctx context.Context) (_ *laureltype.Update, err error) {
	if w.last == nil {
		if query.IsPublicOnly(ctx) {
			if w.page, err = w.page.follower.hub.switchToPublicPage(w.page); err != nil {
				return nil, err
			}
		}
		version, err := w.page.readInitial(ctx)
		if err != nil {
			return nil, err
		}
		w.last = version
		return &version.Update, nil
	}
	for ctx.Err() == nil {
		current := w.page.notification.Load()
		if current.err != nil {
			return nil, current.err
		}
		if version, last := current.version.Load(), w.last; current != w.lastNotification && version != nil && version.number > last.number {
			w.last, w.lastNotification = version, current
			// Over several versions, a page may have returned to what it was.
			if version.number == last.number+1 || !arePagesEqual(&version.Page, &last.Page) {
				return &version.Update, nil
			}
		}
		select {
		case <-current.superseded:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// Close ends the watch. Next must not be called afterwards.
func (w *Watcher) Close() {
	if !w.closed {
		w.closed = true
		w.page.follower.hub.removeWatcher(w.page)
	}
}

// StreamPages yields the results of a Watcher until the first error. An absent member is an error only on the first page.
func (h *Hub) StreamPages(ctx context.Context, view board.View, pageQuery laureltype.PageQuery) iter.Seq2[laureltype.Page, error] {
	return func(yield func(laureltype.Page, error) bool) {
		watcher, err := h.Watch(view, pageQuery)
		if err != nil {
			yield(laureltype.Page{}, err)
			return
		}
		defer watcher.Close()
		update, err := watcher.Next(ctx)
		if err == nil {
			err = update.Absent
		}
		for ; err == nil; update, err = watcher.Next(ctx) {
			if !yield(update.Page, nil) {
				return
			}
		}
		yield(laureltype.Page{}, err)
	}
}
