package httpapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
)

const (
	mediaTypeEventStream = "text/event-stream"
	// reauthorizeInterval is how often a stream checks its authorization and whether the server is draining.
	reauthorizeInterval = time.Second
	// heartbeatInterval prevents proxies from closing an idle stream.
	heartbeatInterval = 15 * time.Second
)

var (
	// streamPreamble sets an event id, which makes browsers send Last-Event-ID when they reconnect.
	streamPreamble = []byte("retry: 1000\nid: live\n")
	heartbeatEvent = []byte(":\n\n")

	errDraining           = laurel.ErrUnavailable.Errorf("the server is shutting down; reconnect")
	errClientDisconnected = errors.New("client disconnected")

	headerLastEventID = &parameter{
		name: "Last-Event-ID", kind: kindHeader,
		description: "Marks a reconnection. On a reconnection, it is not an error if the around member has no entry.",
	}
)

func newLiveRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: boardPath + "/live", handler: (*requestContext).handleGetLive,
		role: roleRead, access: accessPublic,
		operationID: "getLive", tag: tagCompetitions, summary: "Watch a page",
		description: "Streams server-sent events. Each message is the page that getEntries would return. The first is sent immediately, " +
			"and another whenever the page changes, by default at most ten per second. The stream follows the current period across resets. " +
			"The final event, named end, is a problem that states why the stream ended. " +
			"An EventSource gets a transient error as status 200 with only that event, so that it reconnects.",
		params:          slices.Concat(pageParams, []*parameter{paramToken, headerLastEventID}),
		responseExample: mediaTypes{mediaTypeEventStream},
		errors:          []*laurel.Error{laurel.ErrMemberNotFound, laurel.ErrOverflow, laurel.ErrRateLimited},
	}}
}

// liveStream sends the updates of one watcher to one client as server-sent events.
type liveStream struct {
	*requestContext
	watcher       *laurel.Watcher
	lastWriteTime time.Time
	// retainedUpdate is the last update that was sent, if it is charged to the memory budget.
	retainedUpdate *laurel.Update
}

func (c *requestContext) handleGetLive() error {
	view, err := c.loadView()
	if err != nil {
		return err
	} else if c.draining.Load() {
		return errDraining
	}
	quotas := c.listStreamQuotas()
	if err := c.liveStreams.acquireQuotas(quotas); err != nil {
		return err
	}
	defer c.liveStreams.releaseQuotas(quotas)
	query := c.buildPageQuery()
	if err := c.admitRead(query.Limit); err != nil {
		return err
	}
	stream := liveStream{requestContext: c}
	defer stream.releaseUpdate()
	if stream.watcher, err = view.Watch(query); err != nil {
		return err
	}
	defer stream.watcher.Close()
	firstUpdate, err := stream.watcher.Next(c.ctx)
	if err != nil {
		return err
	} else if firstUpdate.Absent != nil && c.request.Header.Get(headerLastEventID.name) == "" {
		return firstUpdate.Absent
	}
	c.reservation.Release() // prepareEvent charges the actual size
	firstEvent, err := stream.prepareEvent(firstUpdate)
	if err != nil {
		return err
	}
	header := c.writer.Header()
	header.Set("Content-Type", mediaTypeEventStream)
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	header.Set("Transfer-Encoding", "identity") // events are self-delimiting, so chunked encoding would only add overhead
	if c.writeHeader(http.StatusOK); c.request.Method == http.MethodHead {
		return nil
	}
	_, _ = c.writer.Write(streamPreamble) // the next write reports the same error
	for err = stream.writeEvent(firstEvent); err == nil; {
		err = stream.serveInterval()
	}
	stream.writeEndEvent(err)
	return nil
}

// serveInterval forwards page updates for up to reauthorizeInterval. It then reauthorizes the caller, and sends
// a heartbeat if the stream is idle. An error ends the stream.
func (s *liveStream) serveInterval() error {
	ctx, cancel := context.WithTimeout(s.ctx, reauthorizeInterval)
	defer cancel()
	// The deadline disconnects a client that stops reading for s.timeout.
	_ = http.NewResponseController(s.writer).SetWriteDeadline(time.Now().Add(reauthorizeInterval + s.timeout))
	// A stream that writes in the last fifth of the interval reauthorizes right away, which saves a timer wake-up.
	for earlyDeadline := time.Now().Add(reauthorizeInterval * 4 / 5); s.lastWriteTime.Before(earlyDeadline); {
		update, err := s.watcher.Next(ctx)
		if err != nil && ctx.Err() != nil {
			break
		}
		var event []byte
		if err == nil {
			event, err = s.prepareEvent(update)
		}
		if err == nil {
			err = s.writeEvent(event)
		}
		if err != nil {
			return err
		}
	}
	if s.draining.Load() {
		return errDraining
	}
	// While the store is unavailable, authorization cannot be checked, but no new pages are sent either.
	if err := s.reauthorizeRequest(); err != nil && !errors.Is(err, laurel.ErrUnavailable) {
		return err
	}
	if time.Since(s.lastWriteTime) >= min(heartbeatInterval, s.timeout/2) {
		s.extendWriteDeadline()
		return s.writeEvent(heartbeatEvent)
	}
	return s.ctx.Err()
}

// prepareEvent returns the event for update, and charges it to the memory budget.
func (s *liveStream) prepareEvent(update *laurel.Update) ([]byte, error) {
	event, err := s.encodePageEvent(update)
	if err != nil {
		return nil, err
	}
	return event, s.retainUpdate(update, len(event))
}

// encodePageEvent returns the event for update. The encodings are cached in update, so a page is encoded once
// for all unrestricted callers, and redacted once for all restricted callers.
func (s *liveStream) encodePageEvent(update *laurel.Update) ([]byte, error) {
	event := update.Encoded("", func(page laurel.Page) []byte { return append(appendPage([]byte("data: "), &page), "\n\n"...) })
	hidesData := s.isRestricted()
	if !hidesData && !s.hidesProfiles() {
		return event, nil
	}
	access := serverapi.GetAccess(s.board)
	if s.usesPublicAccess && !access.Public {
		return nil, s.checkPermission()
	}
	var cacheKey strings.Builder
	cacheKey.WriteString(strconv.FormatBool(hidesData))
	for _, field := range access.PublicFields {
		cacheKey.WriteString(strconv.Quote(field))
	}
	redacted := update.Encoded(cacheKey.String(), func(laurel.Page) []byte {
		redacted, _ := filterPublicFields(event, access.PublicFields, hidesData) // nil on error
		return redacted
	})
	if redacted == nil {
		return nil, errors.New("cannot redact a live page: invalid JSON")
	}
	return redacted, nil
}

func (s *liveStream) writeEvent(event []byte) error {
	s.lastWriteTime = time.Now()
	if _, err := s.writer.Write(event); err != nil || http.NewResponseController(s.writer).Flush() != nil {
		return errClientDisconnected
	}
	return nil
}

// writeEndEvent sends err as the final event, unless the client has disconnected.
func (s *liveStream) writeEndEvent(err error) {
	if errors.Is(err, errClientDisconnected) || s.ctx.Err() != nil {
		return
	}
	s.extendWriteDeadline()
	_ = s.writeEvent(append(appendMarshaled([]byte("event: end\ndata: "), s.buildProblem(err)), "\n\n"...))
}
