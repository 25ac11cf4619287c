package hashset

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSet_IdentifiesRowsByTableAndKey(t *testing.T) {
	var s Set
	require.False(t, Has(&s, "ab", "c"))
	require.True(t, Add(&s, "ab", "c"))
	require.False(t, Add(&s, "ab", []byte("c")), "the key's type must not matter")
	require.False(t, Has(&s, "a", "bc"), "the boundary between table and key must matter")
}

func TestSet_DistinguishesHashesWithSameHighHalf(t *testing.T) {
	high, low := hashRow("t", "k")
	s := Set{hashes: map[uint64]uint64{high: low + 1}}
	require.False(t, Has(&s, "t", "k"))
	require.True(t, Add(&s, "t", "k"))
	require.True(t, Has(&s, "t", "k"))
	require.Equal(t, low+1, s.hashes[high], "the existing hash must be kept")
}
