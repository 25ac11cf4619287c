package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestShardsChangeOnEmptiedBoard_KeepsIDsAndRetryTokens(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		db := env.openDB()
		board := ensureBoard(db, `{"op": "add", "shards": 2}`)
		var submissions []laurel.Submission
		for i := range 6 {
			member := fmt.Sprint("m", i)
			pair := []laurel.Submission{{Member: member, Score: laurel.Int(1), ID: "k"}, {Member: member, Score: laurel.Int(1), RetryToken: "t"}}
			submitAll(t, board, pair...)
			require.NoError(t, board.Remove(ctx, member))
			submissions = append(submissions, pair...)
		}
		for _, spec := range []string{`{"op": "add", "shards": 5}`, `{"op": "add", "shards": 1}`} {
			board, _, err := db.PutBoard(ctx, "b", parseSpec(spec))
			require.NoError(t, err)
			for _, submission := range submissions {
				require.Equal(t, laurel.Duplicate, testutil.Must(board.Submit(ctx, submission)).Status)
			}
			require.Empty(t, readTop(t, board.View))
		}
	})
}
