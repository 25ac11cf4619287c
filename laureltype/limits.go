package laureltype

// Size limits of user-supplied values, in bytes.
const (
	// MaxMember is the maximum length of a member.
	MaxMember = 512
	// MaxScope is the maximum length of a scope.
	MaxScope = 128
	// MaxID is the maximum length of a submission's ID.
	MaxID = 256
	// MaxData is the maximum size of an entry's data and of a profile, excluding white space.
	MaxData = 4096
)

// Limits of one call.
const (
	// MaxRankings is the maximum number of rankings (periods times scopes) that one submit writes to.
	MaxRankings = 256
	// MaxBatch is the maximum number of submissions in a batch.
	MaxBatch = 10_000
	// MaxLimit is the maximum number of entries on a page.
	MaxLimit = 1000
	// MaxAmong is the maximum number of members that Among accepts.
	MaxAmong = 10_000
)

// Limits of a spec.
const (
	// MaxColumns is the maximum number of columns of a board.
	MaxColumns = 16
	// MaxDivisions is the maximum number of divisions of a league.
	MaxDivisions = 64
	// MinSecretBytes is the minimum length of Guards.Secret.
	MinSecretBytes = 16

	// maxNameBytes applies to the names of columns, scorers, tiers, divisions and public fields.
	maxNameBytes    = 64
	maxShards       = 256
	maxTiers        = 64
	maxGroupSize    = 1000
	maxPublicFields = 64
)
