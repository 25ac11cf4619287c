package mirror

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// maxIdlePeriods is the number of periods without a query after which a table is dropped.
const maxIdlePeriods = 60

// Reasons for dropping a table or abandoning its load.
var (
	errClosed             = errors.New("the store is closed")
	errLogTooCostly       = errors.New("following the log costs more than the reads save")
	errShardDestroyed     = errors.New("the shard was destroyed")
	errTableIdle          = errors.New("the table is idle")
	errLoadInterrupted    = errors.New("the load was interrupted")
	errAlreadyMirrored    = errors.New("the table is already mirrored")
	errOverBudget         = errors.New("the table does not fit in the memory budget")
	errDescriptionChanged = errors.New("the table's description changed")
	errInvalidRows        = errors.New("the table's rows do not match its description, or exceed the index capacity")
)

func (s *Store) dropTable(t *mirroredTable, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropTableLocked(t, reason)
}

func (s *Store) dropTableLocked(t *mirroredTable, reason error) {
	if _, registered := s.tables[t]; !registered {
		return
	}
	delete(s.tables, t)
	if t.ready.Swap(false) {
		s.drops.Add(1)
	}
	follower := t.shard
	follower.mu.Lock()
	follower.tables.Delete(t.description.Name)
	follower.tableCount--
	t.invalid, t.rows, t.backlog = true, nil, nil
	t.endLoad()
	t.updateAccountedBytes()
	follower.mu.Unlock()
	if follower.tableCount == 0 {
		s.shards.Delete(follower.name)
		follower.cancel()
	}

	backoffLevel := t.backoffLevel
	if s.now()-t.registeredAt > s.config.Period<<maxBackoffLevel || errors.Is(reason, errTableIdle) {
		backoffLevel = 0
	}
	s.applyBackoff(tableKey{follower.name, t.description.Name}, backoffLevel)
	s.config.Logger.Debug("dropped a table from the mirror", "shard", follower.name, "table", t.description.Name, "reason", reason)
}

func (s *Store) dropShard(follower *shardFollower, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropShardLocked(follower, reason)
}

func (s *Store) dropShardLocked(follower *shardFollower, reason error) {
	for _, t := range follower.tables.Range {
		s.dropTableLocked(t.(*mirroredTable), reason)
	}
}

// enforceBudget is called after tables have changed. It drops invalidTables, and then evicts tables until
// memory use is within the budget.
func (s *Store) enforceBudget(invalidTables []*mirroredTable) {
	if len(invalidTables) == 0 && s.usedBytes.Load() <= s.config.Budget {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range invalidTables {
		s.dropTableLocked(t, errInvalidRows)
	}
	for t := range s.tables {
		if t.accountedBytes.Load() > s.config.Budget {
			s.dropTableLocked(t, errOverBudget)
		}
	}
	for _, usage := range s.listTablesByHeatDensity() {
		if s.usedBytes.Load() <= s.config.Budget {
			break
		}
		s.dropTableLocked(usage.table, errOverBudget)
	}
}

// tableUsage is a snapshot of a table's heat and size.
type tableUsage struct {
	table       *mirroredTable
	heat, bytes int64
}

// listTablesByHeatDensity returns the tables in ascending order of heat per byte. It requires s.mu.
func (s *Store) listTablesByHeatDensity() []tableUsage {
	usages := make([]tableUsage, 0, len(s.tables))
	for t := range s.tables {
		usages = append(usages, tableUsage{t, t.heat.Load(), t.accountedBytes.Load()})
	}
	density := func(t tableUsage) float64 { return float64(t.heat) / float64(t.bytes+1) }
	slices.SortFunc(usages, func(a, b tableUsage) int { return cmp.Compare(density(a), density(b)) })
	return usages
}

// reserveBytes sets the total memory reserved for loading t. It evicts other tables only if that frees enough
// memory and their combined heat is below half that of t, so two tables cannot evict each other repeatedly.
func (s *Store) reserveBytes(t *mirroredTable, bytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, registered := s.tables[t]; !registered {
		return errLoadInterrupted
	}
	if bytes > maxTableBytes {
		return errInvalidRows
	}
	follower := t.shard
	follower.mu.RLock()
	extraBytes := tableOverheadBytes + bytes + int64(cap(t.backlog)) - t.accountedBytes.Load()
	follower.mu.RUnlock()
	// The 1/16 margin lets the table grow without immediately exceeding the budget.
	if deficit := s.usedBytes.Load() + extraBytes + bytes/16 - s.config.Budget; deficit > 0 {
		var victims []*mirroredTable
		evictableHeat := t.heat.Load() / 2
		for _, other := range s.listTablesByHeatDensity() {
			if deficit > 0 && other.table != t && other.heat < evictableHeat {
				victims, deficit, evictableHeat = append(victims, other.table), deficit-other.bytes, evictableHeat-other.heat
			}
		}
		if deficit > 0 {
			return errOverBudget
		}
		for _, victim := range victims {
			s.dropTableLocked(victim, errOverBudget)
		}
	}
	follower.mu.Lock()
	defer follower.mu.Unlock()
	t.reservedBytes = bytes
	t.updateAccountedBytes()
	return nil
}

func (s *Store) runMaintenance() {
	ticker := time.NewTicker(s.config.Period)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
			s.candidates.applyDecay(s.now())
			s.endPeriod()
		}
	}
}

// endPeriod drops idle tables and shards whose log costs more than their reads save, and decays the remaining
// heat and cost.
func (s *Store) endPeriod() {
	s.mu.Lock()
	defer s.mu.Unlock()
	heatByShard := map[*shardFollower]int64{}
	for t := range s.tables {
		heat := t.heat.Load()
		if t.idlePeriods++; heat != t.lastHeat || !t.ready.Load() {
			t.idlePeriods = 0
		}
		if t.idlePeriods >= maxIdlePeriods {
			s.dropTableLocked(t, errTableIdle)
			continue
		}
		heatByShard[t.shard] += heat
		t.lastHeat = heat - computeDecay(heat)
		t.heat.Add(-computeDecay(heat))
	}
	for follower, heat := range heatByShard {
		cost := follower.cost.Load()
		follower.cost.Add(-computeDecay(cost))
		if cost > heat && !s.config.Eager {
			s.dropShardLocked(follower, errLogTooCostly)
		}
	}
}
