package client_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
)

func TestLive_ReconnectsUntilBoardIsDeleted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	db, api := newTestAPI(t)
	server := startServer(t, api)
	local, remote := testutil.Must(db.Board(ctx, "points")), testutil.Must(client.New(server.URL, adminKey)).Board("points")
	query := laurel.PageQuery{Around: "A"}
	for _, err := range remote.Live(ctx, query) {
		testutil.RequireFieldError(t, err, laurel.ErrMemberNotFound, "")
	}
	testutil.Must(local.Submit(ctx, newSubmission("A", 1)))
	var totals []int
	for page, err := range remote.Live(ctx, query) {
		if err != nil {
			testutil.RequireFieldError(t, err, laurel.ErrBoardNotFound, "")
			break
		}
		switch totals = append(totals, page.Total); len(totals) {
		case 1:
			_, err = local.Submit(ctx, newSubmission("B", 1))
		case 2:
			// On a reconnection, a missing Around member is not an error.
			server.CloseClientConnections()
			err = local.Remove(ctx, "A")
		default:
			err = db.DeleteBoard(ctx, "points")
		}
		require.NoError(t, err)
	}
	require.Equal(t, []int{1, 2, 1}, totals)
}

func TestLive_HonorsRetryAfter(t *testing.T) {
	for retryAfter, expected := range map[string]error{"0": nil, "3600": laurel.ErrRateLimited} {
		respondWithRetryAfter := func(api http.Handler, w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			respondRateLimited(api, w, r)
		}
		board, _ := newProxiedBoard(t, time.Minute, respondWithRetryAfter, forwardRequest)
		actual := errors.New("Live yielded nothing")
		for _, actual = range board.Live(t.Context(), laurel.PageQuery{}) {
			break
		}
		require.ErrorIs(t, actual, expected, "Retry-After %s with a retry window of one minute", retryAfter)
	}
}
