package testutil

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// RequireFieldError asserts that err has the code of expected, that its Field is field, and that its
// Detail names field.
func RequireFieldError(tb testing.TB, err error, expected *laurel.Error, field string) {
	tb.Helper()
	require.ErrorIs(tb, err, expected)
	actual, _ := errors.AsType[*laurel.Error](err)
	require.Equal(tb, field, actual.Field, "error: %v", err)
	require.Contains(tb, actual.Detail, field)
}
