package laureltype

import "sync"

// PageQuery selects a page of a ranking. At most one of Offset, Cursor and Around may be set.
type PageQuery struct {
	// Limit is 1-1,000, and defaults to 100.
	Limit int
	// Offset is the number of entries to skip.
	Offset int
	// Cursor is the Next or Prev of a page that was read with the same other fields. It encodes a sort key,
	// so a member whose score does not change is neither repeated nor skipped.
	Cursor string
	// Around centers the page on a member. Near either end of the ranking the page shifts instead of
	// shrinking.
	Around string
	// Reverse starts from the last entry. It does not change the ranks.
	Reverse bool
	// Min and Max, unless missing, are inclusive bounds on the score.
	Min, Max Number
	// Me is the member whose entry is returned in Page.Me.
	Me string
}

// Page is a range of consecutive entries of a ranking.
type Page struct {
	Period Period `json:"period"`
	Scope  string `json:"scope"`
	// Total is the number of entries in the whole ranking.
	Total   int     `json:"total"`
	Entries []Entry `json:"entries"`
	// Me is nil if PageQuery.Me has no entry.
	Me *Entry `json:"me"`
	// Next and Prev are cursors. They are empty at the ends of the ranking.
	Next string `json:"next,omitempty"`
	Prev string `json:"prev,omitempty"`
}

// Update is one version of a live page. It is shared by all watchers of the page, and must not be modified.
type Update struct {
	Page Page
	// Absent is an ErrMemberNotFound while the member in PageQuery.Around has no entry.
	Absent error

	encodings sync.Map // maps a format name to a func() []byte that memoizes the encoding
}

// Encoded returns the result of encode for the page. The result is cached by format, so encode runs once
// however many watchers request that format.
func (u *Update) Encoded(format string, encode func(Page) []byte) []byte {
	encoding, ok := u.encodings.Load(format)
	if !ok {
		encoding, _ = u.encodings.LoadOrStore(format, sync.OnceValue(func() []byte { return encode(u.Page) }))
	}
	return encoding.(func() []byte)()
}

// ListQuery selects a page of a list, such as the reviews or the bans of a board.
type ListQuery struct {
	// Limit is 1-1,000, and defaults to 100.
	Limit int
	// Cursor is the Next of the previous page.
	Cursor string
}
