// Package apierror converts the errors of stores and components into those of the public API.
//
// The API makes two promises: ErrUnavailable means that nothing was written, and ErrOutcomeUnknown that
// something may have been. An operation of several steps keeps them by passing the error of a preparatory
// step through BeforeWrite, and that of a step after its first write through AfterPartialWrite.
package apierror

import (
	"context"
	"errors"
	"fmt"

	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

var (
	// ErrClosed is the error of a call on a closed DB.
	ErrClosed = laureltype.ErrUnavailable.Errorf("the DB is closed")
	// ErrSpecChanged means that an operation was prepared for a board version that has been replaced. The
	// operation is retried with the new version, so callers of the API never see it.
	ErrSpecChanged = errors.New("the board's spec has changed")
)

// HasCode reports whether err is or wraps a *laureltype.Error.
func HasCode(err error) bool {
	_, ok := errors.AsType[*laureltype.Error](err)
	return ok
}

// IsVersionMismatch reports whether err was caused by a stale board version.
func IsVersionMismatch(err error) bool {
	_, ok := errors.AsType[*store.VersionError](err)
	return ok || errors.Is(err, ErrSpecChanged)
}

// Convert returns err with an API error code. It returns nil, an error that has a code, and a context's
// error unchanged.
func Convert(err error) error {
	switch {
	case err == nil || HasCode(err):
		return err
	case errors.Is(err, store.ErrOutcomeUnknown):
		return laureltype.ErrOutcomeUnknown.Wrap(fmt.Errorf("%w; send it again with the same id", err))
	case !errors.Is(err, store.ErrUnavailable) && IsContextError(err):
		return err
	}
	return laureltype.ErrUnavailable.Wrap(err)
}

// IsContextError reports whether err was caused by a cancellation or a deadline.
func IsContextError(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// AsInvalid returns the *laureltype.Error in err or, if there is none, err with the code ErrInvalid.
func AsInvalid(err error) *laureltype.Error {
	if coded, ok := errors.AsType[*laureltype.Error](err); ok {
		return coded
	}
	return laureltype.ErrInvalid.Wrap(err)
}

// BeforeWrite converts the error of a step that precedes the caller's own write. Even if the outcome of
// that step is unknown, the caller's write has not happened.
func BeforeWrite(err error) error {
	if errors.Is(err, store.ErrOutcomeUnknown) || errors.Is(err, laureltype.ErrOutcomeUnknown) {
		return laureltype.ErrUnavailable.Errorf("the store did not respond; retry the request")
	}
	return err
}

// AfterPartialWrite converts the error of a step that follows one of the caller's own writes. A validation
// error keeps its code, and a version mismatch is left for the retry loop.
func AfterPartialWrite(err error) error {
	if err == nil || IsVersionMismatch(err) || HasCode(err) && !errors.Is(err, laureltype.ErrUnavailable) {
		return err
	}
	return laureltype.ErrOutcomeUnknown.Wrap(fmt.Errorf("operation interrupted after a partial write; retry the request: %w", err))
}

// NewerFormat returns the error for stored data, described by subject, that this release cannot decode.
func NewerFormat(subject string) error {
	return laureltype.ErrUnavailable.Errorf("%s was written by a newer release of Laurel; upgrade this one", subject)
}
