// Package validate checks the request parameters that several components accept: board names, members,
// scopes, page limits and JSON objects. Every error is a laureltype.ErrInvalid that names the field.
package validate

import (
	"regexp"

	"github.com/laurel/laurel/laureltype"
)

// DefaultLimit is the page size of most lists if the query specifies none.
const DefaultLimit = 100

// maxListedBoards is the maximum number of boards in the list of a key, a token or a webhook.
const maxListedBoards = 500

var boardNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$`)

// BoardName validates the name of a board, and reports errors for the field "board".
func BoardName(name string) error { return validateBoardName("board", name) }

// BoardList validates a non-empty list of board names, and reports errors for the field "boards".
func BoardList(boards []string) error {
	if len(boards) == 0 || len(boards) > maxListedBoards {
		return laureltype.Invalidf("boards", "has %d names; specify 1-%d", len(boards), maxListedBoards)
	}
	for _, name := range boards {
		if err := validateBoardName("boards", name); err != nil {
			return err
		}
	}
	return nil
}

func validateBoardName(field, name string) error {
	if !boardNamePattern.MatchString(name) {
		return laureltype.Invalidf(field, "%.80q is not a valid board name; use 1-64 of A-Z a-z 0-9 _ . : -, starting with a letter or digit", name)
	}
	return nil
}

// Member validates a member.
func Member(field, member string) error {
	return validatePathSegment(field, member, laureltype.MaxMember)
}

// Scope validates a scope. It rejects the empty scope, which stands for the overall ranking.
func Scope(field, scope string) error { return validatePathSegment(field, scope, laureltype.MaxScope) }

// validatePathSegment validates text that can be a segment of a URL path, where "." and ".." are special.
func validatePathSegment(field, text string, maxBytes int) error {
	if text == "." || text == ".." {
		return laureltype.Invalidf(field, "cannot be %q; use another name", text)
	}
	return laureltype.ValidateText(field, text, maxBytes)
}

// Limit validates the page size limit and returns it, or returns fallback if it is 0.
func Limit(limit, fallback int) (int, error) {
	switch {
	case limit == 0:
		return fallback, nil
	case limit < 0 || limit > laureltype.MaxLimit:
		return 0, laureltype.Invalidf("limit", "is %d; use 1-%d, and follow the cursor for more", limit, laureltype.MaxLimit)
	}
	return limit, nil
}
