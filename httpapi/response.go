package httpapi

import (
	"io"
	"net/http"
	"strconv"

	"github.com/laurel/laurel/internal/bufferedconn"
)

// maxImplicitLengthBytes is a body size up to which net/http computes Content-Length itself, which is
// cheaper than setting the header.
const maxImplicitLengthBytes = 1 << 10

const (
	mediaTypeJSON      = "application/json"
	mediaTypeJSONLines = "application/jsonl"
	mediaTypeProblem   = "application/problem+json"
)

// These header values are shared by all responses to avoid an allocation, and must not be modified.
var (
	contentTypeJSON    = []string{mediaTypeJSON}
	contentTypeProblem = []string{mediaTypeProblem}
	contentTypeHTML    = []string{"text/html; charset=utf-8"}
)

// sendResponse writes a complete response. It redacts the body unless status is an error status.
func (c *requestContext) sendResponse(status int, contentType []string, body []byte) (err error) {
	if status < http.StatusBadRequest {
		if body, err = c.redactBody(body); err != nil {
			return err
		}
		if cap(c.responseBuffer) > maxPooledBufferBytes {
			c.responseBuffer = nil // a slow client must not retain the body from before redaction
		}
		if err := c.reserveResponse(body); err != nil {
			return err
		}
	}
	header := c.writer.Header()
	header["Content-Type"] = contentType
	if len(body) > maxImplicitLengthBytes {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	c.writeHeader(status)
	bufferedconn.Write(c.writer, c.request, body)
	return nil
}

// beginWrite must precede the first write of a response. It records a pending audit entry and extends the
// write deadline.
func (c *requestContext) beginWrite(status int) {
	c.recordAuditEntry(status)
	c.responseStarted = true
	c.extendWriteDeadline()
}

func (c *requestContext) writeHeader(status int) {
	c.beginWrite(status)
	c.writer.WriteHeader(status)
}

// sendEncoded responds 200 with body, which is JSON that was appended to c.responseBuffer.
func (c *requestContext) sendEncoded(body []byte) error {
	c.responseBuffer = append(body, '\n')
	return c.sendResponse(http.StatusOK, contentTypeJSON, c.responseBuffer)
}

func (c *requestContext) sendJSON(status int, value any) error {
	body, err := marshalLine(value)
	if err != nil {
		return err
	}
	return c.sendResponse(status, contentTypeJSON, body)
}

// sendResult returns err if it is not nil, and otherwise responds 200 with value as JSON.
func (c *requestContext) sendResult(value any, err error) error {
	if err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, value)
}

// sendSecret returns err if it is not nil, and otherwise responds 201 with value as JSON, and forbids caching.
func (c *requestContext) sendSecret(value any, err error) error {
	if err != nil {
		return err
	}
	c.writer.Header().Set("Cache-Control", "no-store")
	return c.sendJSON(http.StatusCreated, value)
}

// sendNoContent returns err if it is not nil, and otherwise responds 204.
func (c *requestContext) sendNoContent(err error) error {
	if err == nil {
		c.writeHeader(http.StatusNoContent)
	}
	return err
}

// responseStream writes a 200 response of unknown length, and extends the write deadline for each write.
//
// Before the first write, a handler error is still sent as problem details. After it, a handler error aborts
// the connection, so that the client cannot mistake a truncated body for a complete one. For a restricted
// caller, each write must contain only complete JSON values, because each is redacted separately.
type responseStream struct{ *requestContext }

func (c *requestContext) newResponseStream(contentType string) io.Writer {
	c.writer.Header().Set("Content-Type", contentType)
	return responseStream{c}
}

func (s responseStream) Write(p []byte) (int, error) {
	redacted, err := s.redactBody(p)
	if err != nil {
		return 0, err
	}
	s.beginWrite(http.StatusOK)
	if _, err := s.writer.Write(redacted); err != nil {
		return 0, err
	}
	return len(p), nil
}
