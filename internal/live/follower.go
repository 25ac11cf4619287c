package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/store"
)

const (
	// recheckInterval is how often a follower checks for changes that no log of the board shows: a new period,
	// a profile, or a replica that has caught up.
	recheckInterval = 500 * time.Millisecond
	// Up to maxRankingsToReread watched rankings, rereading them all is cheaper than decoding the log.
	maxRankingsToReread = 8
)

// boardFollower marks the watched pages of one board as stale when they may have changed.
type boardFollower struct {
	hub     *Hub
	handle  *board.Handle
	stop    context.CancelFunc
	readers readerPool
	// pages is guarded by Hub.mu.
	pages map[pageKey]*watchedPage

	// The board's version and the ends of its logs at the last poll.
	lastVersion *board.Compiled
	lastLogEnds []store.Position
	// rankingCount is the number of watched rankings, up to one more than maxRankingsToReread.
	rankingCount int
}

// changedKeys is a set of keys of schema.StatesTable. The nil set means that anything may have changed.
type changedKeys map[string]bool

func (c changedKeys) affects(ranking *board.Ranking) bool {
	return c == nil || c[ranking.Key()] || c[ranking.Period.ID] || c[ranking.ScopeKey()]
}

func (f *boardFollower) run() {
	ctx, deps := f.readers.ctx, &f.hub.deps
	for lastRecheck := time.Now(); ; {
		changed, err := f.pollChanges(ctx)
		if _, specChanged := errors.AsType[*store.VersionError](err); !specChanged {
			deps.Logger.Report(ctx, "live pages of board "+f.handle.Name, err)
		}
		recheck := time.Since(lastRecheck) >= recheckInterval
		if recheck {
			lastRecheck = time.Now()
		}
		f.markStalePages(changed, recheck)
		// Watchers that take long to serve are served less often, which leaves CPU time for the writers. The
		// bounds keep the latency of a change within two intervals.
		startedAt := time.Now()
		f.readers.waitUntilIdle(time.After(deps.Interval / 4))
		if !wait.SleepContext(ctx, deps.Interval+min(time.Since(startedAt), deps.Interval/4)) {
			break
		}
	}
	// A last read of the remaining pages fails, and so ends their watchers.
	f.markStalePages(nil, false)
	f.readers.waitUntilIdle(nil)
}

// pollChanges returns what has been written since the last poll.
func (f *boardFollower) pollChanges(ctx context.Context) (changedKeys, error) {
	b, previousEnds := f.handle.Load(), f.lastLogEnds
	if b != f.lastVersion {
		previousEnds = nil
	}
	f.lastVersion, f.lastLogEnds = b, nil
	logEnds, err := readLogEnds(ctx, b)
	// A board with one shard blocks on its log. With several, that would take a connection for each.
	if err == nil && len(logEnds) == 1 && slices.Equal(logEnds, previousEnds) {
		if _, err = b.Shards.Store.Tail(ctx, b.Shards.Names[0], logEnds[0], recheckInterval); err == nil || errors.Is(err, store.ErrLogGap) {
			logEnds, err = readLogEnds(ctx, b)
		}
	}
	if err != nil {
		return nil, err
	}
	f.lastLogEnds = logEnds
	if previousEnds == nil || f.rankingCount <= maxRankingsToReread && !slices.Equal(logEnds, previousEnds) {
		return nil, nil
	}
	changed := changedKeys{}
	for shard, name := range b.Shards.Names {
		if !changed.addFromLog(ctx, b.Shards.Store, name, previousEnds[shard], logEnds[shard]) {
			return nil, nil
		}
	}
	return changed, nil
}

// readLogEnds returns the end of each shard's log, without reading any change.
func readLogEnds(ctx context.Context, b *board.Compiled) ([]store.Position, error) {
	logEnds := make([]store.Position, b.ShardCount())
	var group errgroup.Group
	for shard, name := range b.Shards.Names {
		group.Go(func() error {
			log, err := b.Shards.Store.Tail(ctx, name, store.Position{}, 0)
			if err == nil && log.Version != b.Version {
				return &store.VersionError{Actual: log.Version}
			}
			logEnds[shard] = log.End
			return err
		})
	}
	return logEnds, group.Wait()
}

// addFromLog adds the keys that a shard's log changes between start and end. It returns false if other
// rankings may have changed too.
func (c changedKeys) addFromLog(ctx context.Context, st store.Store, shard string, start, end store.Position) bool {
	if start.Seq > end.Seq {
		return false // the log has been rewound
	}
	for position := start; position != end && position.Seq <= end.Seq; {
		log, err := st.Tail(ctx, shard, position, 0)
		if err != nil || log.End == position {
			return false
		}
		for _, change := range log.Changes {
			switch rankingKey, isEntry := schema.ParseEntriesTableName(change.Table); {
			case isEntry:
				c[rankingKey] = true
			case change.Table == schema.StatesTable.Name:
				c[string(change.Key)] = true
			case change.Table == schema.BansTable.Name || change.Table == schema.OutboxTable.Name:
				return false // these are the only trace of a change to archived rankings
			}
		}
		position = log.End
	}
	return true
}

// markStalePages marks the pages that changed affects. With recheck, it also marks those that can change without a log entry.
func (f *boardFollower) markStalePages(changed changedKeys, recheck bool) {
	b := f.handle.Load()
	readsMayLag := b.QueryShards.Replica || b.QueryShards.MaxStaleness > 0
	watchedRankings := map[string]bool{}
	f.hub.mu.Lock()
	defer f.hub.mu.Unlock()
	for _, page := range f.pages {
		ranking, err := page.view.Resolve(b)
		if err != nil {
			f.readers.markStale(page)
			continue
		}
		currentPeriod := b.DescribePeriod(ranking)
		if page.needsRetry.Swap(false) || changed.affects(ranking) || currentPeriod != page.lastPeriod || recheck && (readsMayLag || page.view.WithProfiles) {
			f.readers.markStale(page)
		}
		page.lastPeriod = currentPeriod
		if len(watchedRankings) <= maxRankingsToReread {
			watchedRankings[ranking.Key()] = true
		}
	}
	f.rankingCount = len(watchedRankings)
}
