package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
)

// StoredReview is a row of ReviewsTable: the time at which it was queued, then JSON.
type StoredReview struct {
	laureltype.Review
	// RankingKeys has the rankings that the submit reached, or would have reached.
	RankingKeys []string    `json:"rankings"`
	Undo        *UndoRecord `json:"undo,omitempty"`
}

// UndoRecord has what is needed to reverse a flagged submit.
type UndoRecord struct {
	// CounterEpoch is the board's, and SubmitCount and EditCount are the member's GuardCounters.Totals, just
	// after the submit.
	CounterEpoch int   `json:"lapses"`
	SubmitCount  int64 `json:"submits"`
	EditCount    int64 `json:"edits"`
	// Before and After are the member's encoded entries, parallel to StoredReview.RankingKeys.
	Before [][]byte `json:"before"`
	After  [][]byte `json:"after"`
}

// noHTMLEscaping applies to reviews, because escaping would change a submit's data and could take it past its limit.
var noHTMLEscaping = jsontext.EscapeForHTML(false)

// Encode returns the review's row.
func (r *StoredReview) Encode() []byte {
	return append(ReviewSortKey(r.Queued.UnixMicro()), encodeJSON(r, noHTMLEscaping)...)
}

// DecodeReview decodes a row of ReviewsTable.
func DecodeReview(row []byte) (StoredReview, error) {
	return decodeJSON[StoredReview](row[ReviewsTable.OrderLen:], "a review")
}

// ReviewSortKey returns the sort key of the reviews queued at a time.
func ReviewSortKey(queuedAt int64) []byte { return appendInt64s(nil, queuedAt) }

// NewReviewPrefilter returns a test that is much faster than DecodeReview, and is true for every row that
// has a ranking key with keyPrefix.
func NewReviewPrefilter(keyPrefix string) func(row []byte) bool {
	encoded := bytes.TrimSuffix(encodeJSON(keyPrefix, noHTMLEscaping), []byte(`"`))
	return func(row []byte) bool { return bytes.Contains(row, encoded) }
}

// NewReviewID returns a random id that starts with the member's hash, which determines the review's shard.
func NewReviewID(member string) string { return fmt.Sprintf("%016x%s", rank.HashKey(member), NewID()) }

// MemberHashOfReviewID returns the rank.Hash of the member in a review's id, and 0 for a malformed id.
func MemberHashOfReviewID(id string) uint64 {
	hash, _ := strconv.ParseUint(id[:min(len(id), 16)], 16, 64)
	return hash
}

// MemberReviewsKey returns the key of member in MemberReviewsTable. It is a hash, so an erasure can leave the row.
func MemberReviewsKey(member string) string { return DedupKey(member, "") }

// ReviewIDs is a row of MemberReviewsTable: the ids of one member's reviews, separated by spaces. It only serves
// the cap on their number, and may include reviews that an erasure has deleted.
type ReviewIDs []string

// Encode returns the row, which is empty if there are no ids.
func (ids ReviewIDs) Encode() []byte { return []byte(strings.Join(ids, " ")) }

// DecodeReviewIDs decodes a row of MemberReviewsTable, which may be empty.
func DecodeReviewIDs(row []byte) ReviewIDs { return strings.Fields(string(row)) }
