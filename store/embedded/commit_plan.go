package embedded

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/laurel/laurel/store"
)

// maxBatchBytes keeps a batch well under the 4 GiB at which Pebble panics.
const maxBatchBytes = 1 << 30

// commitPlan is the set of changes that one batch makes, computed before anything is written.
type commitPlan struct {
	store  *Store
	shard  *shardState
	batch  *store.Batch
	finder rowFinder

	droppedTables     []string
	tableChanges      []tableChange
	changeIndexByName map[string]int // table name to index in tableChanges
	lastChangeIndex   int            // index in tableChanges for the most recent swap
	writes            []rowWrite
	byteCount         int
}

// tableChange summarizes the batch's effect on one table that it compares or writes.
type tableChange struct {
	descriptor *store.Table
	table      *tableState // nil if the table has no rows
	// rowCount is the table's size after the batch. writeCount and byteCount measure the rows written.
	rowCount, writeCount, byteCount int
}

type rowWrite struct {
	*store.Swap
	changeIndex int
}

var planPool = sync.Pool{New: func() any { return &commitPlan{changeIndexByName: map[string]int{}} }}

func newCommitPlan(s *Store, sh *shardState, batch *store.Batch) *commitPlan {
	p := planPool.Get().(*commitPlan)
	p.store, p.shard, p.batch, p.finder.reader = s, sh, batch, s.db
	return p
}

func (p *commitPlan) returnToPool() {
	clear(p.tableChanges)
	clear(p.changeIndexByName)
	clear(p.writes)
	*p = commitPlan{tableChanges: p.tableChanges[:0], changeIndexByName: p.changeIndexByName, writes: p.writes[:0]}
	planPool.Put(p)
}

func (p *commitPlan) changesVersion() bool {
	return p.batch.NewVersion != 0 && p.batch.NewVersion != p.batch.Version
}

func (p *commitPlan) hasChanges() bool {
	return p.batch.Destroy || p.changesVersion() || len(p.droppedTables)+len(p.writes) > 0
}

// evaluateBatch compares the batch's swaps with the current values, and records in reply which groups apply.
func (p *commitPlan) evaluateBatch(reply *store.Reply) error {
	defer p.finder.close()
	if applies, err := p.evaluateSwaps(p.batch.Shared); err != nil {
		return err
	} else if !applies {
		return store.ErrConflict
	}
	for _, descriptor := range p.batch.Drops {
		if p.shard.tables[descriptor.Name] != nil {
			p.droppedTables = append(p.droppedTables, descriptor.Name)
		}
	}
	for i := range p.batch.Groups {
		applies, err := p.evaluateSwaps(p.batch.Groups[i].Swaps)
		if err != nil {
			return err
		}
		reply.Applied = append(reply.Applied, applies)
	}
	if p.byteCount > maxBatchBytes {
		return fmt.Errorf("the batch writes %d bytes and the limit is %d; split it", p.byteCount, maxBatchBytes)
	}
	for _, change := range p.tableChanges {
		if t := change.table; t != nil && t.ordered && change.writeCount > 0 && !t.index.Load().CanFit(change.writeCount, change.byteCount) {
			return wrapUnavailable(fmt.Errorf("table %q has reached the limit of 16 GiB; use more shards", change.descriptor.Name))
		}
		if t := change.table; t != nil && t.ordered && change.rowCount > t.rowCount {
			if err := p.store.memory.checkFits(t, change.descriptor.Name, t.chargedBytes.Load()+int64(change.byteCount)); err != nil {
				return wrapUnavailable(err)
			}
		}
	}
	return nil
}

// evaluateSwaps adds swaps to the plan if all of their Old values match.
func (p *commitPlan) evaluateSwaps(swaps []store.Swap) (applies bool, err error) {
	first := len(p.writes)
	for i := range swaps {
		swap := &swaps[i]
		if err := validateSwap(swap); err != nil {
			return false, err
		}
		change := p.findOrAddTableChange(swap.Table)
		t := change.table
		if swap.IsWrite() {
			p.writes = append(p.writes, rowWrite{swap, p.lastChangeIndex})
			if err := p.prepareTableForWrite(change, swap.Table); err != nil {
				return false, err
			}
		}
		value, err := p.finder.findValue(p.shard, t, swap.Key)
		if err != nil {
			return false, err
		}
		if t != nil && !t.ordered {
			p.recordComparison(t, value != nil)
		}
		if !bytes.Equal(value, swap.Old) {
			clear(p.writes[first:])
			p.writes = p.writes[:first]
			return false, nil
		}
	}
	for _, w := range p.writes[first:] {
		change, size := &p.tableChanges[w.changeIndex], len(w.Key)+len(w.New)
		change.rowCount += min(len(w.New), 1) - min(len(w.Old), 1)
		change.writeCount++
		change.byteCount += size
		p.byteCount += size
	}
	return true, nil
}

// prepareTableForWrite loads the table's index if it is ordered, and returns an error if descriptor specifies
// a different order than the existing rows have.
func (p *commitPlan) prepareTableForWrite(change *tableChange, descriptor *store.Table) error {
	ordered, orderLen := change.descriptor.Ordered, change.descriptor.OrderLen
	if t := change.table; t != nil {
		if ordered = t.ordered; ordered && descriptor.Ordered {
			if err := p.store.loadTable(p.shard, t, descriptor); err != nil {
				return err
			}
			orderLen = t.index.Load().OrderLen()
		}
	}
	if ordered != descriptor.Ordered || ordered && orderLen != descriptor.OrderLen {
		return fmt.Errorf("table %q has rows, so its order cannot change; empty it first", descriptor.Name)
	}
	return nil
}

// recordComparison updates the miss streak of the plain table t, and creates a key filter once the streak
// exceeds missStreakThreshold.
func (p *commitPlan) recordComparison(t *tableState, found bool) {
	if found {
		t.missStreak.Store(0)
	} else if t.missStreak.Load() < missStreakThreshold {
		t.missStreak.Add(1)
	} else {
		p.store.ensureKeyFilter(p.shard, t)
	}
}

func (p *commitPlan) findOrAddTableChange(descriptor *store.Table) *tableChange {
	if len(p.tableChanges) == 0 || p.tableChanges[p.lastChangeIndex].descriptor != descriptor {
		var known bool
		if p.lastChangeIndex, known = p.changeIndexByName[descriptor.Name]; !known {
			added := tableChange{descriptor: descriptor, table: p.shard.tables[descriptor.Name]}
			if added.table != nil {
				added.rowCount = added.table.rowCount
			}
			p.lastChangeIndex, p.changeIndexByName[descriptor.Name] = len(p.tableChanges), len(p.tableChanges)
			p.tableChanges = append(p.tableChanges, added)
		}
	}
	return &p.tableChanges[p.lastChangeIndex]
}

func validateSwap(swap *store.Swap) error {
	t := swap.Table
	switch {
	case t.Name == "" || len(t.Name) > store.MaxTableName:
		return fmt.Errorf("the table name has %d bytes and must have 1 to %d", len(t.Name), store.MaxTableName)
	case swap.Key == "" || len(swap.Key) > store.MaxKey:
		return fmt.Errorf("a key of table %q has %d bytes and must have 1 to %d", t.Name, len(swap.Key), store.MaxKey)
	case len(swap.New) > store.MaxValue:
		return fmt.Errorf("a value of table %q has %d bytes and may have at most %d", t.Name, len(swap.New), store.MaxValue)
	case t.Ordered && (t.TieLen < 0 || t.TieLen > t.OrderLen):
		return fmt.Errorf("table %q has a TieLen of %d and must have 0 to its OrderLen of %d", t.Name, t.TieLen, t.OrderLen)
	case t.Ordered && len(swap.New) > 0 && len(swap.New) < t.OrderLen:
		return fmt.Errorf("a value of table %q has %d bytes and must have at least its OrderLen of %d", t.Name, len(swap.New), t.OrderLen)
	}
	return nil
}
