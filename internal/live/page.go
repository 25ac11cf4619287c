package live

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// maxUnpacedBytes is the stored size past which the reads of a public page are paced.
const maxUnpacedBytes = 32 << 10

// pageKey is equal for watchers of the same page.
type pageKey struct {
	view  board.View
	query laureltype.PageQuery
	// isPublicOnly means that the page is read with query.WithPublicOnly.
	isPublicOnly bool
}

// pageVersion is one state of a watched page.
type pageVersion struct {
	laureltype.Update
	// number increases by one each time that the page differs.
	number uint64
}

// watchedPage is a page with watchers.
type watchedPage struct {
	pageKey
	follower *boardFollower

	// watcherCount and lastPeriod are guarded by Hub.mu. lastPeriod is the period as the follower last saw it.
	watcherCount int
	lastPeriod   laureltype.Period

	// request is guarded by readerPool.mu.
	request readRequest
	// latest is the last version that was read, and lastNotified the oldest that a watcher received in the
	// last notification. Only the goroutine that is refreshing the page accesses them.
	latest, lastNotified *pageVersion
	// storedBytes is the size of the last read of a public page. The same goroutine accesses it.
	storedBytes int

	// needsRetry means that the last read failed temporarily.
	needsRetry   atomic.Bool
	notification atomic.Pointer[notification]
}

// notification is what was last published to a page's watchers. An error is final.
type notification struct {
	version atomic.Pointer[pageVersion]
	err     error
	// superseded wakes the watchers that wait for the next notification. It is closed once none is waiting.
	superseded chan struct{}
}

func newNotification(version *pageVersion, err error) *notification {
	n := &notification{err: err, superseded: make(chan struct{})}
	n.version.Store(version)
	return n
}

// wakeWatchers wakes up to count watchers, and reports whether that many were waiting.
func (n *notification) wakeWatchers(count int) bool {
	for range count {
		select {
		case n.superseded <- struct{}{}:
		default:
			return false
		}
	}
	return true
}

// initialRead is the first read of the watchers that joined before it started.
type initialRead struct {
	*background.Task
	version *pageVersion
}

func newWatchedPage(key pageKey, follower *boardFollower) *watchedPage {
	page := &watchedPage{pageKey: key, follower: follower, latest: new(pageVersion)}
	page.notification.Store(newNotification(nil, nil))
	return page
}

// readInitial returns a read that started after the call, so that a watcher's first page includes their own submit.
func (p *watchedPage) readInitial(ctx context.Context) (*pageVersion, error) {
	read := p.follower.readers.requestInitialRead(p)
	if err := read.Wait(ctx); err != nil {
		return nil, err
	}
	return read.version, nil
}

// refresh reads the page. It completes initial, unless that is nil, and if isStale it notifies the other watchers.
func (p *watchedPage) refresh(ctx context.Context, initial *initialRead, isStale bool) {
	err := p.notification.Load().err
	alreadyFailed := err != nil
	if !alreadyFailed {
		err = p.readLatest(ctx)
	}
	if initial != nil {
		initial.version = p.latest
		defer initial.Finish(err)
	}
	switch {
	case alreadyFailed:
	case err == nil:
		if isStale && p.lastNotified != p.latest {
			p.notifyWatchers(ctx, nil)
		}
	case errors.Is(err, laureltype.ErrUnavailable) && ctx.Err() == nil:
		p.needsRetry.Store(true)
	default:
		p.follower.hub.removePage(p)
		p.notifyWatchers(ctx, err)
	}
}

// readLatest reads the page, and replaces p.latest if it differs. If the member of Around has no entry, it
// reads the first page instead.
func (p *watchedPage) readLatest(ctx context.Context) (err error) {
	isLarge := p.query.Limit > validate.DefaultLimit || p.storedBytes > maxUnpacedBytes
	if p.isPublicOnly {
		p.storedBytes = 0
		ctx = query.WithMeasuredPublicOnly(ctx, &p.storedBytes)
	}
	if p.isPublicOnly && isLarge {
		// Anyone can open such pages, and each read can take megabytes from the store. They therefore run one at a
		// time, and for at most half of the time.
		slot := p.follower.hub.largePublicRead
		select {
		case slot <- struct{}{}:
		case <-ctx.Done():
			return apierror.ErrClosed
		}
		defer func(startedAt time.Time) { time.AfterFunc(time.Since(startedAt), func() { <-slot }) }(time.Now())
	}
	queries, pageQuery, version := p.follower.hub.deps.Queries, p.query, &pageVersion{number: p.latest.number + 1}
	if version.Page, err = queries.ReadPage(ctx, &p.view, pageQuery); errors.Is(err, laureltype.ErrMemberNotFound) {
		version.Absent, pageQuery.Around = err, ""
		version.Page, err = queries.ReadPage(ctx, &p.view, pageQuery)
	}
	if ctx.Err() != nil {
		return apierror.ErrClosed
	}
	if err == nil && !arePagesEqual(&version.Page, &p.latest.Page) {
		p.latest = version
	}
	return apierror.BeforeWrite(err)
}

// notifyWatchers publishes p.latest, or err, and wakes the watchers in small batches: thousands of runnable
// goroutines would delay every writer. If that takes long, it doubles the batches and rereads the page, so
// that no watcher gets a page that is far out of date.
func (p *watchedPage) notifyWatchers(ctx context.Context, err error) {
	p.lastNotified = p.latest
	next := newNotification(p.latest, err)
	previous := p.notification.Swap(next)
	defer close(previous.superseded)
	for batchSize, lastReadAt := 4, time.Now(); previous.wakeWatchers(batchSize); runtime.Gosched() {
		if time.Since(lastReadAt) <= p.follower.hub.deps.Interval/8 {
			continue
		}
		batchSize, lastReadAt = 2*batchSize, time.Now()
		if err == nil && p.readLatest(ctx) == nil {
			next.version.Store(p.latest)
		}
	}
}

// arePagesEqual first compares the fields that usually differ, because reflection costs more than a read.
func arePagesEqual(a, b *laureltype.Page) bool {
	haveSameRank := func(a, b laureltype.Entry) bool {
		return a.Rank == b.Rank && a.Member == b.Member && a.Score == b.Score
	}
	return a.Total == b.Total && slices.EqualFunc(a.Entries, b.Entries, haveSameRank) && reflect.DeepEqual(a, b)
}
