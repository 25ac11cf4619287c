package mirror

import (
	"context"

	"github.com/laurel/laurel/internal/index"
	"github.com/laurel/laurel/store"
)

const (
	// maxConcurrentLoads lets small tables load while a large one is in progress.
	maxConcurrentLoads = 4
	// scanPageRows limits the time for which one scan call blocks the store to about a millisecond.
	scanPageRows = 500
	// rowOverheadBytes approximates the memory of a row in a builder and then in a table, excluding its key
	// and value.
	rowOverheadBytes = 44
	// maxTableBytes is well below the size that an index can address.
	maxTableBytes = 8 << 30
	// maxLockedBacklogBytes is the largest backlog that is replayed while readers are blocked.
	maxLockedBacklogBytes = 16 << 10
)

// tableLoader is one attempt to load a table.
type tableLoader struct {
	mirror      *Store
	shard       string
	version     uint64
	description store.Table
	// spareHeat is the heat above the threshold, which must cover the cost of scanning the rows.
	heat, spareHeat int64
	backoffLevel    int
}

// loadTable counts the rows of the table, and loads it if spareHeat covers the cost.
func (l *tableLoader) loadTable() {
	s, name := l.mirror, tableKey{l.shard, l.description.Name}
	var loadCost int64
	defer func() {
		s.candidates.updateCandidate(name, func(c *loadCandidate) { c.loading, c.loadCost = false, loadCost })
		<-s.loadSlots
	}()

	rowCount, err := l.countRows()
	// The 1/8 margin avoids repeated row counts as loadCost decays.
	if loadCost = int64(rowCount) * scanCost * 9 / 8; err == nil && l.spareHeat < int64(rowCount)*scanCost && !s.config.Eager {
		return
	}
	var t *mirroredTable
	if err == nil {
		t, err = l.registerTable()
	}
	if err != nil {
		s.applyBackoff(name, l.backoffLevel)
		return
	}
	startedAt := s.now()
	if err := t.loadRows(rowCount); err != nil {
		s.dropTable(t, err)
		return
	}
	s.config.Logger.Debug("loaded a table into the mirror", "shard", l.shard, "table", name.table, "rows", rowCount, "took", s.now()-startedAt)
}

func (l *tableLoader) countRows() (int, error) {
	var reply store.Reply
	request := store.Request{Version: l.version, Queries: []store.Query{{Table: &l.description, Seek: store.SeekEnd}}}
	if err := l.mirror.inner.Read(l.mirror.ctx, l.shard, &request, &reply); err != nil {
		return 0, err
	}
	return reply.Windows[0].Total, nil
}

// registerTable adds an empty table that receives every subsequent change. It starts following the shard if
// necessary.
func (l *tableLoader) registerTable() (*mirroredTable, error) {
	s := l.mirror
	startedAt := s.now()
	head, err := s.inner.Tail(s.ctx, l.shard, store.Position{}, 0)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, errClosed
	}
	follower := s.findShard(l.shard)
	if follower == nil {
		follower = &shardFollower{
			mirror: s, name: l.shard, position: head.End, version: head.Version,
			nextRound: newFetchRound(), fetchRequested: make(chan struct{}, 1),
		}
		follower.ctx, follower.cancel = context.WithCancel(s.ctx)
		follower.syncedAt.Store(int64(startedAt))
		s.shards.Store(l.shard, follower)
		s.background.Go(follower.followLog)
	} else if follower.findTable(l.description.Name) != nil {
		return nil, errAlreadyMirrored
	}
	t := &mirroredTable{shard: follower, description: l.description, backoffLevel: l.backoffLevel, registeredAt: startedAt}
	t.heat.Store(l.heat)
	s.tables[t] = struct{}{}
	follower.mu.Lock()
	defer follower.mu.Unlock()
	follower.tables.Store(t.description.Name, t)
	follower.tableCount++
	t.positions, follower.loading = store.NewPositionSet(follower.position), append(follower.loading, t)
	return t, nil
}

// loadRows scans the table and replays the changes that were logged during the scan. The scan may observe any
// state since the table was registered, and the replay overwrites every row in which those states differ.
func (t *mirroredTable) loadRows(rowCount int) error {
	builder, err := t.scanRows(rowCount)
	if err != nil {
		return err
	}
	rows := builder.Build()
	// Each pass is shorter than the previous one, unless writes outpace the replay. In that case the table
	// costs too much to mirror.
	const maxPasses = 64
	for range maxPasses {
		pending, err := t.publishRows(rows)
		if err != nil || pending == nil {
			return err
		}
		if rows = t.replayBacklog(rows, pending); rows == nil {
			return errInvalidRows
		}
	}
	return errLogTooCostly
}

// scanRows reads every row into an index builder, and reserves the memory for it.
func (t *mirroredTable) scanRows(rowCount int) (*index.Builder, error) {
	follower, s := t.shard, t.shard.mirror
	var builder *index.Builder
	var estimatedBytes, scannedBytes int64
	for page, err := range store.ScanPages(follower.ctx, s.inner, follower.name, &t.description, scanPageRows) {
		if err != nil {
			return nil, err
		}
		// If the log does not pass through the page's position, the page contains writes that the store has
		// lost.
		if !follower.waitForSync(follower.ctx, sinceCall) || !t.hasVisited(page.Position) {
			return nil, errLoadInterrupted
		}
		rows, size := page.Rows, 0
		for _, row := range rows {
			if size += len(row.Key) + len(row.Value); !t.isValidRow(row.Key, row.Value) {
				return nil, errInvalidRows
			}
		}
		scannedBytes += t.estimateLoadBytes(len(rows), size)
		if builder == nil {
			estimatedBytes = int64(rowCount) * t.estimateLoadBytes(1, size/max(len(rows), 1))
		}
		if err := s.reserveBytes(t, max(scannedBytes, estimatedBytes)); err != nil {
			return nil, err
		}
		if builder == nil {
			builder = index.NewBuilder(t.description, rowCount)
		}
		for _, row := range rows {
			builder.Add(row.Key, row.Value)
		}
	}
	return builder, nil
}

// estimateLoadBytes estimates the peak memory needed to build an index of the given number of rows, whose keys
// and values total size bytes.
func (t *mirroredTable) estimateLoadBytes(rows, size int) int64 {
	bytesPerRow := rowOverheadBytes
	if t.description.Distinct {
		bytesPerRow += rowOverheadBytes + t.description.TieLen
	}
	return int64(rows*bytesPerRow + size + size/16)
}

// publishRows replays the backlog and starts serving rows. If the backlog exceeds maxLockedBacklogBytes, it
// returns the backlog instead, for the caller to replay without locks.
func (t *mirroredTable) publishRows(rows *index.Table) (pending changeBacklog, err error) {
	follower, s := t.shard, t.shard.mirror
	defer s.enforceBudget(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	follower.mu.Lock()
	defer follower.mu.Unlock()
	if t.invalid {
		return nil, errLoadInterrupted
	}
	defer t.updateAccountedBytes()
	if pending, t.backlog = t.backlog, nil; len(pending) > maxLockedBacklogBytes {
		t.reservedBytes = int64(rows.MemoryBytes() + cap(pending))
		return pending, nil
	}
	if t.rows, t.reservedBytes = t.replayBacklog(rows, pending), 0; t.rows == nil {
		return nil, errInvalidRows
	}
	t.endLoad()
	t.ready.Store(true)
	s.loads.Add(1)
	return nil, nil
}
