package httpapi

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

func TestResponseStream_AbortsConnectionOnError(t *testing.T) {
	h := newTestHandler(t, Config{Logger: discardLogger})
	h.routes[0].handler = func(c *requestContext) error {
		_, err := io.Copy(c.newResponseStream("text/plain"), c.newRequestStream(1000))
		return err
	}
	server := startServer(t, h)
	echoBody := func(size int) error {
		// MultiReader hides the concrete reader type, so the request has no Content-Length.
		request := testutil.Must(http.NewRequest(http.MethodPost, server.URL+scoresPath, io.MultiReader(bytes.NewReader(make([]byte, size)))))
		request.Header.Set("Authorization", "Bearer "+testAdminKey)
		response, err := server.Client().Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
		return err
	}
	require.NoError(t, echoBody(1000))
	require.Error(t, echoBody(1001))
}
