package schema

import (
	"math"
	"strconv"

	"github.com/laurel/laurel/internal/period"
)

// The keys of MetaTable in the system shards.
const (
	// IdentityKey, in the catalog shard, has a random id that distinguishes this store from any other, and
	// from itself after it was emptied.
	IdentityKey = "identity"
	// PairedKey, in the catalog shard, exists once an SQL database has the store as its owner.
	PairedKey = "paired"
	// KeySetVersionKey, in the keys shard, changes with every key, so that polling for changes costs one small read.
	KeySetVersionKey = "edition"
	// HookRegisteredKey, in the events shard, exists once any process has had a Config.OnEvent.
	HookRegisteredKey = "hook"
)

// The keys of MetaTable in a board's shards. DedupIndex.MetaKey and ErasureProgressKey are others.
const (
	// ScheduledVersionKey, in shard 0, has the board version that the due times in ScheduleTable were computed for.
	ScheduledVersionKey = "scheduled"
	// ActivityBaselineKey has the member_ttl settings for which every member has a row in ActivityTable.
	ActivityBaselineKey = "noted"
	// ClosedUntilKeyPrefix, followed by a period kind, in shard 0, has the time up to which the periods of that
	// kind have been closed.
	ClosedUntilKeyPrefix = "closed "
)

// EncodeScheduledVersion returns the row of ScheduledVersionKey.
func EncodeScheduledVersion(version uint64) []byte { return strconv.AppendUint(nil, version, 10) }

// EncodeActivityBaseline returns the row of ActivityBaselineKey. It includes the spec's closes, because the
// activity of members whose rankings have all closed is deleted.
func EncodeActivityBaseline(memberTTLSince, closes int64) []byte {
	return appendInt64s(nil, memberTTLSince, closes)
}

// ClosedUntilKey returns the key that tracks the closing of the periods of a kind.
func ClosedUntilKey(kind period.Kind) string { return ClosedUntilKeyPrefix + kind.String() }

// EncodeClosedUntil returns the row of a ClosedUntilKey.
func EncodeClosedUntil(micros int64) []byte { return appendInt64s(nil, micros) }

// DecodeClosedUntil returns the time in the row of a ClosedUntilKey, and the minimum time if there is no row.
func DecodeClosedUntil(row []byte) int64 {
	if len(row) == 0 {
		return math.MinInt64
	}
	return readInt64(row, 0)
}
