package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/laurel/laurel"
)

// maxProblemBytes limits how much of an error response is read.
const maxProblemBytes = 64 << 10

// errUnexpectedResponse matches the errors for responses that a Laurel server never sends.
var errUnexpectedResponse = &laurel.Error{Code: "unexpected_reply"}

// problemDetails is the wire form of a laurel.Error, an application/problem+json document.
type problemDetails struct {
	Code          laurel.Code
	Field, Detail string
}

func (p problemDetails) toError() error {
	return &laurel.Error{Code: p.Code, Field: p.Field, Detail: p.Detail}
}

func isProblemResponse(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json")
}

// readErrorResponse returns the error that a non-2xx response represents. Afterwards, isProblemResponse is
// true only if the body was a valid problem document.
func readErrorResponse(response *http.Response) error {
	var problem problemDetails
	data, err := io.ReadAll(io.LimitReader(response.Body, maxProblemBytes))
	if err == nil && isProblemResponse(response) && decodeJSON(data, &problem) == nil && problem.Code != "" {
		return problem.toError()
	}
	// The response was truncated, or came from a proxy or another program.
	response.Header.Del("Content-Type")
	sentinel := errUnexpectedResponse
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		sentinel = laurel.ErrRateLimited
	case http.StatusRequestEntityTooLarge:
		sentinel = laurel.ErrTooLarge
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		sentinel = laurel.ErrUnavailable
	}
	if location := response.Header.Get("Location"); location != "" {
		return sentinel.Errorf("the server redirects to %.200q; if you trust that URL, use it instead", location)
	}
	return sentinel.Errorf("the HTTP %d response is not from a Laurel server; check the URL and any proxy", response.StatusCode)
}

// wrapTransportError marks a network failure as laurel.ErrUnavailable, which makes it transient.
func wrapTransportError(cause error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](cause); ok {
		return cause // a retry cannot succeed
	}
	return fmt.Errorf("%w: %w", laurel.ErrUnavailable.Errorf("the server did not respond"), cause)
}

// wrapDecodeError returns the error for a 2xx response that does not have the expected format.
func wrapDecodeError(cause error) error {
	return errUnexpectedResponse.Errorf("the response is not from a Laurel server (%v); check the URL", cause)
}

// toOutcomeUnknown converts lastErr to laurel.ErrOutcomeUnknown. It keeps only the message, because the code
// of lastErr could wrongly imply that nothing was written.
func toOutcomeUnknown(lastErr error) error {
	if errors.Is(lastErr, laurel.ErrOutcomeUnknown) {
		return lastErr
	}
	return laurel.ErrOutcomeUnknown.Errorf("the write may have been applied; the last attempt failed with: %v", lastErr)
}

// appendContextError makes err also match the error of ctx, if ctx is done.
func appendContextError(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("%w (%w)", err, ctx.Err())
}

// rejectLocalOption returns the error for an option that holds an in-process value, such as a Source.
func rejectLocalOption(option string) error {
	return laurel.ErrInvalid.FieldErrorf(option, "cannot be sent to a server, which uses its own; leave it nil")
}
