package schema

import (
	"slices"
	"strings"
)

// Activity is a row of ActivityTable: the store time of a member's last submit, and then either the scopes
// that they have submitted to, each preceded by a NUL, or AnyScope.
type Activity []byte

const (
	// AnyScope replaces a list of scopes that has grown past maxActivityLen.
	AnyScope       = "\x01"
	maxActivityLen = 1024
)

// LastSubmitAt returns the time of the member's last submit.
func (a Activity) LastSubmitAt() int64 { return readInt64(a, 0) }

// Scopes returns "", for the overall ranking, followed by the member's scopes; or only AnyScope.
func (a Activity) Scopes() []string { return strings.Split(string(a[8:]), "\x00") }

// AppendUpdated appends to dst, which is empty, the activity with lastSubmitAt and with scopes added. a may be empty.
func (a Activity) AppendUpdated(dst []byte, lastSubmitAt int64, scopes []string) Activity {
	row := Activity(append(appendInt64s(dst, lastSubmitAt), a[min(len(a), 8):]...))
	for _, scope := range scopes {
		if string(row[8:]) != AnyScope && !slices.Contains(row.Scopes(), scope) {
			row = append(append(row, 0), scope...)
		}
		if scope == AnyScope || len(row) > maxActivityLen {
			row = append(row[:8], AnyScope...)
		}
	}
	return row
}
