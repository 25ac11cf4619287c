package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
)

func TestReadPage_ListsEachMemberOncePastOnePage(t *testing.T) {
	const memberCount = 1500
	db := testutil.Must(laurel.Open(t.Context(), testutil.Must(embedded.Open(t.TempDir())), laurel.Config{}))
	t.Cleanup(func() { _ = db.Close() })
	board := testutil.Must(db.EnsureBoard(t.Context(), "points", laurel.Spec{Public: true}))
	batch := make([]laurel.Submission, memberCount)
	for i := range batch {
		batch[i] = laurel.Submission{Member: strconv.Itoa(i), Score: laurel.Int(int64(i))}
	}
	testutil.Must(board.SubmitBatch(t.Context(), batch))
	api := testutil.Must(httpapi.New(db, httpapi.Config{AdminKeys: []string{"admin-key"}}))
	var promoteAfterRequest atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.ServeHTTP(w, r)
		if promoteAfterRequest.Swap(false) {
			testutil.Must(board.Submit(t.Context(), laurel.Submission{Member: "0", Score: laurel.Int(memberCount)}))
		}
	}))
	defer server.Close()
	view := testutil.Must(client.New(server.URL, "admin-key")).Board("points").View
	readPage := func(query laurel.PageQuery) laurel.Page {
		return testutil.Must(new(pageFlags).readPage(t.Context(), view, query))
	}
	requireRange := func(page laurel.Page, expectedFirst, expectedLast string) {
		t.Helper()
		require.Equal(t, []string{expectedFirst, expectedLast}, []string{page.Entries[0].Member, page.Entries[len(page.Entries)-1].Member})
	}

	page := readPage(laurel.PageQuery{Limit: 1100, Offset: 10, Max: laurel.Int(1400)})
	requireRange(page, "1390", "291")
	requireRange(readPage(laurel.PageQuery{Limit: 1, Cursor: page.Next}), "290", "290")
	page = readPage(laurel.PageQuery{Limit: 1100, Reverse: true, Cursor: readPage(laurel.PageQuery{Limit: 5, Reverse: true}).Next})
	requireRange(page, "5", "1104")
	requireRange(readPage(laurel.PageQuery{Limit: 1, Reverse: true, Cursor: page.Next}), "1105", "1105")

	promoteAfterRequest.Store(true)
	page = readPage(laurel.PageQuery{Limit: 2000})
	require.Len(t, page.Entries, memberCount)
	requireRange(page, "0", "1")
}
