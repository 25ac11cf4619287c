package schema

import (
	"encoding/binary"
	"math"
)

// GuardCounters is a row of GuardCountersTable: what the guards track for one member. All its numbers are varints.
//
// It starts with two counts, which decide whether a flagged submit can still be undone: of accepted submits,
// and of other edits to the member's numbers. Then come buckets, oldest first, each with a time, a gain and a
// submit count.
//
//   - In a sliding window, a bucket covers a sixteenth of the window, and its time is that of its last submit.
//     The limit therefore holds over every interval of the window's length, and is lifted slightly late.
//   - In a window per period, the time is the period's end, and the count is negated to mark the difference.
//   - On a board with a GainEpoch, the first bucket has no submits, and its time is the epoch of the gains.
type GuardCounters []byte

const (
	// MaxGuardCountersGrowth is the most bytes that RecordSubmit adds.
	MaxGuardCountersGrowth = 5 * binary.MaxVarintLen64

	bucketsPerWindow = 16
	maxBuckets       = 2 * bucketsPerWindow
)

// GuardWindow is the interval over which a submit is counted.
type GuardWindow struct {
	Now int64
	// Length is that of a sliding window. If it is 0, the window is the period that ends at PeriodEnd.
	Length, PeriodEnd int64
	// GainEpoch is the board's. Gains from another epoch measured a different number, and are ignored.
	GainEpoch int64
}

type windowBucket struct{ time, gain, submitCount int64 }

func (w GuardWindow) contains(bucket windowBucket) bool {
	if w.Length == 0 {
		return bucket.submitCount < 0 && bucket.time == w.PeriodEnd
	}
	return bucket.submitCount > 0 && bucket.time > w.Now-w.Length
}

// readVarints decodes the leading numbers, which are 0 past the end, and returns the rest.
func (c GuardCounters) readVarints(numbers ...*int64) GuardCounters {
	for _, number := range numbers {
		value, size := binary.Varint(c)
		if size < 1 {
			size = len(c)
		}
		*number, c = value, c[size:]
	}
	return c
}

func appendVarints(row []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		row = binary.AppendVarint(row, number)
	}
	return row
}

// Totals returns the counts of the member's submits and edits.
func (c GuardCounters) Totals() (submitCount, editCount int64) {
	c.readVarints(&submitCount, &editCount)
	return submitCount, editCount
}

// AddToTotals returns a copy with submitDelta and editDelta added to the totals, and the same buckets.
func (c GuardCounters) AddToTotals(submitDelta, editDelta int64) GuardCounters {
	var submitCount, editCount int64
	buckets := c.readVarints(&submitCount, &editCount)
	return append(appendVarints(nil, submitCount+submitDelta, editCount+editDelta), buckets...)
}

func (c GuardCounters) allBuckets(yield func(windowBucket) bool) {
	var bucket windowBucket
	for c = c.readVarints(new(int64), new(int64)); len(c) > 0; {
		if c = c.readVarints(&bucket.time, &bucket.gain, &bucket.submitCount); !yield(bucket) {
			return
		}
	}
}

func (c GuardCounters) readGainEpoch() int64 {
	var first windowBucket
	if c.readVarints(new(int64), new(int64), &first.time, &first.gain, &first.submitCount); first.submitCount != 0 {
		return 0
	}
	return first.time
}

func addSaturating(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// SumWindow returns the member's total gain and submit count within window.
func (c GuardCounters) SumWindow(window GuardWindow) (gain, submitCount int64) {
	for bucket := range c.allBuckets {
		if window.contains(bucket) {
			gain = addSaturating(gain, bucket.gain)
			submitCount += max(bucket.submitCount, -bucket.submitCount)
		}
	}
	if c.readGainEpoch() != window.GainEpoch {
		gain = 0
	}
	return gain, submitCount
}

// RecordSubmit appends to dst the counters after one more submit with gain, without the expired buckets.
func (c GuardCounters) RecordSubmit(dst []byte, window GuardWindow, gain int64) GuardCounters {
	submitCount, editCount := c.Totals()
	dst = appendVarints(dst, submitCount+1, editCount)
	if window.GainEpoch != 0 {
		dst = appendVarints(dst, window.GainEpoch, 0, 0)
	}
	gainsAreStale := c.readGainEpoch() != window.GainEpoch
	latest, bucketWidth := windowBucket{window.PeriodEnd, gain, -1}, max(window.Length/bucketsPerWindow, 1)
	if window.Length > 0 {
		latest = windowBucket{window.Now, gain, 1}
	}
	// The buckets of other periods are kept, up to maxBuckets, because late submits may still arrive for them.
	excessCount := 1 - maxBuckets
	for range c.allBuckets {
		excessCount++
	}
	for bucket := range c.allBuckets {
		if gainsAreStale {
			bucket.gain = 0
		}
		excessCount--
		switch {
		case window.contains(bucket) && (window.Length == 0 || bucket.time/bucketWidth >= window.Now/bucketWidth):
			latest = windowBucket{max(bucket.time, latest.time), addSaturating(bucket.gain, latest.gain), bucket.submitCount + latest.submitCount}
		case window.contains(bucket) || window.Length == 0 && bucket.submitCount < 0 && excessCount < 0:
			dst = appendVarints(dst, bucket.time, bucket.gain, bucket.submitCount)
		}
	}
	return appendVarints(dst, latest.time, latest.gain, latest.submitCount)
}
