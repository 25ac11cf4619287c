package store

import (
	"context"
	"iter"
	"time"
)

// Backups stores each shard's backup as a chain of opaque segments: a snapshot, followed by the change log
// since the snapshot started. A shard has at most one current chain, and a new chain replaces it only once
// the new one is complete.
type Backups interface {
	// Chains lists the chains of shard, or of all shards if shard is "", oldest first.
	Chains(ctx context.Context, shard string) ([]Chain, error)
	// SaveChain atomically stores chain and appends segments, of at most 1 MiB each. The stored chain with
	// the same ID must be at chain.Step-1, or be absent if chain.Step is 1; otherwise SaveChain stores
	// nothing and returns ErrConflict. When a chain becomes ChainCurrent, the shard's previous current chain
	// becomes ChainReplaced in the same transaction.
	SaveChain(ctx context.Context, chain Chain, segments [][]byte) error
	// Segments iterates over a chain's segments, newest first. It yields an error if the chain does not exist
	// or is deleted during the iteration. The caller owns each segment's Data.
	Segments(ctx context.Context, chainID string) iter.Seq2[Segment, error]
	// RewriteSegment replaces the data of segment, if the segment still exists.
	RewriteSegment(ctx context.Context, chainID string, segment Segment) error
	// DeleteChain removes a chain and then its segments.
	DeleteChain(ctx context.Context, chainID string) error
}

// ChainState is the lifecycle state of a chain.
type ChainState string

// The states of a chain.
const (
	// ChainBuilding marks a chain whose snapshot is incomplete.
	ChainBuilding ChainState = "building"
	// ChainCurrent marks the chain that a restore uses.
	ChainCurrent ChainState = "current"
	// ChainReplaced marks a superseded chain that is pending deletion.
	ChainReplaced ChainState = "replaced"
	// ChainAside marks a chain that was current when the store rolled back to an older state. It is retained
	// so that the operator can restore it.
	ChainAside ChainState = "aside"
)

// Chain describes a backup of a shard. Its numeric fields use the full range of their types.
type Chain struct {
	// ID is 1-64 ASCII letters and digits.
	ID, Shard string
	State     ChainState
	// Step is the number of times that the chain has been saved.
	Step int
	// Position and Version are the shard's log position and version as of the last segment.
	Position Position
	Version  uint64
	// SnapshotBytes and LogBytes are the total sizes of the snapshot segments and of the log segments.
	SnapshotBytes, LogBytes int64
	// Started and Saved are stored with microsecond precision.
	Started, Saved time.Time
}

// Segment is one part of a chain. Number increases in the order in which segments are saved.
type Segment struct {
	Number int64
	Data   []byte
}
