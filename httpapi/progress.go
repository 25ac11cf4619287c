package httpapi

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel"
)

const progressInterval = 500 * time.Millisecond

var paramProgress = &parameter{
	name: "progress", kind: kindBoolean,
	description: `Responds in JSON Lines: {"progress": counts} twice per second, which also prevents proxy timeouts, ` +
		`and finally {"report": ...}, with an additional "error" field if the operation failed after partial progress.`,
}

// progressFunc receives the current counts of a long-running operation. It is nil if the client did not
// request progress.
type progressFunc = func(laurel.RebuildReport)

// operationFunc runs a long-running operation and returns its report.
type operationFunc = func(onProgress progressFunc) (report any, err error)

// progressLine is one line of a progress=true response.
type progressLine struct {
	Progress *laurel.RebuildReport `json:"progress,omitempty"`
	Report   any                   `json:"report,omitempty"`
	Error    *problemDetails       `json:"error,omitempty"`
}

// runLongOperation runs operation and responds with its report. The operation has no timeout, but is canceled
// when the client disconnects.
func (c *requestContext) runLongOperation(operation operationFunc) error {
	if !c.paramValue(paramProgress).boolean {
		return c.sendResult(operation(nil))
	}
	c.writer.Header().Set("X-Accel-Buffering", "no")
	stream := c.newResponseStream(mediaTypeJSONLines)
	report, err := c.runWithProgress(stream, operation)
	if err != nil && !c.responseStarted && !hasPartialResults(report) {
		return err
	}
	finalLine := progressLine{Report: report}
	if err != nil {
		finalLine.Error = new(c.buildProblem(err))
	}
	return writeProgressLine(stream, finalLine)
}

// runLongViewOperation is runLongOperation for the ranking that the request selects.
func (c *requestContext) runLongViewOperation(operation func(laurel.View, progressFunc) (any, error)) error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	return c.runLongOperation(func(onProgress progressFunc) (any, error) { return operation(view, onProgress) })
}

// hasPartialResults reports whether the report of a failed operation has counts, which problem details
// cannot carry.
func hasPartialResults(report any) bool {
	boardReport, _ := report.(laurel.RebuildReport)
	allReports, _ := report.(rebuildReports)
	return boardReport.Rows > 0 || boardReport.Rankings > 0 || len(allReports.Reports) > 0
}

// runWithProgress runs operation and writes its latest counts to stream every progressInterval. A separate
// goroutine does the writing, so that a slow client does not slow the operation.
func (c *requestContext) runWithProgress(stream io.Writer, operation operationFunc) (any, error) {
	var latestCounts atomic.Pointer[laurel.RebuildReport]
	latestCounts.Store(new(laurel.RebuildReport))
	var writerGroup sync.WaitGroup
	defer writerGroup.Wait()
	done := make(chan struct{})
	defer close(done)
	writerGroup.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(progressInterval):
				// The errors are ignored because a failed write also cancels the request's context.
				_ = writeProgressLine(stream, progressLine{Progress: latestCounts.Load()})
				_ = http.NewResponseController(c.writer).Flush()
			}
		}
	})
	return operation(func(counts laurel.RebuildReport) {
		counts.Errors, counts.Orphans = nil, nil
		latestCounts.Store(&counts)
	})
}

func writeProgressLine(stream io.Writer, line progressLine) error {
	data, err := marshalLine(line)
	if err == nil {
		_, err = stream.Write(data)
	}
	return err
}
