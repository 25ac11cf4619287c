package client_test

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
)

// blockingSource yields one row, and then blocks until it receives finalErr or its context is canceled.
type blockingSource struct {
	laurel.Source
	finalErr chan error
	canceled chan struct{}
}

func (s *blockingSource) Boards(context.Context) ([]string, error) { return []string{"missing"}, nil }

func (s *blockingSource) Rows(ctx context.Context, _ laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	return func(yield func([]laurel.SourceRow, error) bool) {
		if !yield([]laurel.SourceRow{{Member: "ada", Score: laurel.Int(5)}}, nil) {
			return
		}
		select {
		case err := <-s.finalErr:
			yield(nil, err)
		case <-ctx.Done():
			close(s.canceled)
		}
	}
}

func newAPIWithBlockingSource(t *testing.T, requestTimeout time.Duration) (*blockingSource, http.Handler) {
	source := &blockingSource{finalErr: make(chan error, 1), canceled: make(chan struct{})}
	st := testutil.Must(embedded.Open("data", embedded.WithFS(vfs.NewMem())))
	db := testutil.Must(laurel.Open(t.Context(), st, laurel.Config{Source: source}))
	t.Cleanup(func() { _ = db.Close() })
	testutil.Must(db.EnsureBoard(t.Context(), "points", laurel.Spec{}))
	return source, testutil.Must(httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}, Timeout: requestTimeout}))
}

// callOnFirstRow returns options that call callback once, when a progress update reports the first added row.
func callOnFirstRow(callback func()) laurel.RebuildOptions {
	callback = sync.OnceFunc(callback)
	return laurel.RebuildOptions{Progress: func(progress laurel.RebuildReport) {
		if progress.Added == 1 {
			callback()
		}
	}}
}

func TestLongCall_ReportsProgressAndOutlivesRequestTimeout(t *testing.T) {
	for _, sourceErr := range []error{nil, errors.New("injected source failure")} {
		synctest.Test(t, func(t *testing.T) {
			source, api := newAPIWithBlockingSource(t, time.Millisecond) // shorter than the delay of the first progress line
			// The in-memory network's deadlines follow synctest's clock.
			inMemoryClient := httptest.NewTestServer(t, api).Client()
			c := testutil.Must(client.New("http://laurel.test", adminKey, client.WithHTTPClient(inMemoryClient)))
			report, err := c.Board("points").Rebuild(t.Context(), callOnFirstRow(func() { source.finalErr <- sourceErr }))
			require.EqualValues(t, 1, report.Added)
			if sourceErr == nil {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, sourceErr.Error())
			}
		})
	}
}

func TestLongCall_StopsWhenContextIsCanceled(t *testing.T) {
	t.Parallel()
	source, api := newAPIWithBlockingSource(t, 0)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := newAdminClient(t, api).Board("points").Rebuild(ctx, callOnFirstRow(cancel))
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, laurel.ErrOutcomeUnknown)
	<-source.canceled
}

func TestLongCall_ReturnsPlainJSONWithoutProgressParameter(t *testing.T) {
	source, api := newAPIWithBlockingSource(t, 0)
	source.finalErr <- nil
	for _, c := range []struct {
		path, body     string
		expectedStatus int
		expectedText   string
	}{
		{"/boards/points/verify", "{}", 200, `{"board":"points","rows":1,"rankings":1,"added":1,`},
		{"/rebuild", "", 200, `"code":"board_not_found"`},
		{"/boards/points/rebuild", `{"source": "sqlite:other.db"}`, 422, "accepts no request body"},
		{"/boards/points/rebuild?source=sqlite:other.db", "", 422, "not a parameter"},
		{"/boards/points/close", `{"scope": "season5"}`, 422, "accepts no request body"},
		{"/boards/points/close?scope=season5", "", 200, `{"board":"points","scope":"season5","rankings":0,`},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1"+c.path, strings.NewReader(c.body))
		r.Header.Set("Authorization", "Bearer "+adminKey)
		api.ServeHTTP(w, r)
		require.Equal(t, c.expectedStatus, w.Code, "%s: %s", c.path, w.Body)
		require.Contains(t, w.Body.String(), c.expectedText, c.path)
	}
}

func TestLongCall_RejectsInProcessOptions(t *testing.T) {
	db, api := newTestAPI(t)
	board := newAdminClient(t, api).Board("points")
	_, err := board.Copy(t.Context(), laurel.CopyOptions{To: db})
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "To")
	_, err = board.Verify(t.Context(), laurel.RebuildOptions{Source: &blockingSource{}})
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "Source")
}
