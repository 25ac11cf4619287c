// Package etag creates entity tags, and evaluates If-Match conditions against them (RFC 9110, section 13.1.1).
package etag

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/laurel/laurel/laureltype"
)

// New returns the quoted entity tag of a resource's state. An empty state is a missing resource, whose tag is "".
func New(state []byte) string {
	if len(state) == 0 {
		return ""
	}
	sum := sha256.Sum256(state)
	return fmt.Sprintf(`"%x"`, sum[:12])
}

// CheckMatch returns ErrPreconditionFailed unless ifMatch is empty, or selects current. ifMatch is "*" or a
// comma-separated list of tags. A weak tag also matches, because a proxy that compresses a response weakens its tag.
func CheckMatch(ifMatch, current string) error {
	if ifMatch == "" {
		return nil
	}
	if current == "" {
		return laureltype.ErrPreconditionFailed.FieldErrorf("If-Match", "the resource has been deleted; omit the condition to create it")
	}
	for tag := range strings.SplitSeq(ifMatch, ",") {
		if tag = strings.TrimSpace(tag); tag == "*" || strings.TrimPrefix(tag, "W/") == current {
			return nil
		}
	}
	return laureltype.ErrPreconditionFailed.FieldErrorf("If-Match", "the resource has changed since it was read; read it again, and repeat the change")
}
