package laureltype

import "time"

// Op is the operator that combines a submitted number with a member's current one.
type Op string

// The operators.
const (
	Best Op = "best" // keep the best submission
	Set  Op = "set"  // keep the latest submission
	Add  Op = "add"  // keep the sum
)

// Order is the sort direction of a board or a column.
type Order string

// The sort directions.
const (
	Desc Order = "desc" // higher numbers rank first
	Asc  Order = "asc"  // lower numbers rank first
)

// Ties is the rule that orders equal scores. If the times are equal too, members are in byte order.
type Ties string

// The tie-breaking rules.
const (
	Earliest Ties = "earliest" // the member who reached the score first ranks higher
	Latest   Ties = "latest"   // the member who reached the score last ranks higher
)

// Ranks is the style in which equal scores are numbered. It never changes the order.
type Ranks string

// The rank styles.
const (
	Unique Ranks = "unique" // 1, 2, 3, 4
	Shared Ranks = "shared" // 1, 2, 2, 4
	Dense  Ranks = "dense"  // 1, 2, 2, 3
)

// Spec is the configuration of a board. Every field is optional.
type Spec struct {
	// Op defaults to Best.
	Op Op `json:"op,omitempty"`
	// Order defaults to Desc.
	Order Order `json:"order,omitempty"`
	// Decimals, 0-9, is the number of decimal places of a score. It defaults to 0.
	Decimals int `json:"decimals"`
	// Columns, 1-16, replace the single score with numbers that are compared left to right.
	Columns []Column `json:"columns,omitempty"`
	// Formula computes the score from the columns, such as "combat*0.7 + achievement*0.3". It supports
	// + - * /, parentheses, min, max and round. It is evaluated exactly, then rounded half away from zero
	// to Decimals.
	Formula string `json:"formula,omitempty"`
	// Scorer is like Formula, but names a function in Config.Scorers.
	Scorer string `json:"scorer,omitempty"`
	// Ties defaults to Earliest.
	Ties Ties `json:"ties,omitempty"`
	// Ranks defaults to Unique.
	Ranks Ranks `json:"ranks,omitempty"`

	// Periods are any of all, hour, day, week, month, quarter, year, lastNd (rolling, N 2-31) and everyNd
	// (seasons that start on the day of Opens). A submit writes to all of them, and reads default to the
	// first. It defaults to all.
	Periods []string `json:"periods,omitempty"`
	// Timezone is an IANA time zone. It defaults to UTC.
	Timezone string `json:"timezone,omitempty"`
	// ResetAt is the local time at which days begin. It defaults to 00:00.
	ResetAt string `json:"reset_at,omitempty"`
	// WeekStart defaults to monday.
	WeekStart string `json:"week_start,omitempty"`
	// Opens and Closes bound the times of submits. Every ranking ends at Closes.
	Opens  time.Time `json:"opens,omitzero"`
	Closes time.Time `json:"closes,omitzero"`
	// CloseAfter is the grace period after the end of a period, during which it still accepts submits
	// dated inside it, or Never. It defaults to 1h.
	CloseAfter Duration `json:"close_after,omitempty"`
	// CloseIdleScopes closes a scope this long after its last submit, for boards with one ranking per
	// match. It defaults to Never.
	CloseIdleScopes Duration `json:"close_idle_scopes,omitempty"`
	// Keep is how long a closed ranking remains in the live store after it is archived. It defaults to 24h.
	Keep Duration `json:"keep,omitempty"`
	// DeleteAfter permanently deletes a ranking, including its archived copy, this long after it closed.
	// It defaults to Never.
	DeleteAfter Duration `json:"delete_after,omitempty"`

	// Overall controls whether a submit with scopes also writes to the overall ranking. It defaults to true.
	Overall *bool `json:"overall,omitempty"`
	// RememberIDs is how long the ID of a submit is retained for deduplication. It defaults to 24h.
	RememberIDs Duration `json:"remember_ids,omitempty"`
	// Shards, 1-256, distributes the board over the nodes of a Redis Cluster. It defaults to 1, which
	// Dense ranks require.
	Shards int `json:"shards,omitempty"`
	// MemberTTL removes a member from open rankings this long after their last submit. It defaults to Never.
	MemberTTL Duration `json:"member_ttl,omitempty"`

	// Tiers label entries. An entry gets the first tier that matches.
	Tiers []Tier `json:"tiers,omitempty"`
	// League assigns the members of each period to groups, with promotion and demotion.
	League *League `json:"league,omitempty"`

	// Guards detect implausible submits.
	Guards *Guards `json:"guards,omitempty"`
	// Public lets anonymous clients read the board's entries, ranks and live pages over HTTP.
	Public bool `json:"public,omitempty"`
	// PublicFields are the fields of data and of profiles that anonymous clients and players can read.
	PublicFields []string `json:"public_fields,omitempty"`
}

// Column describes one of the numbers in a board's entries.
type Column struct {
	Name string `json:"name"`
	// Order, Decimals and Op default to the board's. A Best board keeps or discards all columns of a
	// submission together, so its columns cannot override Op.
	Order    Order `json:"order,omitempty"`
	Decimals *int  `json:"decimals,omitempty"`
	Op       Op    `json:"op,omitempty"`
}

// Scorer computes a score from the columns of an entry. The result is rounded to the board's decimals.
// It must be fast and deterministic across processes, and may be called more than once per submit.
type Scorer func(Values) (Number, error)

// BoardInfo is the name and the spec of a board. The spec has every default filled in, and omits the secret.
type BoardInfo struct {
	Name string `json:"name"`
	Spec Spec   `json:"spec"`
	// ETag identifies this version of the board, for PutOptions.IfMatch. Only Board.Info sets it.
	ETag string `json:"-"`
}

// PutOptions are the options of a change to a board's spec.
type PutOptions struct {
	// Force allows a change that deletes or misstates entries: setting or shortening DeleteAfter or MemberTTL,
	// moving Closes into the past, or adding a period kind whose current period cannot be computed.
	Force bool
	// IfMatch, if set to a BoardInfo.ETag, makes the call fail with ErrPreconditionFailed if the board has
	// been changed or deleted since.
	IfMatch string
}

// ForceHint ends the Detail of each ErrSpecConflict that the option Force overrides.
const ForceHint = "use force to accept that"
