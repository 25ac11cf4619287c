package laurel_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestErrUnavailable_MeansNothingWasWritten(t *testing.T) {
	const spec = `{"op":"add","shards":2,"guards":{"max":100,"action":"flag"}}`
	readState := func(db *laurel.DB) string {
		board := testutil.Must(db.Board(t.Context(), "b"))
		return fmt.Sprint(testutil.Must(board.Info(t.Context())).Spec.Public,
			len(testutil.Must(board.Rankings(t.Context(), laurel.RankingsQuery{})).Rankings), laureltest.ReadTop(t, board.View))
	}
	for name, operation := range map[string]func(*laurel.DB, *laurel.Board) error{
		"change the spec": func(db *laurel.DB, _ *laurel.Board) error {
			_, _, err := db.PutBoard(t.Context(), "b", laureltest.ParseSpec(`{"op":"add","shards":2,"public":true}`))
			return err
		},
		"remove from many rankings": func(_ *laurel.DB, board *laurel.Board) error { return board.Remove(t.Context(), "A") },
		"reject and ban": func(_ *laurel.DB, board *laurel.Board) error {
			return testutil.ErrorOf(board.RejectAndBan(t.Context(), laureltest.ListReviews(t, board)[0].ID))
		},
	} {
		t.Run(name, func(t *testing.T) {
			for commits, err := int32(0), errors.New("not tried"); err != nil; commits++ {
				env := laureltest.NewEnv(t)
				crashing := &laureltest.CrashingStore{Store: env.Store}
				db, scopes := env.OpenDB(), laureltest.GenerateNames(300)
				laureltest.SubmitBatch(t, laureltest.EnsureBoard(t, db, spec),
					laurel.Submission{Member: "A", Score: laurel.Int(1), Scopes: scopes[:150]},
					laurel.Submission{Member: "A", Score: laurel.Int(1), Scopes: scopes[150:]}, laureltest.NewScore("B", 1),
					laureltest.NewScore("B", 500))
				before, crashingDB := readState(db), env.OpenDBWith(crashing, laurel.Config{})
				crashing.RemainingCommits.Store(commits)
				if err = operation(crashingDB, testutil.Must(crashingDB.Board(t.Context(), "b"))); errors.Is(err, laurel.ErrUnavailable) {
					require.Equal(t, before, readState(db))
				} else if err != nil {
					testutil.RequireFieldError(t, err, laurel.ErrOutcomeUnknown, "")
				}
			}
		})
	}
}
