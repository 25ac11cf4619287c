package httpapi

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/laurel/laurel"
)

// maxRestrictedBodyBytes bounds the work that one request from a restricted caller can cause.
const maxRestrictedBodyBytes = 1 << 20

// readBody reads the request body, regardless of Content-Type, and strips a byte-order mark and surrounding
// whitespace. The result aliases c.requestBuffer, so it is valid only during the request.
func (c *requestContext) readBody() ([]byte, error) {
	maxBytes := c.route.maxBodyBytes
	if c.isRestricted() {
		maxBytes = min(maxBytes, maxRestrictedBodyBytes)
	}
	if c.request.ContentLength > maxBytes {
		return nil, c.translateReadError(&http.MaxBytesError{Limit: maxBytes})
	}
	body := c.request.Body
	if body == nil {
		return nil, nil
	}
	expectedBytes := max(c.request.ContentLength, 0)
	if expectedBytes == 0 {
		body = http.MaxBytesReader(c.writer, body, maxBytes)
	}
	buffer := bytes.NewBuffer(c.requestBuffer)
	reservedBytes := expectedBytes
	if expectedBytes == 0 {
		// A body of unknown length is charged at its limit, but only once it has proved to be large.
		if _, err := io.CopyN(buffer, body, maxUnbudgetedBytes+1); err == nil {
			reservedBytes = maxBytes
		} else if !errors.Is(err, io.EOF) {
			return nil, c.translateReadError(err)
		}
	}
	if err := c.reserveBody(reservedBytes); err != nil {
		return nil, err
	}
	buffer.Grow(int(expectedBytes) + bytes.MinRead)
	_, err := buffer.ReadFrom(body)
	if c.requestBuffer = buffer.Bytes(); err != nil {
		return nil, c.translateReadError(err)
	}
	return bytes.Trim(bytes.TrimPrefix(c.requestBuffer, []byte("\uFEFF")), " \t\r\n"), nil
}

// translateReadError converts an error from reading the request body to an API error.
func (c *requestContext) translateReadError(err error) error {
	if maxBytesErr, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return laurel.ErrTooLarge.Errorf("the request body exceeds %d bytes; send less data per request", maxBytesErr.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errTimeout.Errorf("the request body was not received within %v; retry the request", c.timeout)
	}
	return errMalformed.Errorf("reading the request body failed (%v); retry the request", err)
}

// requireEmptyBody rejects any body other than "" or "{}", because options sent there would be ignored.
// Reading the body also makes net/http start detecting a client disconnect.
func (c *requestContext) requireEmptyBody() error {
	body, err := c.readBody()
	if err == nil && len(body) > 0 && string(body) != "{}" {
		return laurel.ErrInvalid.FieldErrorf("body", "this operation accepts no request body; use its query parameters: %s", c.route.formatParamNames())
	}
	return err
}

// readJSON decodes the request body into the value that target points to.
func (c *requestContext) readJSON(target any) error {
	body, err := c.readBody()
	if err != nil {
		return err
	}
	return decodeJSON(body, "body", target)
}

// readJSONArray calls visitItem for each item of a body of the form {"<field>": [...]}, and fails at the first
// item beyond maxItems. It checks only the syntax of the items, so that an invalid field in one item does not
// affect the others.
func (c *requestContext) readJSONArray(field string, maxItems int, visitItem func(item []byte) error) error {
	body, err := c.readBody()
	if err != nil {
		return err
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), syntaxOnlyOptions)
	// expectTokens consumes one token of each kind. A string token must equal field.
	expectTokens := func(kinds ...jsontext.Kind) error {
		for _, kind := range kinds {
			token, err := decoder.ReadToken()
			switch {
			case err == nil && token.Kind() == kind && (kind != '"' || token.String() == field):
				continue
			case err == nil && token.Kind() == '"' && (kind == '"' || kind == '}') && token.String() != field:
				err = laurel.ErrInvalid.FieldErrorf(truncateFieldName(token.String()), "is an unknown field; the only valid field is %s", field)
			default:
				err = laurel.ErrInvalid.FieldErrorf(field, "must be specified once, as an array; use a body of the form {%q: [...]}", field)
			}
			return preferSyntaxError(body, err)
		}
		return nil
	}
	if err := expectTokens('{', '"', '['); err != nil {
		return err
	}
	for itemCount := 0; decoder.PeekKind() != ']'; itemCount++ {
		item, err := decoder.ReadValue()
		if err != nil {
			return translateSyntaxError(err)
		}
		if itemCount == maxItems {
			return laurel.ErrTooLarge.FieldErrorf(field, "has more than %d items; send the rest in another request", maxItems)
		}
		if err := visitItem(item); err != nil {
			return err
		}
	}
	if err := expectTokens(']', '}'); err != nil {
		return err
	}
	if decoder.InputOffset() < int64(len(body)) {
		return translateSyntaxError(errors.New("unexpected data after the top-level value"))
	}
	return nil
}

// decodeArrayItem decodes one item from readJSONArray into target, subject to Config.MaxBodyBytes.
func (c *requestContext) decodeArrayItem(item []byte, field string, target any) error {
	if int64(len(item)) > c.config.MaxBodyBytes {
		return laurel.ErrTooLarge.FieldErrorf(field, "an item has %d bytes; use at most %d", len(item), c.config.MaxBodyBytes)
	}
	return decodeJSON(item, field, target)
}

// requestStream reads a request body incrementally, and extends the read deadline for each read.
type requestStream struct {
	*requestContext
	body io.Reader
	err  error
}

// newRequestStream returns a reader for a body of up to maxBytes. Its errors, except io.EOF, are API errors.
func (c *requestContext) newRequestStream(maxBytes int64) io.Reader {
	s := &requestStream{requestContext: c, body: http.MaxBytesReader(c.writer, c.request.Body, maxBytes)}
	if c.request.ContentLength > maxBytes {
		s.err = c.translateReadError(&http.MaxBytesError{Limit: maxBytes})
	} else if c.request.Body == nil || c.request.Body == http.NoBody {
		s.err = io.EOF
	}
	return s
}

func (s *requestStream) Read(p []byte) (n int, err error) {
	// A deadline set after EOF would apply to the background read with which net/http detects a client
	// disconnect, and would cancel the request on expiry.
	if s.err == nil {
		s.extendReadDeadline()
		if n, s.err = s.body.Read(p); s.err != nil && !errors.Is(s.err, io.EOF) {
			s.err = s.translateReadError(s.err)
		}
	}
	return n, s.err
}
