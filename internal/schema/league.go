package schema

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
)

// AssignmentsScope is the scope of the ranking that holds a league's group assignments. No user can name it.
//
// A group has no scores of its own: it is a list of members, who are looked up in the period's overall
// ranking. The lists are one more ranking of the period, ordered by GroupID. A league therefore costs a
// submit one lookup, and assignments are archived, banned and erased like any entry.
const AssignmentsScope = "."

// AssignmentLayout is the layout of the entries in AssignmentsScope, whose only number is a GroupID.
var AssignmentLayout = key.Layout{Directions: []key.Direction{key.Ascending}, RankedCount: 1, TieDirection: key.Ascending}

// GroupID is the index of a division and the index of a group within it.
type GroupID int64

const groupsPerDivision = 1_000_000_000_000

// NewGroupID combines the two indexes.
func NewGroupID(division int, groupIndex int64) GroupID {
	return GroupID(int64(division)*groupsPerDivision + groupIndex)
}

// Division returns the index of the group's division in league, which may have fewer divisions than it had.
func (g GroupID) Division(league *laureltype.League) int {
	return min(int(g/groupsPerDivision), len(league.Divisions)-1)
}

// Index returns the index of the group within its division.
func (g GroupID) Index() int64 { return int64(g) % groupsPerDivision }

// EncodeAssignment returns an entry in AssignmentsScope.
func EncodeAssignment(group GroupID, assignedAt int64) []byte {
	entry := key.Entry{Time: assignedAt}
	entry.Numbers[0] = int64(group)
	return AssignmentLayout.Append(nil, &entry)
}

// DecodeAssignment undoes EncodeAssignment.
func DecodeAssignment(value []byte) (group GroupID, assignedAt int64) {
	return GroupID(AssignmentLayout.Number(value, 0)), AssignmentLayout.Time(value)
}

// LastAssignment is a row of LastAssignmentsTable: a member's group in the latest period that they played in.
type LastAssignment []byte

// NewLastAssignment returns the row for an assignment to group in p.
func NewLastAssignment(group GroupID, p period.Period) LastAssignment {
	return append(appendInt64s(nil, int64(group), p.Start), p.ID...)
}

// Group returns the assigned group.
func (a LastAssignment) Group() GroupID { return GroupID(readInt64(a, 0)) }

// PeriodStart returns the start of the assignment's period.
func (a LastAssignment) PeriodStart() int64 { return readInt64(a, 8) }

// PeriodID returns the id of the assignment's period.
func (a LastAssignment) PeriodID() string { return string(a[16:]) }

// OpenGroup is the row of LeagueGroupsTable for the group of a division that is being filled.
type OpenGroup struct{ Index, MemberCount int64 }

// OpenGroupKey returns the key of a division's OpenGroup.
func OpenGroupKey(periodID string, division int) string {
	return fmt.Sprintf("filling %s %d", periodID, division)
}

// Encode returns the group's row.
func (g OpenGroup) Encode() []byte { return appendInt64s(nil, g.Index, g.MemberCount) }

// DecodeOpenGroup undoes Encode. An empty row is the first group, without members.
func DecodeOpenGroup(row []byte) OpenGroup {
	if len(row) == 0 {
		return OpenGroup{}
	}
	return OpenGroup{Index: readInt64(row, 0), MemberCount: readInt64(row, 8)}
}

// PromotionResult is the row of LeagueGroupsTable that fixes who is promoted and demoted from a group: the
// byte 1, and then for each of them the member's hash and the first letter of the zone.
type PromotionResult []byte

const promotionRecordLen = 9

// PromotionResultKey returns the key of a group's PromotionResult.
func PromotionResultKey(periodID string, group GroupID) string {
	return fmt.Sprintf("verdict %s %d", periodID, group)
}

// NewPromotionResult records the zones of a group's entries. It returns nil for a group without entries.
func NewPromotionResult(entries []laureltype.Entry) PromotionResult {
	if len(entries) == 0 {
		return nil
	}
	result := PromotionResult{1}
	for _, entry := range entries {
		if entry.Zone != laureltype.Stay {
			result = append(binary.BigEndian.AppendUint64(result, rank.HashKey(entry.Member)), entry.Zone[0])
		}
	}
	return result
}

// FindZone returns the zone of member.
func (r PromotionResult) FindZone(member string) laureltype.Zone {
	hash := rank.HashKey(member)
	for record := range slices.Chunk(r[min(1, len(r)):], promotionRecordLen) {
		if binary.BigEndian.Uint64(record) != hash {
			continue
		}
		if record[8] == laureltype.Promote[0] {
			return laureltype.Promote
		}
		return laureltype.Demote
	}
	return laureltype.Stay
}
