package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/internal/testutil"
)

const largeBoardMembers = 1200

func buildLargeData(memberIndex int) string {
	return fmt.Sprintf(`{"hidden":%d,"text":%q}`, memberIndex, strings.Repeat("x", 4000))
}

// newLargeBoardHandler returns a Handler whose public board "points" has 4 KB of public data for each member.
func newLargeBoardHandler(t *testing.T, config Config) *Handler {
	h := newTestHandler(t, config)
	putPointsBoard(t, h, laurel.Spec{Op: laurel.Add, Public: true, PublicFields: []string{"text"}})
	batch := make([]laurel.Submission, largeBoardMembers)
	for i := range batch {
		batch[i] = laurel.Submission{Member: strconv.Itoa(i), Score: laurel.Int(int64(i)), Data: []byte(buildLargeData(i))}
	}
	testutil.Must(testutil.Must(h.db.Board(t.Context(), "points")).SubmitBatch(t.Context(), batch))
	return h
}

// stalledResponseWriter is a client that does not read a successful response until ctx ends.
type stalledResponseWriter struct {
	*httptest.ResponseRecorder
	ctx     context.Context
	onStall func()
}

func (w stalledResponseWriter) Write(p []byte) (int, error) {
	if w.Code != http.StatusOK {
		return w.ResponseRecorder.Write(p)
	}
	w.onStall()
	<-w.ctx.Done()
	return 0, w.ctx.Err()
}

// stallUntilRejected sends requests whose responses are not read, until one is rejected.
func stallUntilRejected(t *testing.T, h *Handler, buildRequest func(index int) *http.Request) (rejected *httptest.ResponseRecorder, finishRequests func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var requests sync.WaitGroup
	finishRequests = func() { cancel(); requests.Wait() }
	t.Cleanup(finishRequests)
	for index := range 50 {
		response, stalled, finished := httptest.NewRecorder(), make(chan struct{}), make(chan struct{})
		requests.Go(func() {
			defer close(finished)
			defer func() { _ = recover() }() // a stream whose write fails panics with http.ErrAbortHandler
			h.ServeHTTP(stalledResponseWriter{response, ctx, sync.OnceFunc(func() { close(stalled) })}, buildRequest(index).WithContext(ctx))
		})
		select {
		case <-stalled:
		case <-finished:
			require.Positive(t, index, "the first request was rejected: %s", response.Body)
			return response, finishRequests
		}
	}
	require.FailNow(t, "50 stalled requests were all admitted")
	return nil, nil
}

func TestMemoryBudget_RejectsOnlyTheCallerThatExceedsItsShare(t *testing.T) {
	h := newLargeBoardHandler(t, Config{MemoryBudgetBytes: 32 << 20, Timeout: 60 * time.Millisecond, AnonymousLimit: Limit{PerSecond: Unlimited}})
	key := createKey(t, h, laurel.RoleWrite, "points").Secret
	var members []string
	for i := range 500 {
		members = append(members, strconv.Quote(strconv.Itoa(i)))
	}
	for name, test := range map[string]struct{ credential, method, path, body string }{
		"large pages":  {"", http.MethodGet, entriesPath + "?limit=1000&offset=", ""},
		"small pages":  {"", http.MethodGet, entriesPath + "?limit=100&offset=", ""},
		"live streams": {"", http.MethodGet, livePath + "?limit=100&offset=", ""},
		"all entries":  {"", http.MethodGet, entriesPath + "/all?scope=&ago=0", ""},
		"among":        {"", http.MethodPost, entriesPath + "/among", `{"members":[` + strings.Join(members, ",") + `]}`},
		"batches":      {key, http.MethodPost, scoresPath + "/batch", `{"scores":[` + strings.Repeat(" ", 1<<20) + `]}`},
	} {
		t.Run(name, func(t *testing.T) {
			buildRequest := func(index int) *http.Request {
				path := test.path
				if strings.HasSuffix(path, "offset=") {
					path += strconv.Itoa(index)
				}
				return newRequest(test.credential, test.method, path, test.body)
			}
			rejected, finishRequests := stallUntilRejected(t, h, buildRequest)
			requireProblem(t, rejected, 429, "rate_limited")
			require.NotEmpty(t, rejected.Header().Get("Retry-After"))
			requireStatus(t, sendRequest(h, test.credential, http.MethodGet, entriesPath+"?limit=1", ""), http.StatusOK)
			requireStatus(t, sendAdminRequest(h, http.MethodGet, entriesPath+"?limit=100", ""), http.StatusOK)
			finishRequests()
			requireStatus(t, sendRequest(h, test.credential, http.MethodGet, entriesPath+"?limit=1000", ""), http.StatusOK)
			require.Empty(t, h.liveUpdates.byUpdate)
		})
	}
}

func TestRateLimit_ChargesReadsByEntryCount(t *testing.T) {
	h := newTestHandler(t, Config{AnonymousLimit: Limit{PerSecond: 0.001, Burst: 25}})
	putPointsBoard(t, h, laurel.Spec{Op: laurel.Add, Public: true})
	for _, expectedStatus := range []int{200, 200, 200, 429} {
		requireStatus(t, sendRequest(h, "", http.MethodGet, entriesPath+"?limit=1000", ""), expectedStatus)
	}
}

func TestPublicOnlyContext_DropsHiddenFieldsBeforeEncoding(t *testing.T) {
	h := newLargeBoardHandler(t, Config{})
	putPointsBoard(t, h, laurel.Spec{Op: laurel.Add, Public: true, PublicFields: []string{"hidden"}})
	ctx, board := serverapi.WithPublicOnly(t.Context()), testutil.Must(h.db.Board(t.Context(), "points"))
	query := laurel.PageQuery{Limit: 1, Reverse: true}
	watcher := testutil.Must(board.Watch(query))
	defer watcher.Close()
	for _, entry := range []laurel.Entry{
		testutil.Must(board.Page(ctx, query)).Entries[0],
		testutil.Must(board.Among(ctx, []string{"0"}))[0].Entry,
		testutil.Must(watcher.Next(ctx)).Page.Entries[0],
	} {
		require.JSONEq(t, `{"hidden":0}`, string(entry.Data))
	}
}

func TestAll_YieldsEachMemberOnceWhileScoresChange(t *testing.T) {
	board := testutil.Must(newLargeBoardHandler(t, Config{}).db.Board(t.Context(), "points"))
	expectedIndex := largeBoardMembers
	for entry, err := range board.All(t.Context()) {
		require.NoError(t, err)
		if expectedIndex--; entry.Rank == 1 {
			testutil.Must(board.Submit(t.Context(), laurel.Submission{Member: "0", Score: laurel.Int(1e6)}))
			testutil.Must(board.Submit(t.Context(), laurel.Submission{Member: entry.Member, Score: laurel.Int(-1e6)}))
		}
		require.Equal(t, strconv.Itoa(expectedIndex), entry.Member)
		require.Equal(t, buildLargeData(expectedIndex), string(entry.Data))
	}
	require.Zero(t, expectedIndex)
}

func TestGetAllEntries_StreamsOnlyPublicFields(t *testing.T) {
	response := sendRequest(newLargeBoardHandler(t, Config{}), "", http.MethodGet, entriesPath+"/all", "")
	requireStatus(t, response, http.StatusOK)
	require.Equal(t, largeBoardMembers, strings.Count(response.Body.String(), `x"}}`+"\n"))
	require.NotContains(t, response.Body.String(), "hidden")
}
