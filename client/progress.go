package client

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/laurel/laurel"
)

// executeLongCall posts call once, with no timeout other than the context's, and passes each progress update
// to onProgress, which may be nil. It may return a partial report together with an error.
func executeLongCall[T any](ctx context.Context, c *Client, call *apiCall, onProgress func(laurel.RebuildReport)) (report T, err error) {
	call.query.Set("progress", "true")
	tracedCtx, trace := traceConnection(ctx)
	request, err := c.newRequest(tracedCtx, http.MethodPost, call.path, call.query, bytes.NewReader(call.encodedBody))
	if err != nil {
		return report, err
	}
	response, err := c.httpClient.Do(request)
	if err != nil {
		call.maybeApplied = trace.connected.Load()
		return report, call.toFinalError(ctx, wrapTransportError(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return report, call.toFinalError(ctx, call.handleResponse(response))
	}
	problem, err := readProgressStream(response.Body, &report, onProgress)
	if call.maybeApplied = err != nil; call.maybeApplied {
		return report, call.toFinalError(ctx, err)
	} else if problem != nil {
		return report, problem.toError()
	}
	return report, nil
}

// readProgressStream reads JSON Lines from body. It passes progress lines to onProgress, stores the last
// line's report in report, and returns that line's problem, if it has one.
func readProgressStream[T any](body io.Reader, report *T, onProgress func(laurel.RebuildReport)) (*problemDetails, error) {
	for reader := bufio.NewReader(body); ; {
		data, err := reader.ReadBytes('\n')
		if err != nil {
			return nil, wrapTransportError(err)
		}
		var line struct {
			Progress *laurel.RebuildReport
			Report   *T
			Error    *problemDetails
		}
		if err := decodeJSON(data, &line); err != nil {
			return nil, err
		}
		if line.Report != nil {
			*report = *line.Report
			return line.Error, nil
		}
		if line.Progress != nil && onProgress != nil {
			onProgress(*line.Progress)
		}
	}
}
