package client_test

import (
	"encoding/json/jsontext"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
)

func TestNew_RejectsInvalidArguments(t *testing.T) {
	for _, baseURL := range []string{"", "localhost:7700", "redis://host", "http://", "http://user:secret@host", "http://host?x=1"} {
		require.Error(t, testutil.ErrorOf(client.New(baseURL, adminKey)), "baseURL %q", baseURL)
	}
	require.Error(t, testutil.ErrorOf(client.New("http://host", adminKey+"\n")), "key with a line break")
	require.Error(t, testutil.ErrorOf(client.New("http://host", adminKey, client.WithRetryFor(time.Hour))),
		"retry window longer than the idempotency key's retention")
}

func TestReads_MatchLibrary(t *testing.T) {
	ctx := t.Context()
	db, api := newTestAPI(t)
	c := newAdminClient(t, api)
	remote := testutil.Must(c.EnsureBoard(ctx, "laps", laurel.Spec{
		Periods: []string{"all", "week"}, CloseAfter: laurel.Never, Columns: []laurel.Column{{Name: "laps"}, {Name: "gap", Decimals: new(3)}},
	}))
	day := time.Date(2026, 3, 2, 10, 0, 0, 0, time.FixedZone("", 9*3600))
	var submissions []laurel.Submission
	for i := range int64(1100) {
		submissions = append(submissions, laurel.Submission{
			Member: fmt.Sprint("a/ +%", i), Time: day, Scopes: []string{"j p"}, Data: jsontext.Value(`{}`),
			Values: map[string]laurel.Number{"laps": laurel.Int(1<<60 + i), "gap": laurel.Decimal(i, 3)},
		})
	}
	testutil.Must(remote.SubmitBatch(ctx, submissions))
	member := submissions[7].Member
	require.NoError(t, c.SetProfile(ctx, member, jsontext.Value(`{"name":"Ada"}`)))
	local := testutil.Must(db.Board(ctx, "laps"))
	remoteView := remote.Period("week").At(day.AddDate(0, 0, 7)).Ago(1).Scope("j p").WithProfiles()
	localView := local.Period("week").At(day.AddDate(0, 0, 7)).Ago(1).Scope("j p").WithProfiles()
	query := laurel.PageQuery{Limit: 3, Offset: 1, Reverse: true, Min: laurel.Int(1<<60 + 5), Max: laurel.Int(1<<60 + 7), Me: member}
	friends := []string{member, "x"}

	require.Equal(t, testutil.Must(localView.Top(ctx, 0)), testutil.Must(remoteView.Top(ctx, 0)))
	require.Equal(t, testutil.Must(localView.Page(ctx, query)), testutil.Must(remoteView.Page(ctx, query)))
	require.Equal(t, testutil.Must(localView.Around(ctx, member, 5)), testutil.Must(remoteView.Around(ctx, member, 5)))
	require.Equal(t, testutil.Must(localView.Member(ctx, member)), testutil.Must(remoteView.Member(ctx, member)))
	require.Equal(t, testutil.Must(localView.Among(ctx, friends)), testutil.Must(remoteView.Among(ctx, friends)))
	require.Equal(t, testutil.Must(localView.RankOf(ctx, laurel.Int(0))), testutil.Must(remoteView.RankOf(ctx, laurel.Int(0))))
	require.Equal(t, testutil.Must(localView.Stats(ctx, 3)), testutil.Must(remoteView.Stats(ctx, 3)))
	require.Equal(t, testutil.Must(local.Info(ctx)), testutil.Must(remote.Info(ctx)))
	require.Equal(t, testutil.Must(db.Boards(ctx)), testutil.Must(c.Boards(ctx)))
	require.Equal(t, testutil.Must(db.Profile(ctx, member)), testutil.Must(c.Profile(ctx, member)))
	require.Equal(t, "{}", string(testutil.Must(localView.Member(ctx, member)).Data))

	entries, rankings := collectValues(t, remoteView.All(ctx)), collectValues(t, remote.AllRankings(ctx))
	require.Equal(t, collectValues(t, localView.All(ctx)), entries)
	require.Equal(t, collectValues(t, local.AllRankings(ctx)), rankings)
	require.Len(t, entries, 1100)
	require.Len(t, rankings, 4)
}

func collectValues[T any](t *testing.T, sequence iter.Seq2[T, error]) (values []T) {
	t.Helper()
	for value, err := range sequence {
		require.NoError(t, err)
		values = append(values, value)
	}
	return values
}

func TestWrites_ApplyToSelectedBoardOrRanking(t *testing.T) {
	ctx := t.Context()
	_, api := newTestAPI(t)
	c := newAdminClient(t, api)
	for _, expected := range []bool{true, false} {
		_, created, err := c.PutBoard(ctx, "b", laurel.Spec{})
		require.NoError(t, err)
		require.Equal(t, expected, created)
	}
	require.ErrorIs(t, testutil.ErrorOf(c.EnsureBoard(ctx, "b", laurel.Spec{Op: laurel.Add})), laurel.ErrSpecConflict)

	board, submission := c.Board("b"), newSubmission("ada", 1)
	submission.Scopes = []string{"jp"}
	testutil.Must(c.SubmitBatch(ctx, []laurel.BoardSubmission{{Board: "b", Submission: submission}}))
	submission.PreviousRank = true
	result := testutil.Must(board.Submit(ctx, submission))
	require.Equal(t, laurel.Unchanged, result.Status)
	require.Equal(t, 1, result.Previous.Rank)

	// A view's edits must affect its own ranking and no other.
	require.NoError(t, board.SetData(ctx, "ada", jsontext.Value(`{"x":1}`)))
	require.NoError(t, board.Scope("").SetData(ctx, "ada", nil))
	require.NoError(t, board.Scope("").Remove(ctx, "ada"))
	require.Equal(t, `{"x":1}`, string(testutil.Must(board.Scope("jp").Member(ctx, "ada")).Data))
	require.Zero(t, testutil.Must(board.Top(ctx, 1)).Total)

	require.NoError(t, board.Remove(ctx, "ada"))
	require.Zero(t, testutil.Must(board.Scope("jp").Top(ctx, 1)).Total)
	require.NoError(t, c.DeleteBoard(ctx, "b"))
	require.ErrorIs(t, testutil.ErrorOf(board.SubmitBatch(ctx, []laurel.Submission{submission})), laurel.ErrBoardNotFound)
}

func TestInvalidInput_ErrorKeepsCodeAndField(t *testing.T) {
	ctx := t.Context()
	_, api := newTestAPI(t)
	board := newAdminClient(t, api).Board("points")
	_, err := board.Submit(ctx, newSubmission("a\xff", 1))
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "member")
	_, err = board.Submit(ctx, laurel.Submission{Member: "a", Score: laurel.Int(1), Data: jsontext.Value(`{`)})
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "data")
	_, err = board.Member(ctx, "..")
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "member")
	_, err = board.Around(ctx, "", 3)
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "around")

	outcomes := testutil.Must(board.SubmitBatch(ctx, []laurel.Submission{newSubmission("a\xff", 1), newSubmission("a", 1), {Member: "b"}}))
	testutil.RequireFieldError(t, outcomes[0].Err, laurel.ErrInvalid, "member")
	require.Equal(t, laurel.Outcome{Status: laurel.Applied}, outcomes[1])
	testutil.RequireFieldError(t, outcomes[2].Err, laurel.ErrInvalid, "score")
	require.Equal(t, 1, testutil.Must(board.Top(ctx, 9)).Total)

	_, err = newAdminClient(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Authorization")
		api.ServeHTTP(w, r)
	})).Boards(ctx)
	testutil.RequireFieldError(t, err, laurel.ErrUnauthorized, "")
}

func TestRedirect_IsNotFollowed(t *testing.T) {
	target := startServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { assert.Fail(t, "the redirect was followed") }))
	c := newAdminClient(t, http.RedirectHandler(target.URL, http.StatusTemporaryRedirect), client.WithHTTPClient(new(http.Client)))
	require.ErrorContains(t, testutil.ErrorOf(c.Boards(t.Context())), target.URL)
}

func TestConcurrentCallers_ReuseConnections(t *testing.T) {
	const callerCount = 100
	_, api := newTestAPI(t)
	var remoteAddrs sync.Map
	var barrier, callers sync.WaitGroup
	board := newAdminClient(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		remoteAddrs.Store(r.RemoteAddr, true)
		barrier.Done()
		barrier.Wait()
		api.ServeHTTP(w, r)
	})).Board("points")
	for range 3 {
		barrier.Add(callerCount)
		for i := range callerCount {
			callers.Go(func() { testutil.Must(board.Submit(t.Context(), newSubmission(fmt.Sprint(i), 1))) })
		}
		callers.Wait()
	}
	connectionCount := 0
	for range remoteAddrs.Range {
		connectionCount++
	}
	require.Less(t, connectionCount, 2*callerCount)
}
