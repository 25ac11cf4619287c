package maintenance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/delivery"
	"github.com/laurel/laurel/internal/live"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	// maxListedRankings is the length of StoreMetrics.Largest and StoreMetrics.Skewed.
	maxListedRankings = 5
	// In shards with fewer than minEntriesForSkew entries, chance alone causes skew.
	minEntriesForSkew = 1000
	// The store metrics of more than maxUncachedBoards boards are cached for cacheTimePerBoard per board.
	maxUncachedBoards = 1000
	cacheTimePerBoard = 5 * time.Millisecond
)

// MonitorDeps are the dependencies of a Monitor.
type MonitorDeps struct {
	Store        store.Store
	SystemShards *system.Shards
	// Backups is nil unless the store has a backup.
	Backups    store.Backups
	Catalog    *board.Catalog
	Deliveries *delivery.Service
	Live       *live.Hub
	Counters   *commit.Counters
	Limiter    *commit.Limiter
	Tasks      *background.Group
	Logger     *background.Logger
}

// Monitor collects the metrics of a DB.
type Monitor struct {
	deps             MonitorDeps
	lastStoreMetrics atomic.Pointer[laureltype.StoreMetrics]
	// backupLag is accessed only by collectStoreMetrics, which runs as one task at a time.
	backupLag       backupLagTracker
	diskErrorLogged atomic.Bool
}

// NewMonitor returns a Monitor.
func NewMonitor(deps MonitorDeps) *Monitor { return &Monitor{deps: deps} }

// Collect returns the current metrics. If ctx ends or the store is down, it returns the last store metrics,
// and their collection continues for a later call.
func (m *Monitor) Collect(ctx context.Context) laureltype.Figures {
	collection, _ := m.deps.Tasks.Start("collect store metrics", m.collectStoreMetrics, nil)
	figures := laureltype.Figures{Writes: m.collectWriteMetrics(), Watchers: m.deps.Live.CountWatchers()}
	if reporter, ok := m.deps.Store.(store.Reporter); ok {
		figures.Redis = new(reporter.Report(ctx))
	}
	select {
	case <-collection.Done():
		if err := collection.Err(); err != nil {
			figures.SurveyError = apierror.Convert(err).Error()
		}
	case <-ctx.Done():
		figures.SurveyError = "the collection of the boards' metrics has not finished yet"
	}
	figures.Survey, figures.DiskError = m.lastStoreMetrics.Load(), m.checkDisk()
	if reporter, ok := m.deps.Store.(store.IndexMemoryReporter); ok {
		figures.RankingBytes, figures.RankingLimitBytes = reporter.IndexMemory()
	}
	return figures
}

// checkDisk returns the error of the store's disk, or "". It logs the error once.
func (m *Monitor) checkDisk() string {
	disk, ok := m.deps.Store.(store.DiskErrorReporter)
	if !ok {
		return ""
	}
	err := disk.DiskError()
	if err == nil {
		m.diskErrorLogged.Store(false)
		return ""
	}
	if !m.diskErrorLogged.Swap(true) {
		m.deps.Logger.Error("the embedded store accepts no more writes", "error", err)
	}
	return err.Error()
}

func (m *Monitor) collectWriteMetrics() laureltype.WriteMetrics {
	counters := m.deps.Counters
	metrics := laureltype.WriteMetrics{
		Sent: counters.Ops.Load(), Conflicts: counters.Conflicts.Load(), Failed: counters.Failed.Load(),
		QueuedBytes: m.deps.Limiter.QueuedBytes(), QueueLimit: commit.MaxQueuedBytes,
	}
	for i := range counters.Batches {
		metrics.Batches = append(metrics.Batches, counters.Batches[i].Load())
	}
	return metrics
}

func (m *Monitor) collectStoreMetrics(ctx context.Context) error {
	if last := m.lastStoreMetrics.Load(); last != nil && last.Boards > maxUncachedBoards && time.Since(last.Time) < time.Duration(last.Boards)*cacheTimePerBoard {
		return nil
	}
	metrics := &laureltype.StoreMetrics{Largest: []laureltype.RankingSize{}, Skewed: []laureltype.RankingSize{}}
	shardNames, err := m.addAllBoards(ctx, metrics)
	if err != nil {
		return err
	}
	webhooks, err := m.deps.Deliveries.ListWebhooks(ctx)
	if err != nil {
		return err
	}
	for _, webhook := range webhooks {
		metrics.Deliveries += webhook.Pending
		metrics.FailedDeliveries += webhook.Failed
	}
	if m.deps.Backups != nil {
		for _, shard := range m.deps.SystemShards.Persistent {
			shardNames = append(shardNames, shard.Name)
		}
		if metrics.Backup, err = m.backupLag.measure(ctx, m.deps.Store, m.deps.Backups, shardNames); err != nil {
			return err
		}
	}
	metrics.Time = time.Now()
	m.lastStoreMetrics.Store(metrics)
	return nil
}

// addAllBoards adds every board to metrics, and returns the names of their shards. It stops at the first
// failure, which saves a timeout for each remaining board.
func (m *Monitor) addAllBoards(ctx context.Context, metrics *laureltype.StoreMetrics) (shardNames []string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err = m.deps.Catalog.ForEachBoard(ctx, func(_ string, handle *board.Handle, err error) {
		if handle != nil {
			err = handle.Run(ctx, func(b *board.Compiled) error { return addBoard(ctx, metrics, b) })
		}
		if err == nil {
			shardNames = append(shardNames, handle.Load().Shards.Names...)
		} else if !errors.Is(err, laureltype.ErrBoardNotFound) {
			cancel(err)
		}
	})
	return shardNames, cmp.Or(context.Cause(ctx), err)
}

func addBoard(ctx context.Context, metrics *laureltype.StoreMetrics, b *board.Compiled) error {
	const outboxQuery, reviewsQuery, firstRankingQuery = 0, 1, 2
	queries := []store.Query{
		outboxQuery:  {Table: schema.OutboxTable, Seek: store.SeekStart},
		reviewsQuery: {Table: schema.ReviewsTable, Seek: store.SeekStart},
	}
	rankings := make([]*board.Ranking, len(b.Kinds))
	for i := range rankings {
		rankings[i] = b.CurrentRanking(i)
		queries = append(queries, store.Query{Table: &rankings[i].Table, Seek: store.SeekStart})
	}
	calls, err := b.QueryAllShards(ctx, queries...)
	defer calls.Release()
	if err != nil {
		return err
	}
	metrics.Boards++
	for _, call := range calls {
		metrics.Events += call.Windows[outboxQuery].Total
		metrics.Reviews += call.Windows[reviewsQuery].Total
	}
	var largest laureltype.RankingSize
	for i, ranking := range rankings {
		size, shardSizes := laureltype.RankingSize{Board: b.Name, Period: ranking.Period.ID, Shards: len(calls)}, make([]int64, len(calls))
		for shard, call := range calls {
			shardSizes[shard] = int64(call.Windows[firstRankingQuery+i].Total)
			size.Entries += shardSizes[shard]
		}
		size.Skew = store.ComputeSkew(shardSizes)
		if size.Entries > 0 {
			metrics.Largest = insertIntoTop(metrics.Largest, size, func(a, b laureltype.RankingSize) int { return cmp.Compare(b.Entries, a.Entries) })
		}
		if size.Entries > largest.Entries {
			largest = size
		}
	}
	if len(calls) > 1 && largest.Entries >= int64(len(calls))*minEntriesForSkew {
		metrics.Skewed = insertIntoTop(metrics.Skewed, largest, func(a, b laureltype.RankingSize) int { return cmp.Compare(b.Skew, a.Skew) })
	}
	return nil
}

// insertIntoTop adds size to the sorted list top, and keeps the first maxListedRankings.
func insertIntoTop(top []laureltype.RankingSize, size laureltype.RankingSize, compare func(a, b laureltype.RankingSize) int) []laureltype.RankingSize {
	top = append(top, size)
	slices.SortStableFunc(top, compare)
	return top[:min(len(top), maxListedRankings)]
}
