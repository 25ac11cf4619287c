package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// DedupIndex records the idempotency keys of accepted submits.
//
// There can be tens of millions, so rows are never deleted one by one. New rows go into the active one of
// two tables. Once every row of the other table has expired, that table is dropped and becomes the active one.
type DedupIndex struct {
	// MetaKey is the key in MetaTable of its DedupHead.
	MetaKey string
	// Field names the idempotency key in error messages.
	Field  string
	Tables [2]store.Table
}

// The indexes of Submission.ID and Submission.RetryToken.
var (
	SubmitIDs   = &DedupIndex{"ids", "id", [2]store.Table{{Name: "ids.0"}, {Name: "ids.1"}}}
	RetryTokens = &DedupIndex{"tokens", "retry token", [2]store.Table{{Name: "tokens.0"}, {Name: "tokens.1"}}}
)

// DedupHead is the row that says which table of a DedupIndex is active.
type DedupHead []byte

// NewDedupHead returns the head that makes the table with activeIndex active from since.
func NewDedupHead(activeIndex byte, since time.Time) DedupHead {
	return appendInt64s([]byte{activeIndex}, since.UnixMicro())
}

// ActiveIndex returns the index of the active table.
func (h DedupHead) ActiveIndex() byte { return h[0] }

// ActiveSince returns the time of the last rotation.
func (h DedupHead) ActiveSince() int64 { return readInt64(h, 1) }

// DedupKey returns the key for a member's idempotency key: the member's hash, from which a copy computes the
// shard, and a hash of both.
func DedupKey(member, id string) string {
	// Neither has a control character, so the separator makes every pair distinct.
	sum := sha256.Sum256(append(append(append(make([]byte, 0, 128), member...), 0), id...))
	return string(append(binary.BigEndian.AppendUint64(make([]byte, 0, 20), rank.HashKey(member)), sum[:12]...))
}

// MemberHashOfDedupKey returns the rank.Hash of the member in a DedupKey.
func MemberHashOfDedupKey(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

// DedupRecord is a row of a DedupIndex.
type DedupRecord struct {
	// AcceptedAt is by the store's clock.
	AcceptedAt int64
	// SubmitTime is the time that the submit was applied with.
	SubmitTime  int64
	ContentHash uint64
	// HasPrevious means that the member had an entry before the submit. Its score is PreviousUnits with
	// PreviousDecimals. If the submit requested its rank, PreviousSortKey is the entry's prefix that determines it.
	HasPrevious      bool
	PreviousUnits    int64
	PreviousDecimals int
	PreviousSortKey  []byte
}

// The lengths of an encoded DedupRecord without a previous entry, and with one but without its sort key.
const (
	shortDedupRecordLen = 24
	DedupRecordLen      = shortDedupRecordLen + 9
)

// Append appends the record's row to dst.
func (r DedupRecord) Append(dst []byte) []byte {
	dst = appendInt64s(dst, r.AcceptedAt, r.SubmitTime, int64(r.ContentHash))
	if !r.HasPrevious {
		return dst
	}
	return append(append(appendInt64s(dst, r.PreviousUnits), byte(r.PreviousDecimals)), r.PreviousSortKey...)
}

// DecodeDedupRecord decodes a row that is not empty. The record refers to row.
func DecodeDedupRecord(row []byte) DedupRecord {
	record := DedupRecord{AcceptedAt: readInt64(row, 0), SubmitTime: readInt64(row, 8), ContentHash: uint64(readInt64(row, 16))}
	if record.HasPrevious = len(row) >= DedupRecordLen; record.HasPrevious {
		record.PreviousUnits, record.PreviousDecimals = readInt64(row, shortDedupRecordLen), int(row[DedupRecordLen-1])
		record.PreviousSortKey = row[DedupRecordLen:]
	}
	return record
}

// SubmitContent is what DedupRecord.ContentHash covers.
type SubmitContent struct {
	Score laureltype.Number
	// Values are sorted by name.
	Values laureltype.Values
	// Time counts only with HasTime, which means that the caller specified it.
	Time    int64
	HasTime bool
	// Scopes has no duplicates.
	Scopes []string
	// Data is compact JSON, or nil.
	Data []byte
}

// Hash returns a hash that is equal for equivalent submits.
func (c *SubmitContent) Hash() uint64 {
	text := append(c.Score.AppendJSON(make([]byte, 0, 128)), 0)
	for _, value := range c.Values {
		text = append(value.Number.AppendJSON(append(append(text, value.Name...), 0)), 0)
	}
	text = append(text, 1)
	if c.HasTime {
		text = appendInt64s(text, c.Time)
	}
	scopes := c.Scopes
	if !slices.IsSorted(scopes) {
		scopes = slices.Sorted(slices.Values(scopes))
	}
	for _, scope := range scopes {
		text = append(append(text, 2), scope...)
	}
	if c.Data != nil {
		text = append(append(text, 3), sortObjectFields(c.Data)...)
	}
	return xxhash.Sum64(text)
}

// keepNumberText decodes a JSON number into an any as its literal text, where a float64 would lose digits.
var keepNumberText = jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() != jsontext.KindNumber {
		return errors.ErrUnsupported
	}
	literal, err := decoder.ReadValue()
	*value = literal.Clone()
	return err
}))

// sortObjectFields returns a valid JSON object with its fields sorted, because some clients change their
// order between retries.
func sortObjectFields(object []byte) []byte {
	var fields any
	if jsonv2.Unmarshal(object, &fields, storedJSON, keepNumberText) != nil {
		return object
	}
	return encodeJSON(fields)
}
