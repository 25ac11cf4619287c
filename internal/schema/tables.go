// Package schema defines everything that Laurel stores: every table, key and row codec. No other package
// declares a table or depends on the bytes of a row, except for entries, whose layout is package key's.
//
// All names and encodings here are part of the stored format. Changing one requires a new format version
// and a migration, which is why some stored names differ from their Go names.
//
// Integers are 8 bytes, big-endian, unless stated otherwise, and times are Unix microseconds. The leading
// OrderLen bytes of a row in an ordered table are its sort key.
package schema

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/laurel/laurel/store"
)

// SystemShardVersion is the version of every system shard, which is a shard that belongs to no board.
const SystemShardVersion = 1

// The names of the system shards.
const (
	CatalogShard = "catalog"
	LeasesShard  = "leases"
	KeysShard    = "keys"
	AuditShard   = "audit"
	EventsShard  = "events"
	// ProfileShardCount spreads profiles and erasure tombstones over a Redis Cluster.
	ProfileShardCount = 8
)

// ProfileShard returns the name of the profile shard with an index.
func ProfileShard(index int) string { return "profiles." + strconv.Itoa(index) }

// MetaTable holds a shard's singleton rows. Their keys are in meta.go.
var MetaTable = &store.Table{Name: "meta", Ordered: true}

// The tables of the system shards.
var (
	// BoardsTable maps a board's name to its CatalogEntry.
	BoardsTable = &store.Table{Name: "boards", Ordered: true}
	// DiscardedTable lists the board ids whose shards, archive and backup are yet to be deleted.
	DiscardedTable = &store.Table{Name: "discarded", Ordered: true}
	// ErasuresTable maps a member whose erasure is in progress to its ErasureJob.
	ErasuresTable = &store.Table{Name: "erasures", Ordered: true}

	// LeasesTable maps a lease's name to its Lease.
	LeasesTable = &store.Table{Name: "leases", Ordered: true}
	// FlushesTable maps a flush schedule's name to its FlushProgress.
	FlushesTable = &store.Table{Name: "flushes", Ordered: true}

	// KeysTable maps a key's id to its StoredKey.
	KeysTable = &store.Table{Name: "keys", Ordered: true}
	// AuditTable maps an AuditKey to an audit entry.
	AuditTable = &store.Table{Name: "audit", Ordered: true}
	// AuditByTenantTable indexes AuditTable by tenant. It only serves counting, so it needs no backup and is
	// in the leases shard.
	AuditByTenantTable = &store.Table{Name: "audit-by-tenant", Ordered: true}

	// WebhooksTable maps a webhook's id to the webhook.
	WebhooksTable = &store.Table{Name: "webhooks", Ordered: true}
	// DeliveriesTable holds the event queue of every receiver.
	DeliveriesTable = &store.Table{Name: "deliveries", Ordered: true, OrderLen: DeliveryPartitionPrefixLen + 8}

	// ProfilesTable maps a member to a JSON object.
	ProfilesTable = &store.Table{Name: "profiles"}
	// TombstonesTable permanently maps the TombstoneKey of an erased member to the id of the erasure request.
	// It prevents a rebuild from restoring the member.
	TombstonesTable = &store.Table{Name: "erased"}
)

// The tables of a board's shard. Each ranking also has a table of entries, named EntriesTablePrefix plus its key.
var (
	// StatesTable has a RankingState for every ranking that was written in the shard (key "2026-03/jp"), for
	// every scope ("/jp") and for every closed period ("2026-03"). A state outlives the ranking's entries.
	StatesTable = &store.Table{Name: "rankings", Ordered: true}
	// ScheduleTable indexes the states that have transitions left, by Stage and then by due time.
	ScheduleTable = &store.Table{Name: "agenda", Ordered: true, OrderLen: 9}
	// OpenScopesTable indexes the open scopes, which count toward Caps.Scopes.
	OpenScopesTable = &store.Table{Name: "scopes", Ordered: true}
	// OutboxTable has the shard's undelivered events, in time order. An event is written in the commit that
	// makes it true, so none is lost or created twice.
	OutboxTable = &store.Table{Name: "events", Ordered: true, OrderLen: 8}
	// ImportsTable has the progress of imports.
	ImportsTable = &store.Table{Name: "imports"}

	// BansTable maps a member to a Ban. Unfinished bans sort first.
	BansTable = &store.Table{Name: "bans", Ordered: true, OrderLen: 1}
	// HiddenEntriesTable has the entries that bans removed from the store's rankings. Entries in the archive
	// stay there, marked as hidden.
	HiddenEntriesTable = &store.Table{Name: "stash", Ordered: true}
	// ReviewsTable maps a review's id to its StoredReview, oldest first, in the member's shard.
	ReviewsTable = &store.Table{Name: "reviews", Ordered: true, OrderLen: 8}
	// MemberReviewsTable maps a MemberReviewsKey to the member's ReviewIDs.
	MemberReviewsTable = &store.Table{Name: "reviews.members"}
	// GuardCountersTable maps a member to their GuardCounters.
	GuardCountersTable = &store.Table{Name: "tallies", Ordered: true, GetsOnly: true}
	// ActivityTable maps a member to their Activity, oldest first, on a board with a member_ttl.
	ActivityTable = &store.Table{Name: "seen", Ordered: true, OrderLen: 8}

	// LastAssignmentsTable maps a member to their LastAssignment. Like LeagueGroupsTable it is only in shard 0,
	// so that one commit both counts and records an assignment.
	LastAssignmentsTable = &store.Table{Name: "league.members"}
	// LeagueGroupsTable has each division's OpenGroup and each group's PromotionResult.
	LeagueGroupsTable = &store.Table{Name: "league.groups"}
)

// BoardTables lists the tables of a board's shard, except those of entries.
var BoardTables = []*store.Table{
	StatesTable, ScheduleTable, OpenScopesTable, MetaTable, OutboxTable, ImportsTable,
	&SubmitIDs.Tables[0], &SubmitIDs.Tables[1], &RetryTokens.Tables[0], &RetryTokens.Tables[1],
	BansTable, HiddenEntriesTable, ReviewsTable, MemberReviewsTable, GuardCountersTable, ActivityTable, LastAssignmentsTable, LeagueGroupsTable,
}

// FindTable returns the table with a name, or nil.
func FindTable(tables []*store.Table, name string) *store.Table {
	if i := slices.IndexFunc(tables, func(table *store.Table) bool { return table.Name == name }); i >= 0 {
		return tables[i]
	}
	return nil
}

// EntriesTablePrefix starts the name of every table of entries.
const EntriesTablePrefix = "e/"

// ParseEntriesTableName returns the key of the ranking whose entries a table holds, or false for another table.
func ParseEntriesTableName(name string) (rankingKey string, ok bool) {
	return strings.CutPrefix(name, EntriesTablePrefix)
}

// NewID returns a random identifier of 16 lowercase letters and digits.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }
