package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/laurel/laurel"
)

// These error codes exist only in the HTTP API.
var (
	errMalformed        = &laurel.Error{Code: "malformed"}
	errMethodNotAllowed = &laurel.Error{Code: "method_not_allowed"}
	errTimeout          = &laurel.Error{Code: "timeout"}
	errInternal         = &laurel.Error{Code: "internal"}
)

// errorCodeInfo is the HTTP status and the documentation of an error code.
type errorCodeInfo struct {
	Status      int
	Description string
}

var errorCodes = map[laurel.Code]errorCodeInfo{
	errMalformed.Code:                 {400, "The request body is not valid JSON."},
	laurel.ErrUnauthorized.Code:       {401, "The key or token is missing, unknown, revoked or expired."},
	laurel.ErrForbidden.Code:          {403, "The key or token is not authorized for this operation."},
	laurel.ErrBanned.Code:             {403, "The member is banned from the board."},
	laurel.ErrBoardNotFound.Code:      {404, "The board does not exist."},
	laurel.ErrMemberNotFound.Code:     {404, "The member has no entry in this ranking, or no profile."},
	laurel.ErrNotFound.Code:           {404, "No resource exists at this path."},
	errMethodNotAllowed.Code:          {405, "The path does not support this method. The Allow header lists the supported methods."},
	errTimeout.Code:                   {408, "Reading the request body timed out. Nothing was written."},
	laurel.ErrSpecConflict.Code:       {409, "The spec is incompatible with the existing board."},
	laurel.ErrPeriodClosed.Code:       {409, "Every target ranking of the submission is closed."},
	laurel.ErrIDReused.Code:           {409, "The id or the Idempotency-Key was already used with different content."},
	laurel.ErrBusy.Code:               {409, "Another operation has locked the board. Retry later."},
	laurel.ErrPreconditionFailed.Code: {412, "The resource has been changed or deleted since the read that If-Match came from."},
	laurel.ErrTooLarge.Code:           {413, "The request body or the number of items exceeds its limit."},
	laurel.ErrInvalid.Code:            {422, "A field or parameter is invalid. The detail names it and the fix."},
	laurel.ErrOverflow.Code:           {422, "A number or a sum does not fit in 64 bits."},
	laurel.ErrTimeInFuture.Code:       {422, "The time is more than five minutes in the future."},
	laurel.ErrGuard.Code:              {422, "A guard refused the submission, or its fingerprint is invalid."},
	laurel.ErrRateLimited.Code:        {429, "Too many requests. Retry after the delay in the Retry-After header."},
	errInternal.Code:                  {500, "An internal server error. The server log has the cause."},
	laurel.ErrUnavailable.Code:        {503, "Nothing was written. Retry the request."},
	laurel.ErrOutcomeUnknown.Code:     {503, "The write may have been applied. Retry with the same id or Idempotency-Key."},
}

// problemDetails is an RFC 9457 error body. It has no type member, so its title is the HTTP status text.
type problemDetails struct {
	Title  string      `json:"title"`
	Status int         `json:"status"`
	Code   laurel.Code `json:"code"`
	Field  string      `json:"field,omitempty"`
	Detail string      `json:"detail"`
}

// truncateFieldName bounds the length of a client-supplied name that an error echoes.
func truncateFieldName(name string) string { return fmt.Sprintf("%.100s", name) }

// attachFieldName sets the field of an API error that has none. It returns other errors unchanged.
func attachFieldName(field string, err error) error {
	if apiErr, ok := errors.AsType[*laurel.Error](err); ok && apiErr.Field == "" {
		return apiErr.FieldErrorf(field, "%s", apiErr.Detail)
	}
	return err
}

// toAPIError returns the error to send to the client. It logs an unexpected error and replaces it with a
// generic one.
func (c *requestContext) toAPIError(err error) *laurel.Error {
	if apiErr, ok := errors.AsType[*laurel.Error](err); ok && errorCodes[apiErr.Code].Status != 0 {
		return c.redactError(apiErr)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return laurel.ErrUnavailable.Errorf("the request was canceled or timed out before anything was written; retry it")
	}
	c.config.Logger.Error("request failed", "method", c.request.Method, "path", c.request.URL.EscapedPath(), "error", err)
	return errInternal.Errorf("internal server error; the server log has the cause")
}

func (c *requestContext) buildProblem(err error) problemDetails {
	apiErr := c.toAPIError(c.concealPrivateBoard(err))
	status := errorCodes[apiErr.Code].Status
	return problemDetails{Title: http.StatusText(status), Status: status, Code: apiErr.Code, Field: apiErr.Field, Detail: apiErr.Error()}
}

// sendError sends err as problem details. If the response has already started, it aborts the connection.
func (c *requestContext) sendError(err error) {
	if c.responseStarted {
		if c.ctx.Err() == nil {
			c.config.Logger.Warn("response aborted after a partial write", "method", c.request.Method, "path", c.request.URL.EscapedPath(), "error", err)
		}
		panic(http.ErrAbortHandler)
	}
	problem := c.buildProblem(err)
	c.errorCode = problem.Code
	switch header := c.writer.Header(); {
	case problem.Status == http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case problem.Status == http.StatusTooManyRequests && header.Get("Retry-After") == "":
		header.Set("Retry-After", "5") // a fixed delay, because the wait for a concurrency limit is unpredictable
	}
	if c.needsReconnectEvent(problem.Status) {
		c.sendReconnectEvent(problem)
		return
	}
	_ = c.sendResponse(problem.Status, contentTypeProblem, append(appendMarshaled(nil, problem), '\n'))
}
