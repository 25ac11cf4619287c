package mirror

import (
	"strings"
	"sync"

	"github.com/laurel/laurel/store"
)

// Heat estimates the recent work that mirroring a table saves. Heat and the costs of mirroring share one unit,
// of roughly half a microsecond.
const (
	seekHeat, getHeat, rowHeat = 8, 2, 1

	scanCost, changeCost, pollCost = 2, 1, 16
	bytesPerCost                   = 256

	// Each period removes 1/decayDivisor of every heat and cost value.
	decayDivisor     = 32
	defaultThreshold = 2048
	// followedThresholdDivisor lowers the threshold for a shard whose log is already followed.
	followedThresholdDivisor = 16

	maxCandidates = 1 << 14
	// A dropped table is not loaded again for 2^level periods. maxBackoffLevel bounds the level.
	maxBackoffLevel = 10
)

// computeHeat returns the heat of queries, which all refer to one table.
func computeHeat(queries []store.Query) int64 {
	const maxCountedRows = 1000
	sum := 0
	for i := range queries {
		if q := &queries[i]; q.Seek == store.Get {
			sum += getHeat
		} else {
			sum += seekHeat + rowHeat*min(max(q.Count, 0), maxCountedRows)
		}
	}
	return int64(max(sum, seekHeat))
}

// computeDecay returns the amount by which heat decreases in one period.
func computeDecay(heat int64) int64 { return (heat + decayDivisor - 1) / decayDivisor }

type tableKey struct{ shard, table string }

// loadCandidate tracks a table that has been queried but is not mirrored.
type loadCandidate struct {
	heat int64
	// loadCost is the cost of loading the table, as of its last row count.
	loadCost     int64
	backoffLevel int
	backoffUntil monotonicTime
	// loading is set while a tableLoader handles the table.
	loading bool
}

// candidateSet holds at most maxCandidates candidates.
type candidateSet struct {
	mu    sync.Mutex
	byKey map[tableKey]*loadCandidate
}

// getOrCreate returns the candidate for name, and requires cs.mu. If the set is full, a new candidate evicts
// the lowest-ranked one of a random sample, so hot tables survive any number of new names.
func (cs *candidateSet) getOrCreate(name tableKey) *loadCandidate {
	if c := cs.byKey[name]; c != nil {
		return c
	}
	if len(cs.byKey) >= maxCandidates {
		const sampleSize = 8
		var victimKey tableKey
		var victim *loadCandidate
		sampleCount := 0
		for name, c := range cs.byKey {
			if victim == nil || c.backoffLevel < victim.backoffLevel || c.backoffLevel == victim.backoffLevel && c.heat < victim.heat {
				victimKey, victim = name, c
			}
			if sampleCount++; sampleCount == sampleSize {
				break
			}
		}
		delete(cs.byKey, victimKey)
	}
	c := new(loadCandidate)
	cs.byKey[tableKey{strings.Clone(name.shard), strings.Clone(name.table)}] = c
	return c
}

func (cs *candidateSet) updateCandidate(name tableKey, change func(*loadCandidate)) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	change(cs.getOrCreate(name))
}

func (cs *candidateSet) applyDecay(now monotonicTime) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for name, c := range cs.byKey {
		// loadCost decays too, in case the table has shrunk.
		c.heat, c.loadCost = c.heat-computeDecay(c.heat), c.loadCost-computeDecay(c.loadCost)
		if c.heat == 0 && !c.loading && now >= c.backoffUntil {
			delete(cs.byKey, name)
		}
	}
}

// creditCandidate adds heat to a table that is not mirrored, and starts a load if the table's heat reaches the
// threshold plus its last known load cost.
func (s *Store) creditCandidate(shard string, version uint64, description *store.Table, heat int64, followed bool) {
	threshold := int64(s.config.Threshold) * seekHeat
	if followed {
		threshold /= followedThresholdDivisor
	}
	var l *tableLoader
	s.candidates.updateCandidate(tableKey{shard, description.Name}, func(c *loadCandidate) {
		c.heat += heat
		if c.loading || !s.config.Eager && (c.heat < threshold+c.loadCost || s.now() < c.backoffUntil) {
			return
		}
		select {
		case s.loadSlots <- struct{}{}:
			c.loading = true
			l = &tableLoader{
				mirror: s, shard: strings.Clone(shard), version: version, description: *description,
				heat: c.heat, spareHeat: c.heat - threshold, backoffLevel: c.backoffLevel,
			}
			l.description.Name = strings.Clone(description.Name)
		default:
		}
	})
	if l == nil {
		return
	}
	if s.config.Eager {
		l.loadTable()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.background.Go(l.loadTable)
	}
}

// applyBackoff resets the heat of a dropped table, and blocks its next load for a duration that doubles with
// each backoff level.
func (s *Store) applyBackoff(name tableKey, backoffLevel int) {
	s.candidates.updateCandidate(name, func(c *loadCandidate) {
		c.heat, c.backoffLevel = 0, min(backoffLevel+1, maxBackoffLevel)
		c.backoffUntil = s.now() + s.config.Period<<c.backoffLevel
	})
}
