package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// statusSignalingWriter sends the status code on its channel when the response starts.
type statusSignalingWriter struct {
	*httptest.ResponseRecorder
	status chan int
}

func (w statusSignalingWriter) WriteHeader(status int) {
	w.ResponseRecorder.WriteHeader(status)
	w.status <- status
}

func TestStreamQuotas_LimitEachCallerAndGroup(t *testing.T) {
	h := newTestHandlerWithCaps(t, Config{AnonymousLimit: Limit{1e8, 3}, PlayerLimit: Limit{1e8, 2}}, laurel.Caps{Watchers: 20})
	sendAdminRequest(h, http.MethodPut, pointsPath, `{"public":true}`)
	ctx, cancel := context.WithCancel(t.Context())
	var streams sync.WaitGroup
	closeStreams := func() {
		cancel()
		streams.Wait()
	}
	defer closeStreams()
	// openUntilRejected opens streams from the IP address 192.0.2.hostNumber, and returns how many were accepted.
	openUntilRejected := func(credential string, hostNumber int) (streamCount int) {
		for ; ; streamCount++ {
			writer := statusSignalingWriter{httptest.NewRecorder(), make(chan int, 1)}
			request := newRequest(credential, http.MethodGet, livePath, "").WithContext(ctx)
			request.RemoteAddr = fmt.Sprintf("192.0.2.%d:1", hostNumber)
			streams.Go(func() { h.ServeHTTP(writer, request) })
			if status := <-writer.status; status != http.StatusOK {
				require.Equal(t, http.StatusTooManyRequests, status)
				require.NotEmpty(t, writer.Header().Get("Retry-After"))
				return streamCount
			}
		}
	}
	for hostNumber, expected := range []int{3, 3, 3, 1, 0} {
		require.Equal(t, expected, openUntilRejected("", hostNumber), "anonymous client %d", hostNumber)
	}
	require.Zero(t, openUntilRejected(createKey(t, h, laurel.RoleRead, "other").Secret, 9), "key for another board")
	for playerNumber, expected := range []int{2, 2, 2, 2, 0} {
		require.Equal(t, expected, openUntilRejected(createToken(t, h, fmt.Sprint(playerNumber), "points"), 9), "player %d", playerNumber)
	}
	require.Equal(t, 2, openUntilRejected(testAdminKey, 9), "admin key")

	closeStreams()
	require.Empty(t, h.liveStreams.counts)
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	require.Equal(t, 10, openUntilRejected(createKey(t, h, laurel.RoleRead).Secret, 9), "read key")
	require.Equal(t, 10, openUntilRejected(testAdminKey, 9), "admin key")
}
