package laureltype

// Caps are resource limits. A call that would exceed one is rejected immediately.
type Caps struct {
	// Boards is the maximum number of boards. It defaults to 100,000.
	Boards int
	// Scopes is the maximum number of open scopes per board. It defaults to 100,000.
	Scopes int
	// Reviews is the maximum number of submits pending review per board. It defaults to 10,000. One member can
	// have 20 of them, or a tenth of their shard's part if that is fewer.
	Reviews int
	// Nesting is the maximum depth of objects and arrays in data and in profiles. It defaults to 16.
	Nesting int
	// Watchers is the maximum number of watchers of live pages per DB. It defaults to 20,000.
	Watchers int
}

// Reads selects the Redis servers that serve reads.
type Reads string

// The values of Reads.
const (
	// ReadPrimary sends reads to the primary.
	ReadPrimary Reads = "primary"
	// ReadReplica takes load off the primary. Reads may miss submits that have not been replicated yet.
	ReadReplica Reads = "replica"
)
