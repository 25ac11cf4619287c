package laurel

import "github.com/laurel/laurel/laureltype"

// MaxDecimals is the maximum number of decimal places of a board or a column.
const MaxDecimals = laureltype.MaxDecimals

// Never is the Duration that disables a timeout or an expiry.
const Never Duration = laureltype.Never

// The operators.
const (
	Best Op = laureltype.Best // keep the best submission
	Set  Op = laureltype.Set  // keep the latest submission
	Add  Op = laureltype.Add  // keep the sum
)

// The sort directions.
const (
	Desc Order = laureltype.Desc // higher numbers rank first
	Asc  Order = laureltype.Asc  // lower numbers rank first
)

// The tie-breaking rules.
const (
	Earliest Ties = laureltype.Earliest // the member who reached the score first ranks higher
	Latest   Ties = laureltype.Latest   // the member who reached the score last ranks higher
)

// The rank styles.
const (
	Unique Ranks = laureltype.Unique // 1, 2, 3, 4
	Shared Ranks = laureltype.Shared // 1, 2, 2, 4
	Dense  Ranks = laureltype.Dense  // 1, 2, 2, 3
)

// The zones. Promotion takes precedence over demotion, and a move beyond the highest or lowest division
// is Stay.
const (
	Promote Zone = laureltype.Promote
	Demote  Zone = laureltype.Demote
	Stay    Zone = laureltype.Stay
)

// The guard actions.
const (
	Hold   Action = laureltype.Hold   // queue it for review without changing any ranking
	Refuse Action = laureltype.Refuse // reject it with ErrGuard
	Flag   Action = laureltype.Flag   // apply it, and queue it for review
)

// PerPeriod is the Guards.Window that spans one period of the board's first period kind.
const PerPeriod Duration = laureltype.PerPeriod

// The submit statuses.
const (
	// Applied means that the submit changed at least one entry.
	Applied Status = laureltype.Applied
	// Unchanged means that the submit was accepted but changed no entry, like a score below the member's best.
	Unchanged Status = laureltype.Unchanged
	// Duplicate means that the submit had already been accepted.
	Duplicate Status = laureltype.Duplicate
	// Held means that a guard queued the submit for review, and that it changed no ranking.
	Held Status = laureltype.Held
	// Refused is the status of a batch item that has an error.
	Refused Status = laureltype.Refused
)

// The roles.
const (
	RoleRead  Role = laureltype.RoleRead  // reads
	RoleWrite Role = laureltype.RoleWrite // also submits, entry data, entry removal, profiles and player tokens
	RoleAdmin Role = laureltype.RoleAdmin // every operation
	// RolePlayer is the role of a player token. A key never has it.
	RolePlayer Role = laureltype.RolePlayer
)

// AdminKeyID is the key id of the admin keys in a server's configuration. They can access every board, and
// are not saved in the store.
const AdminKeyID = laureltype.AdminKeyID

// MaxAudit is the number of most recent entries that the audit trail retains. A board-scoped key and its
// descendant keys together use at most a tenth of them.
const MaxAudit = laureltype.MaxAudit

// The event types.
const (
	// PeriodClosed means that a period or a scope has closed, and that its final ranks can be read.
	PeriodClosed EventType = laureltype.PeriodClosed
	// PeriodRevised means that a ranking has changed after it closed.
	PeriodRevised EventType = laureltype.PeriodRevised
	// SubmitHeld means that a guard has queued a submit for review.
	SubmitHeld EventType = laureltype.SubmitHeld
)

// HookID identifies Config.OnEvent in calls that take the id of a receiver.
const HookID = laureltype.HookID

// MaxListedRows is the maximum number of invalid rows that an ImportReport lists.
const MaxListedRows = laureltype.MaxListedRows

// The values of Reads.
const (
	// ReadPrimary sends reads to the primary.
	ReadPrimary Reads = laureltype.ReadPrimary
	// ReadReplica takes load off the primary. Reads may miss submits that have not been replicated yet.
	ReadReplica Reads = laureltype.ReadReplica
)

// Size limits of user-supplied values, in bytes.
const (
	// MaxMember is the maximum length of a member.
	MaxMember = laureltype.MaxMember
	// MaxScope is the maximum length of a scope.
	MaxScope = laureltype.MaxScope
	// MaxID is the maximum length of a submission's ID.
	MaxID = laureltype.MaxID
	// MaxData is the maximum size of an entry's data and of a profile, excluding white space.
	MaxData = laureltype.MaxData
)

// Limits of one call.
const (
	// MaxRankings is the maximum number of rankings (periods times scopes) that one submit writes to.
	MaxRankings = laureltype.MaxRankings
	// MaxBatch is the maximum number of submissions in a batch.
	MaxBatch = laureltype.MaxBatch
	// MaxLimit is the maximum number of entries on a page.
	MaxLimit = laureltype.MaxLimit
	// MaxAmong is the maximum number of members that Among accepts.
	MaxAmong = laureltype.MaxAmong
)

// The levels of a key's access to profiles.
const (
	ProfilesNone  = laureltype.ProfilesNone
	ProfilesRead  = laureltype.ProfilesRead
	ProfilesWrite = laureltype.ProfilesWrite
)
