package embedded

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	maxLogBytes  = 32 << 20 // total for all shards
	maxTailBytes = 1 << 20  // per Tail call, unless a single commit is larger
)

// changeLog keeps in memory the most recent commits of the shards that have followers.
type changeLog struct {
	mu sync.Mutex
	// entryOwners lists the shardLog of every entry, oldest first.
	entryOwners []*shardLog
	byteCount   int
}

// shardLog is one shard's part of the change log. It is never rewound, so all of its positions have the same
// mark.
type shardLog struct {
	mark         uint64
	trimmedCount uint64 // the Seq before the first entry
	entries      []logEntry
	version      uint64
	closed       bool
	changed      chan struct{} // closed by the next change; nil if there are no waiters
}

func (l *shardLog) notifyWaiters() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *changeLog) appendEntry(source *shardLog, e logEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source.entries, source.version = append(source.entries, e), e.version
	l.entryOwners, l.byteCount = append(l.entryOwners, source), l.byteCount+e.memoryBytes()
	for l.byteCount > maxLogBytes && len(l.entryOwners) > 1 {
		oldest := l.entryOwners[0]
		l.byteCount -= oldest.entries[0].memoryBytes()
		l.entryOwners[0], oldest.entries[0] = nil, logEntry{}
		l.entryOwners, oldest.entries = l.entryOwners[1:], oldest.entries[1:]
		if oldest.trimmedCount++; len(oldest.entries) == 0 {
			oldest.entries = nil
		}
	}
	source.notifyWaiters()
}

// discardEntries removes every entry of sources. A follower at the end of a log keeps its position.
func (l *changeLog) discardEntries(sources map[*shardLog]bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for source := range sources {
		for _, e := range source.entries {
			l.byteCount -= e.memoryBytes()
		}
		source.trimmedCount, source.entries = source.trimmedCount+uint64(len(source.entries)), nil
	}
	l.entryOwners = slices.DeleteFunc(l.entryOwners, func(owner *shardLog) bool { return sources[owner] })
}

// closeShardLog wakes the followers of source, so that they look up the shard again and find that it no
// longer exists. source may be nil.
func (l *changeLog) closeShardLog(source *shardLog) {
	if source != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		source.closed = true
		source.notifyWaiters()
	}
}

// readAfter returns the entries after the position after. If there are none yet, it also returns a channel
// that is closed on the next change.
func (l *changeLog) readAfter(source *shardLog, after store.Position) (log store.Log, entries []logEntry, changed <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	log = store.Log{End: store.Position{Seq: source.trimmedCount + uint64(len(source.entries)), Mark: source.mark}, Version: source.version}
	switch {
	case after == store.Position{}:
		return log, nil, nil, nil
	case after.Mark != source.mark || after.Seq < source.trimmedCount || after.Seq > log.End.Seq:
		return store.Log{}, nil, nil, store.ErrLogGap
	case after == log.End:
		if source.changed == nil {
			source.changed = make(chan struct{})
		}
		changed = source.changed
		if source.closed {
			source.notifyWaiters()
		}
		return log, nil, changed, nil
	}
	size := 0
	for _, e := range source.entries[after.Seq-source.trimmedCount:] {
		if log.More = size >= maxTailBytes; log.More {
			break
		}
		entries, size, log.Version = append(entries, e), size+e.memoryBytes(), e.version
	}
	log.End.Seq = after.Seq + uint64(len(entries))
	return log, entries, nil, nil
}

// ensureShardLog returns the log of the named shard, creating it on the first call.
func (s *Store) ensureShardLog(name string) (*shardLog, error) {
	for {
		sh, err := s.readLockShard(name)
		if err != nil {
			return nil, err
		}
		source := sh.log
		sh.mu.RUnlock()
		if source != nil {
			return source, nil
		}
		sh.mu.Lock()
		if sh.log == nil && sh.version != 0 {
			sh.log = &shardLog{mark: rand.Uint64() | 1, version: sh.version}
		}
		sh.mu.Unlock()
	}
}

// Tail implements [store.Store]. A shard's log starts with the first call and ends with the process.
func (s *Store) Tail(ctx context.Context, name string, after store.Position, wait time.Duration) (store.Log, error) {
	for {
		source, err := s.ensureShardLog(name)
		if err != nil {
			return store.Log{}, err
		}
		log, entries, changed, err := s.changeLog.readAfter(source, after)
		if changed == nil || wait <= 0 {
			log.Changes = decodeChanges(entries)
			return log, err
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
			return store.Log{}, wrapUnavailable(ctx.Err())
		}
		wait = 0
	}
}
