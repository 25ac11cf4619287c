package query_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestAll_YieldsEachMemberOnceWhileScoresChange(t *testing.T) {
	const memberCount = 2500
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"set"}`)
	laureltest.FillDescending(t, board, memberCount)
	last := testutil.Must(board.Page(t.Context(), laurel.PageQuery{Limit: 1, Reverse: true})).Entries[0]

	yieldCounts := map[string]int{}
	for entry, err := range board.All(t.Context()) {
		require.NoError(t, err)
		if yieldCounts[entry.Member]++; len(yieldCounts) == 1 {
			laureltest.SubmitBatch(t, board, laureltest.NewScore(entry.Member, -1e6), laureltest.NewScore(last.Member, 1e6))
		}
		require.Equal(t, 1, yieldCounts[entry.Member])
	}
	require.Len(t, yieldCounts, memberCount)
}
