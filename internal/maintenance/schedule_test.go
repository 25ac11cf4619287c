package maintenance_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

// In the schedule table, the row of a scope itself sorts after those of all open rankings.
func TestMaintain_FindsDueWorkInScheduleOfAnyLength(t *testing.T) {
	for _, scopes := range []int{1, 40} {
		env := laureltest.NewEnv(t)
		db := env.OpenDB()
		board := laureltest.EnsureBoard(t, db, `{"close_idle_scopes":"1h"}`)
		for i := range scopes {
			laureltest.Submit(t, board, laurel.Submission{Member: "ada", Score: laurel.Int(1), Scopes: []string{fmt.Sprint("match", i)}})
		}
		for _, closed := range []bool{false, true} {
			require.NoError(t, db.Maintain(t.Context()))
			require.Equal(t, closed, testutil.Must(board.Scope("match0").Top(t.Context(), 1)).Period.Closed)
			env.Clock.Advance(2 * time.Hour)
		}
	}
}
