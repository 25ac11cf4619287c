package write_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

const groupsOfTwoSpec = `{"op":"add","periods":["week"],"league":{"divisions":["low","high"],"size":2,"promote":1}}`

func TestLeagueSubmitCost_IsIndependentOfGroupCount(t *testing.T) {
	measureCosts := func(groups int) []laureltest.Cost {
		env, board, counter := laureltest.OpenCountedBoard(t, groupsOfTwoSpec)
		laureltest.FillDescending(t, board, 2*groups)
		// A submit rereads its own rows while it waits for its group assignment, so those reads are excluded.
		measureAssignment := func(member string) laureltest.Cost {
			total := counter.MeasureCost(func() { laureltest.Submit(t, board, laureltest.NewScore(member, 1)) })
			return laureltest.Cost{Commits: total.Commits, Rows: total.Rows - total.CommitRoundRows}
		}
		assignedCost := counter.MeasureCost(func() { laureltest.Submit(t, board, laureltest.NewScore("p0", 1)) })
		newMemberCost := measureAssignment("new")
		env.Clock.Advance(7 * 24 * time.Hour)
		return []laureltest.Cost{assignedCost, newMemberCost, measureAssignment("p0"), counter.MeasureCost(func() {
			laureltest.ReadGroup(t, board.Ago(1), "p2")
		})}
	}
	require.Equal(t, measureCosts(10), measureCosts(5000))
}

func TestRepeatedSubmitsByNewMember_ShareAssignmentCommit(t *testing.T) {
	_, board, counter := laureltest.OpenCountedBoard(t, groupsOfTwoSpec)
	var batch []laurel.Submission
	for i := range 1000 {
		batch = append(batch, laureltest.NewScore(fmt.Sprint(i/100), 1))
	}
	// At worst, each member needs one commit for the group assignment and a few for the scores.
	require.LessOrEqual(t, counter.MeasureCost(func() { laureltest.SubmitBatch(t, board, batch...) }).Commits, int64(100))
	require.Equal(t, "low 5: 1 8 promote, 2 9 stay", laureltest.ReadGroup(t, board.View, "9"))
}
