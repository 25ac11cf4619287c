package write_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

func TestRepeatedID_IsDuplicateAfterPeriodCloses(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"op":"add","periods":["hour"],"close_after":"0s"}`)
	undated := laureltest.ParseSubmission(`{"member":"A","score":5,"id":"k","data":{"a":1,"b":2},"scopes":["x","y"]}`)
	dated := laureltest.ParseSubmission(`{"member":"B","score":7,"id":"k","time":"2026-03-02T10:00:00Z"}`)
	laureltest.Submit(t, board, undated)
	laureltest.Submit(t, board, dated)
	env.Clock.Advance(3 * time.Hour)
	equivalent := laureltest.ParseSubmission(`{"member":"A","score":"5.0","id":"k","data":{"b":2, "a":1},"scopes":["y","x"]}`)
	for _, submission := range []laurel.Submission{equivalent, dated} {
		result := laureltest.Submit(t, board, submission)
		require.Equal(t, laurel.Duplicate, result.Status)
		require.Equal(t, submission.Score, result.Entry.Score)
		require.Equal(t, "2026-03-02T10Z", result.Rankings[0].Period)
	}
	require.Empty(t, laureltest.ReadTop(t, board.View))
}

// dropRecorder sends the name of the first table that each commit drops.
type dropRecorder struct {
	store.Store
	drops chan string
}

func (s dropRecorder) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	err := s.Store.Commit(ctx, shard, batch, reply)
	if err == nil && len(batch.Drops) > 0 {
		s.drops <- batch.Drops[0].Name
	}
	return err
}

func TestIDs_AreDroppedAfterRetention(t *testing.T) {
	env := laureltest.NewEnv(t)
	st := dropRecorder{env.Store, make(chan string, 100)}
	board := laureltest.EnsureBoard(t, env.OpenDBWith(st, laurel.Config{}), `{"op":"add","remember_ids":"1h"}`)
	withID := func(id int) laurel.Submission {
		return laurel.Submission{Member: "A", Score: laurel.Int(1), ID: fmt.Sprint(id)}
	}
	for i := range 12 {
		require.Equal(t, laurel.Applied, laureltest.Submit(t, board, withID(i)).Status)
		if i > 0 && i%3 == 0 {
			require.Equal(t, fmt.Sprint("ids.", i/3%2), <-st.drops)
		}
		for earlier := max(i-2, 0); earlier <= i; earlier++ {
			require.Equal(t, laurel.Duplicate, laureltest.Submit(t, board, withID(earlier)).Status)
		}
		env.Clock.Advance(25 * time.Minute)
	}
	require.Equal(t, laurel.Applied, laureltest.Submit(t, board, withID(9)).Status)
}

func TestRetryToken_DeduplicatesForTenMinutes(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{"op":"add","remember_ids":"1s"}`)
	submission := laurel.Submission{Member: "A", Score: laurel.Int(1), ID: "k", RetryToken: "t"}
	laureltest.Submit(t, board, submission)
	env.Clock.Advance(9 * time.Minute)
	require.Equal(t, laurel.Duplicate, laureltest.Submit(t, board, submission).Status)
	env.Clock.Advance(time.Minute)
	require.Equal(t, laurel.Applied, laureltest.Submit(t, board, submission).Status)
}

func TestRememberIDsChange_DoesNotAllowReplayOfSignedSubmit(t *testing.T) {
	const secret = "sixteen-bytes-or-more"
	const spec = `{"op":"add","remember_ids":%q,"guards":{"signed":true,"secret":"` + secret + `"}}`
	for _, changes := range []string{"5s", "5s 1h", "10m 5s", "5s 20s", "5s 2h 5s"} {
		t.Run(changes, func(t *testing.T) {
			env := laureltest.NewEnv(t)
			// The process that changes the spec has a slow clock.
			slowConfig := laurel.Config{Manual: true, Now: func() time.Time { return env.Clock.Now().Add(-time.Minute) }}
			slow := testutil.Must(laurel.Open(t.Context(), laureltest.UnclosableStore{Store: env.Store}, slowConfig))
			defer slow.Close()
			board := laureltest.PutBoard(t, env.OpenDB(), fmt.Sprintf(spec, "1h"))
			newSigned := func(id string, ttl time.Duration) laurel.Submission {
				submission := laurel.Submission{Member: "A", Score: laurel.Int(1), ID: id, Expires: env.Clock.Now().Add(ttl)}
				submission.Fingerprint = laurel.Sign(secret, "b", submission)
				return submission
			}
			first := newSigned("first", time.Hour)
			laureltest.Submit(t, board, first)
			for change := range strings.FieldsSeq(changes) {
				laureltest.PutBoard(t, slow, fmt.Sprintf(spec, change))
				// Under the shorter retention, these submits would cause both deduplication tables to be dropped.
				for range 5 {
					env.Clock.Advance(2 * time.Minute)
					db := env.OpenDB()
					laureltest.Submit(t, testutil.Must(db.Board(t.Context(), "b")), newSigned(env.Clock.Now().String(), time.Second))
					require.NoError(t, db.Close())
				}
			}
			env.Clock.Set("2026-03-02T10:59:59Z")
			require.Equal(t, "duplicate", laureltest.SubmitBatch(t, board, first))
		})
	}
}

func TestShorterRememberIDsOnUnsignedBoard_DeduplicatesOnlyRecentRetries(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.PutBoard(t, db, `{"op":"add"}`)
	before := laureltest.ParseSubmission(`{"member":"A","score":1,"id":"1"}`)
	after := laureltest.ParseSubmission(`{"member":"A","score":1,"id":"2"}`)
	laureltest.Submit(t, board, before)
	laureltest.PutBoard(t, db, `{"op":"add","remember_ids":"5s"}`)
	env.Clock.Advance(time.Second)
	laureltest.Submit(t, board, after)
	env.Clock.Advance(5 * time.Second)
	require.Equal(t, "duplicate applied", laureltest.SubmitBatch(t, board, before, after))
	env.Clock.Advance(10 * time.Minute)
	require.Equal(t, "applied", laureltest.SubmitBatch(t, board, before))
}

func TestRememberIDsChangeWhileUnsigned_DoesNotAllowReplay(t *testing.T) {
	const secret = "sixteen-bytes-or-more"
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	putBoard := func(rememberIDs string, signed bool) *laurel.Board {
		if !signed {
			return laureltest.PutBoard(t, db, fmt.Sprintf(`{"op":"add","remember_ids":%q}`, rememberIDs))
		}
		return laureltest.PutBoard(t, db, fmt.Sprintf(`{"op":"add","remember_ids":%q,"guards":{"signed":true,"secret":%q}}`, rememberIDs, secret))
	}
	var submissions []laurel.Submission
	for _, signed := range []bool{true, false} {
		submission := laurel.Submission{Member: "A", Score: laurel.Int(1), ID: fmt.Sprint(signed), Expires: env.Clock.Now().Add(time.Hour)}
		submission.Fingerprint = laurel.Sign(secret, "b", submission)
		laureltest.Submit(t, putBoard("1h", signed), submission)
		submissions = append(submissions, submission)
	}
	putBoard("20m", false)
	board := putBoard("20m", true)
	env.Clock.Advance(50 * time.Minute)
	require.Equal(t, "duplicate duplicate", laureltest.SubmitBatch(t, board, submissions...))
}
