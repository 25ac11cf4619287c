package client_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
)

const adminKey = "test-admin-key"

// newTestAPI returns a DB and its HTTP handler. The DB has one board, "points", with the add operator.
func newTestAPI(t *testing.T) (*laurel.DB, http.Handler) {
	db := testutil.Must(laurel.Open(t.Context(), testutil.Must(embedded.Open(t.TempDir())), laurel.Config{}))
	t.Cleanup(func() { _ = db.Close() })
	testutil.Must(db.EnsureBoard(t.Context(), "points", laurel.Spec{Op: laurel.Add}))
	return db, testutil.Must(httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}}))
}

// startServer serves handler on the loopback interface, so that tests exercise the client's own transport.
func startServer(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewTestServer(t, handler)
	server.Start()
	return server
}

// newAdminClient starts a server for handler, and returns a client of it that has the admin key.
func newAdminClient(t *testing.T, handler http.Handler, options ...client.Option) *client.Client {
	return testutil.Must(client.New(startServer(t, handler).URL+"/", adminKey, options...))
}

func newSubmission(member string, score int64) laurel.Submission {
	return laurel.Submission{Member: member, Score: laurel.Int(score)}
}
