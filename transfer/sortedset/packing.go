package sortedset

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/laurel/laurel"
)

// A timePacking is the encoding of a time in the low 32 bits of a score.
type timePacking int

const (
	noPacking timePacking = iota
	// ascendingTime stores Unix seconds, and descendingTime stores 2^32-1 minus Unix seconds.
	ascendingTime
	descendingTime
)

// Low bits that decode to a time before minPackedTime are much more likely to be part of a plain score.
var minPackedTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (p timePacking) unpack(packed float64) (score, seconds int64) {
	n := int64(packed)
	if seconds = n & math.MaxUint32; p == descendingTime {
		seconds = math.MaxUint32 - seconds
	}
	return n >> 32, seconds
}

// isPlausible reports whether packed decodes to a time between minPackedTime and an hour after now.
func (p timePacking) isPlausible(packed float64, now time.Time) bool {
	_, seconds := p.unpack(packed)
	return packed == math.Trunc(packed) && math.Abs(packed) < math.MaxInt64 && seconds >= minPackedTime.Unix() && seconds <= now.Add(time.Hour).Unix()
}

// detectTimePacking returns the only packing under which every score contains a plausible time.
func detectTimePacking(entries []setEntry, now time.Time) (timePacking, error) {
	allAscending, allDescending := true, true
	for _, e := range entries {
		allAscending, allDescending = allAscending && ascendingTime.isPlausible(e.score, now), allDescending && descendingTime.isPlausible(e.score, now)
		if !allAscending && !allDescending {
			return noPacking, fmt.Errorf("member %.40q has the score %s, whose low 32 bits are not a past time packed like the others'; "+
				"correct it, or import without --unpack-time", e.member, formatScore(e.score))
		}
	}
	switch {
	case allAscending && allDescending:
		return noPacking, errors.New("the scores do not show whether their packed times ascend or descend; import without --unpack-time")
	case allAscending:
		return ascendingTime, nil
	}
	return descendingTime, nil
}

// tieRule returns the tie rule that the packing implies for a board with order.
func (p timePacking) tieRule(order laurel.Order) laurel.Ties {
	if (p == ascendingTime) == (order == laurel.Asc) {
		return laurel.Earliest
	}
	return laurel.Latest
}
