package laureltype

import (
	"errors"
	"fmt"
)

// Code identifies a class of errors. It is the same in Go and over HTTP.
type Code string

// Error is the error that every call returns when it rejects a request or fails.
type Error struct {
	Code Code
	// Field is the offending field or parameter, if there is one.
	Field string
	// Detail describes the problem and how to fix it. It includes the name of the field.
	Detail string

	cause error
}

// Each of these sentinel errors matches, with errors.Is, every error that has its code.
var (
	ErrInvalid        = &Error{Code: "invalid"}
	ErrOverflow       = &Error{Code: "overflow"}
	ErrTimeInFuture   = &Error{Code: "time_in_future"}
	ErrTooLarge       = &Error{Code: "too_large"}
	ErrBoardNotFound  = &Error{Code: "board_not_found"}
	ErrMemberNotFound = &Error{Code: "member_not_found"}
	ErrNotFound       = &Error{Code: "not_found"}
	ErrSpecConflict   = &Error{Code: "spec_conflict"}
	ErrPeriodClosed   = &Error{Code: "period_closed"}
	ErrIDReused       = &Error{Code: "id_reused"}
	ErrBusy           = &Error{Code: "busy"}
	ErrGuard          = &Error{Code: "guard"}
	ErrBanned         = &Error{Code: "banned"}
	ErrUnauthorized   = &Error{Code: "unauthorized"}
	ErrForbidden      = &Error{Code: "forbidden"}
	ErrRateLimited    = &Error{Code: "rate_limited"}
	// ErrPreconditionFailed means that the resource has changed since the read that an IfMatch came from.
	ErrPreconditionFailed = &Error{Code: "precondition_failed"}
	// ErrUnavailable means that nothing was written, and that the call can be retried.
	ErrUnavailable = &Error{Code: "unavailable"}
	// ErrOutcomeUnknown means that the write may have been committed. Retry it with the same ID.
	ErrOutcomeUnknown = &Error{Code: "outcome_unknown"}
)

// Error returns Detail, or the code if Detail is empty.
func (e *Error) Error() string {
	if e.Detail == "" {
		return string(e.Code)
	}
	return e.Detail
}

// Is reports whether target is an *Error with the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// Unwrap returns the underlying error, such as that of the store or the context, if there is one.
func (e *Error) Unwrap() error { return e.cause }

// Errorf returns a new error with the code of e and a formatted Detail.
func (e *Error) Errorf(format string, args ...any) *Error {
	return &Error{Code: e.Code, Detail: fmt.Sprintf(format, args...)}
}

// FieldErrorf is like Errorf, but also sets Field and prefixes Detail with "field: ".
func (e *Error) FieldErrorf(field, format string, args ...any) *Error {
	return &Error{Code: e.Code, Field: field, Detail: field + ": " + fmt.Sprintf(format, args...)}
}

// Wrap returns a new error with the code of e and the message of cause. If cause already has a code, that
// code is replaced: ErrOutcomeUnknown must not also match ErrUnavailable, which guarantees that nothing was
// written.
func (e *Error) Wrap(cause error) *Error {
	detail := cause.Error()
	if coded, ok := errors.AsType[*Error](cause); ok {
		cause = coded.cause
	}
	return &Error{Code: e.Code, Detail: detail, cause: cause}
}

// WithCause returns a copy of e whose Unwrap method returns cause.
func (e *Error) WithCause(cause error) *Error {
	return &Error{Code: e.Code, Field: e.Field, Detail: e.Detail, cause: cause}
}

// Invalidf is shorthand for ErrInvalid.FieldErrorf.
func Invalidf(field, format string, args ...any) error {
	return ErrInvalid.FieldErrorf(field, format, args...)
}
