package schema

import "strings"

// BanPhase is the progress of a ban. In every phase the member's submits are refused.
type BanPhase byte

// The phases of a ban.
const (
	// BanHiding is moving the member's entries out of the rankings.
	BanHiding BanPhase = iota + 1
	// BanLifting is moving them back.
	BanLifting
	// BanComplete has hidden them all.
	BanComplete
)

// Ban is a row of BansTable.
type Ban struct {
	Phase BanPhase
	Since int64
}

// Encode returns the ban's row.
func (b Ban) Encode() []byte { return appendInt64s([]byte{byte(b.Phase)}, b.Since) }

// DecodeBan decodes a row that is not empty.
func DecodeBan(row []byte) Ban { return Ban{Phase: BanPhase(row[0]), Since: readInt64(row, 1)} }

// HiddenEntryKey returns the key in HiddenEntriesTable of a member's entry. With an empty rankingKey, it is
// the prefix of all the member's keys.
func HiddenEntryKey(member, rankingKey string) string { return member + "\x00" + rankingKey }

// SplitHiddenEntryKey undoes HiddenEntryKey.
func SplitHiddenEntryKey(key []byte) (member, rankingKey string) {
	member, rankingKey, _ = strings.Cut(string(key), "\x00")
	return member, rankingKey
}
