package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"fmt"
	"strings"

	"github.com/laurel/laurel/store"
)

// ErasureJob is a row of ErasuresTable.
type ErasureJob struct {
	// RequestID distinguishes one call of DB.Erase from a later one.
	RequestID string `json:"request"`
	// RevisedRankings has the archived rankings that had the member, so that a crash loses none of their events.
	RevisedRankings []store.RankingID `json:"revised,omitempty"`
}

// Encode returns the job's row.
func (j *ErasureJob) Encode() []byte { return encodeJSON(j) }

// DecodeErasureJob decodes a row of ErasuresTable.
func DecodeErasureJob(row []byte) (ErasureJob, error) {
	return decodeJSON[ErasureJob](row, "an erasure")
}

// TombstoneKey returns the key in TombstonesTable of a member, which is a hash and so does not reveal them.
func TombstoneKey(member string) string {
	sum := sha256.Sum256([]byte(member))
	return string(sum[:16])
}

// ErasureProgressKey returns the key in a board's MetaTable that records how far the erasure of member has got.
func ErasureProgressKey(member string) string { return fmt.Sprintf("erasing %x", TombstoneKey(member)) }

// EncodeErasureProgress returns the row of an ErasureProgressKey. includesArchive means that the member had
// already been erased from the archive.
func EncodeErasureProgress(requestID string, includesArchive bool) []byte {
	if includesArchive {
		return []byte(requestID + " all")
	}
	return []byte(requestID + " live")
}

// IsErasureProgressOf reports whether the row of an ErasureProgressKey was written for requestID.
func IsErasureProgressOf(row []byte, requestID string) bool {
	return bytes.HasPrefix(row, []byte(requestID))
}

var (
	tablesKeyedByMember = []*store.Table{BansTable, GuardCountersTable, ActivityTable, LastAssignmentsTable, ProfilesTable, ErasuresTable}
	// TablesWithMemberField lists the tables whose rows name a member in their JSON.
	TablesWithMemberField = []*store.Table{ReviewsTable, OutboxTable, DeliveriesTable, AuditTable}
)

// HasMemberField reports whether a row of one of TablesWithMemberField is about member. Only the first
// "member" field counts, because a later one may be part of someone's data.
func HasMemberField(row []byte, member string) bool {
	_, rest, found := bytes.Cut(row, []byte(`"member":`))
	var value string
	return found && jsonv2.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(rest), storedJSON), &value) == nil && value == member
}

// IsChangeOfMember reports whether a change, in any table, has the id or the data of member.
func IsChangeOfMember(change store.Change, member string) bool {
	switch {
	case string(change.Key) == member && (strings.HasPrefix(change.Table, EntriesTablePrefix) || FindTable(tablesKeyedByMember, change.Table) != nil):
		return true
	case change.Table == HiddenEntriesTable.Name:
		owner, _ := SplitHiddenEntryKey(change.Key)
		return owner == member
	}
	return FindTable(TablesWithMemberField, change.Table) != nil && HasMemberField(change.Value, member)
}

// PendingScrubKey is the key of a row in the catalog's MetaTable. It exists while deleted rows of an erased member
// may remain in the store's files or change log.
const PendingScrubKey = "scrub"
