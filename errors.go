package laurel

import "github.com/laurel/laurel/laureltype"

// Code identifies a class of errors. See [laureltype.Code].
type Code = laureltype.Code

// Error is the error that every call returns when it rejects a request or fails. See [laureltype.Error].
type Error = laureltype.Error

// Each of these sentinel errors matches, with errors.Is, every error that has its code.
var (
	ErrInvalid        = laureltype.ErrInvalid
	ErrOverflow       = laureltype.ErrOverflow
	ErrTimeInFuture   = laureltype.ErrTimeInFuture
	ErrTooLarge       = laureltype.ErrTooLarge
	ErrBoardNotFound  = laureltype.ErrBoardNotFound
	ErrMemberNotFound = laureltype.ErrMemberNotFound
	ErrNotFound       = laureltype.ErrNotFound
	ErrSpecConflict   = laureltype.ErrSpecConflict
	ErrPeriodClosed   = laureltype.ErrPeriodClosed
	ErrIDReused       = laureltype.ErrIDReused
	ErrBusy           = laureltype.ErrBusy
	ErrGuard          = laureltype.ErrGuard
	ErrBanned         = laureltype.ErrBanned
	ErrUnauthorized   = laureltype.ErrUnauthorized
	ErrForbidden      = laureltype.ErrForbidden
	ErrRateLimited    = laureltype.ErrRateLimited
	// ErrPreconditionFailed means that the resource has changed since the read that an IfMatch came from.
	ErrPreconditionFailed = laureltype.ErrPreconditionFailed
	// ErrUnavailable means that nothing was written, and that the call can be retried.
	ErrUnavailable = laureltype.ErrUnavailable
	// ErrOutcomeUnknown means that the write may have been committed. Retry it with the same ID.
	ErrOutcomeUnknown = laureltype.ErrOutcomeUnknown
)
