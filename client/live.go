package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/wait"
)

// streamIdleTimeout is three of the server's heartbeat intervals. A stream that is idle for longer is treated
// as disconnected.
const streamIdleTimeout = 45 * time.Second

// Live yields the page that Page would return, immediately and then whenever it changes, as [laurel.View.Live]
// does. After the first page, it reconnects indefinitely. The iteration ends after it yields an error, which is
// the context's or a permanent one such as laurel.ErrBoardNotFound. If the loop body is slow, pages queue in
// the connection's buffers and arrive late.
func (v View) Live(ctx context.Context, q laurel.PageQuery) iter.Seq2[laurel.Page, error] {
	return func(yield func(laurel.Page, error) bool) {
		s := liveSubscription{client: v.client, path: v.boardPath + "/live", query: v.buildPageQuery(q), yield: yield}
		firstPageDeadline := time.Now().Add(v.client.retryWindow)
		for s.backoff = initialBackoff; ; s.backoff = min(2*s.backoff, maxBackoff) {
			err := s.streamPages(ctx)
			if errors.Is(err, errIterationStopped) {
				return
			}
			delay := computeRetryDelay(s.backoff, s.retryAfter)
			if !isTransient(err) || s.lastPageJSON == nil && delay > time.Until(firstPageDeadline) || !wait.SleepContext(ctx, delay) {
				if ctx.Err() != nil {
					err = ctx.Err()
				}
				yield(laurel.Page{}, err)
				return
			}
		}
	}
}

var errIterationStopped = errors.New("the caller stopped the iteration")

// liveSubscription is the state of one Live iteration, which persists across reconnections.
type liveSubscription struct {
	client *Client
	path   string
	query  url.Values
	yield  func(laurel.Page, error) bool
	// lastPageJSON is the most recently yielded page, as the server sent it.
	lastPageJSON []byte
	backoff      time.Duration
	// retryAfter is from the response to the most recent connection attempt.
	retryAfter time.Duration
}

// streamPages opens one connection, yields its pages, and returns the error that ended it.
func (s *liveSubscription) streamPages(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	idleTimer := time.AfterFunc(streamIdleTimeout, cancel)
	defer idleTimer.Stop()
	request, err := s.client.newRequest(ctx, http.MethodGet, s.path, s.query, nil)
	if err != nil {
		return err
	}
	if s.lastPageJSON != nil {
		request.Header.Set("Last-Event-ID", "live")
	}
	s.retryAfter = 0
	response, err := s.client.httpClient.Do(request)
	if err != nil {
		return wrapTransportError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.retryAfter = parseRetryAfter(response)
		return readErrorResponse(response)
	} else if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return wrapDecodeError(errors.New("it is not an event stream"))
	}
	for reader := bufio.NewReader(response.Body); ; {
		idleTimer.Reset(streamIdleTimeout)
		name, data, err := readEvent(reader)
		if idleTimer.Stop(); err != nil {
			return wrapTransportError(err)
		}
		if err := s.handleEvent(name, data); err != nil {
			return err
		}
	}
}

// handleEvent yields the page in an unnamed event unless it is unchanged, and returns the error in an "end"
// event. It ignores other events.
func (s *liveSubscription) handleEvent(name string, data []byte) error {
	switch {
	case name == "end":
		var problem problemDetails
		if err := decodeJSON(data, &problem); err != nil {
			return err
		}
		return problem.toError()
	case name != "" || data == nil:
		return nil
	}
	if s.backoff = initialBackoff; bytes.Equal(data, s.lastPageJSON) {
		return nil
	}
	var page laurel.Page
	if err := decodeJSON(data, &page); err != nil {
		return err
	}
	if s.lastPageJSON = data; !s.yield(page, nil) {
		return errIterationStopped
	}
	return nil
}

// readEvent reads one server-sent event, up to its terminating blank line. It relies on the server sending an
// event's data on a single line.
func readEvent(reader *bufio.Reader) (name string, data []byte, err error) {
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if line = bytes.TrimRight(line, "\r\n"); err != nil || len(line) == 0 {
			return name, data, err
		}
		switch field, value, _ := bytes.Cut(line, []byte(": ")); string(field) {
		case "event":
			name = string(value)
		case "data":
			data = value
		}
	}
}
