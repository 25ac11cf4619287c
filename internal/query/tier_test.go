package query_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestTiers_LabelEntriesWithFirstMatch(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"ranks":"shared","order":"asc","tiers":[{"name":"legend","top_percent":10.5},{"name":"gold","top":3},{"name":"silver","score":6}]}`)
	laureltest.FillBoard(t, board, 10, func(i int) int64 { return []int64{1, 2, 3, 3, 5, 6, 7, 8, 9, 10}[i] })
	var tiers []string
	for entry, err := range board.All(t.Context()) {
		tiers = append(tiers, entry.Tier)
		require.NoError(t, err)
		require.Equal(t, entry.Tier, testutil.Must(board.Member(t.Context(), entry.Member)).Tier)
	}
	require.Equal(t, "legend,legend,gold,gold,silver,silver,,,,", strings.Join(tiers, ","))
	require.Equal(t, "legend", laureltest.Submit(t, board, laureltest.NewScore("new", 2)).Entry.Tier)
}
