package httpapi

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestRequestBody_EnforcesSizeAndItemLimits(t *testing.T) {
	maxSizeBatch := slices.Repeat([]string{`{"member":"a","score":1}`}, laurel.MaxBatch)
	oversizedItem := `{"member":"` + strings.Repeat("a", 128<<10) + `"}`
	runSteps(t,
		scenario.PutSpec(`{"op":"add"}`),
		scenario.SubmitBatch(append(maxSizeBatch, "{}", "never read")...).ExpectError(413, "too_large"),
		scenario.Post("/entries/among", `{"members":[`+strings.Repeat(`"a",`, laurel.MaxAmong)+`"a"]}`).ExpectError(413, "too_large"),
		scenario.Post("/scores", oversizedItem).ExpectError(413, "too_large"),
		scenario.SubmitBatch(oversizedItem, maxSizeBatch[0]).ExpectJSON(`{"results":[{"code":"too_large"},{"status":"applied"}]}`),
		scenario.SubmitBatch(maxSizeBatch...),
		scenario.SubmitBatch().ExpectJSON(`{"results":[]}`),
		scenario.Get("/entries").ExpectEntries("1 a 10001"),
	)
}

func TestRequestBody_EnforcesLimitWithoutContentLength(t *testing.T) {
	request := newRequest(testAdminKey, http.MethodPost, scoresPath, `{"member":"a","score":1}`+strings.Repeat(" ", 100))
	request.ContentLength = -1
	requireProblem(t, recordResponse(newTestHandler(t, Config{MaxBodyBytes: 100}), request), 413, "too_large")
}

func TestRequestBody_HasLowerLimitForRestrictedCallers(t *testing.T) {
	h := newPublicTestHandler(t, Config{})
	requireProblem(t, sendRequest(h, "", http.MethodPost, entriesPath+"/among", strings.Repeat(" ", maxRestrictedBodyBytes+1)), 413, "too_large")
}

func TestRequestBody_IncompleteBodyTimesOutOrIsRejectedEarly(t *testing.T) {
	server := startServer(t, newTestHandler(t, Config{Timeout: time.Second}))
	for contentLength, expectedStatus := range map[int]int{10: http.StatusRequestTimeout, 1 << 30: http.StatusRequestEntityTooLarge} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n{", scoresPath, testAdminKey, contentLength)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		response.Body.Close()
		require.Equal(t, expectedStatus, response.StatusCode, "Content-Length %d", contentLength)
	}
}

func TestFieldErrors_TruncateClientSuppliedNames(t *testing.T) {
	longName := strings.Repeat("x", 500)
	expected := `{"field":"` + longName[:100] + `"}`
	runSteps(t,
		scenario.PutSpec(`{}`),
		scenario.Post("/scores", `{"`+longName+`":1}`).ExpectError(422, "invalid").ExpectJSON(expected),
		scenario.Post("/scores/batch", `{"`+longName+`":[]}`).ExpectError(422, "invalid").ExpectJSON(expected),
		scenario.Get("/entries?"+longName+"=1").ExpectError(422, "invalid").ExpectJSON(expected),
		scenario.Get("/entries?"+longName+"=%zz").ExpectError(422, "invalid").ExpectJSON(expected),
	)
}
