package key

import (
	"bytes"
	"encoding/hex"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

var ascendingNumbers = []int64{math.MinInt64, -1 << 53, -1, 0, 1, 1 << 53, 1<<53 + 1, math.MaxInt64}

func TestDirection_EncodingPreservesOrder(t *testing.T) {
	for _, direction := range []Direction{Ascending, Descending} {
		for _, a := range ascendingNumbers {
			encoded := direction.Append(nil, a)
			require.Equal(t, a, direction.Decode(encoded))
			for _, b := range ascendingNumbers {
				expected := direction == Ascending && a < b || direction == Descending && a > b
				require.Equal(t, expected, direction.SortsBefore(a, b), "%d and %d", a, b)
				require.Equal(t, expected, bytes.Compare(encoded, direction.Append(nil, b)) < 0, "%d and %d", a, b)
			}
		}
	}
}

// Stored data depends on these bytes.
func TestLayout_RoundTripsStoredFormat(t *testing.T) {
	layout := Layout{Directions: []Direction{Descending, Ascending, Ascending}, RankedCount: 2, TieDirection: Ascending, HasLastSet: true}
	entry := Entry{Numbers: [MaxNumbers]int64{1, 2, -3}, Time: 4, LastSet: 5, Data: []byte("{}")}
	value := layout.Append(nil, &entry)
	require.Equal(t, "7ffffffffffffffe"+"8000000000000002"+ // ranked numbers
		"8000000000000004"+ // tie-breaking timestamp
		"7ffffffffffffffd"+ // formula input
		"8000000000000005"+ // timestamp of the last set
		"7b7d", hex.EncodeToString(value))
	require.Equal(t, []int{16, 24, 40}, []int{layout.TieLen(), layout.OrderLen(), layout.FixedLen()})

	var decoded Entry
	layout.Decode(&decoded, value)
	require.Equal(t, entry, decoded)
}

func TestLayout_SortKeysBoundAllEntriesWithScore(t *testing.T) {
	for direction, worstScore := range map[Direction]int64{Ascending: math.MaxInt64, Descending: math.MinInt64} {
		layout := Layout{Directions: []Direction{direction}, RankedCount: 1, TieDirection: Ascending}
		require.Nil(t, layout.SortKeyAfter(worstScore))
		lower, upper := layout.FirstSortKey(0), layout.SortKeyAfter(0)
		for _, score := range ascendingNumbers {
			for _, timestamp := range []int64{math.MinInt64, math.MaxInt64} {
				value := layout.Append(nil, &Entry{Numbers: [MaxNumbers]int64{score}, Time: timestamp})
				inRange := bytes.Compare(lower, value) <= 0 && bytes.Compare(value, upper) < 0
				require.Equal(t, score == 0, inRange, "score %d", score)
			}
		}
	}
}
