package commit

import (
	"math/bits"
	"sync/atomic"
)

// SizeClassCount is the number of batch size classes in Counters. Class i holds the batches of more than
// 2^(i-1) and at most 2^i ops, and the last class also all larger ones.
const SizeClassCount = 16

// Counters are the metrics of a set of queues. A nil *Counters counts nothing.
type Counters struct {
	Batches [SizeClassCount]atomic.Uint64
	// Ops counts the ops in those batches.
	Ops atomic.Uint64
	// Conflicts counts the retries of ops whose rows had changed.
	Conflicts atomic.Uint64
	// Failed counts the ops that ended with a store error.
	Failed atomic.Uint64
}

func (c *Counters) recordBatch(opCount int) {
	if c != nil {
		c.Batches[min(bits.Len(uint(opCount-1)), SizeClassCount-1)].Add(1)
		c.Ops.Add(uint64(opCount))
	}
}

func (c *Counters) recordConflict() {
	if c != nil {
		c.Conflicts.Add(1)
	}
}

func (c *Counters) recordFailures(opCount int) {
	if c != nil {
		c.Failed.Add(uint64(opCount))
	}
}
