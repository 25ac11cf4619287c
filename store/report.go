package store

import "context"

// Reporter is implemented by a Store that runs on servers and can report their status.
type Reporter interface {
	// Report queries the status of each server. A server that does not respond is listed with Node.Error set.
	Report(ctx context.Context) ServerReport
}

// DiskErrorReporter is implemented by a Store that rejects writes after a disk failure but continues to serve
// reads.
type DiskErrorReporter interface {
	// DiskError returns nil until the disk fails, and then an error that states the remedy. It returns
	// nil again once the store has recovered.
	DiskError() error
}

// IndexMemoryReporter is implemented by a Store that loads its ordered tables into the memory of this process.
type IndexMemoryReporter interface {
	// IndexMemory estimates the memory that all ordered tables need if they are loaded at once, and returns the
	// limit above which a large table is not loaded.
	IndexMemory() (requiredBytes, limitBytes int64)
}

// ServerReport contains the status of a store's servers and this process's usage counters.
type ServerReport struct {
	// Topology is standalone, sentinel or cluster.
	Topology string `json:"topology"`
	// Nodes is sorted by address. Replicas are listed only for a cluster.
	Nodes []Node `json:"nodes"`
	// NodeSkew is the fraction by which the highest memory usage of a primary exceeds the mean of all
	// primaries: 0.2 is 20%.
	NodeSkew float64 `json:"node_skew"`
	// WaitsForReplica is false if the store is configured never to wait for replication.
	WaitsForReplica bool `json:"waits_for_replica"`
	// Resent counts the commits that were resent after a lost reply. Unreplicated counts the commits that
	// were acknowledged while none of their primary's replicas was in sync.
	Resent       uint64 `json:"resent"`
	Unreplicated uint64 `json:"unreplicated"`
	// MirrorBytes is the memory used by the mirror of hot rankings. MirrorHits and MirrorMisses count the
	// reads that it served and forwarded. MirrorGaps counts the times that it found the change log trimmed or
	// rewound.
	MirrorBytes  int64  `json:"mirror_bytes"`
	MirrorHits   uint64 `json:"mirror_hits"`
	MirrorMisses uint64 `json:"mirror_misses"`
	MirrorGaps   uint64 `json:"mirror_gaps"`
}

// Node is the status of one Redis server. If Error is set, the only other field set is Address.
type Node struct {
	Address string `json:"address"`
	Error   string `json:"error,omitempty"`
	// Unsupported is the reason, if any, why a store would refuse to open on this server.
	Unsupported string `json:"unfit,omitempty"`
	// Product is Redis or Valkey.
	Product string `json:"product"`
	Version string `json:"version"`
	Primary bool   `json:"primary"`
	// Replicas is the number of in-sync replicas. ReplicaMissing is true if there are none but there recently
	// was one.
	Replicas       int  `json:"replicas"`
	ReplicaMissing bool `json:"replica_missing"`
	// LaggingReplicas counts a primary's replicas that are disconnected or behind. Promoting one may lose writes.
	LaggingReplicas int `json:"lagging_replicas"`
	// WaitForbidden is true if writes must wait for a replica, but the server rejects the WAIT command.
	WaitForbidden bool `json:"wait_forbidden"`

	// UsedBytes counts toward MaxBytes, which is the maxmemory setting and may be 0. SystemBytes is the
	// machine's total memory.
	UsedBytes   int64 `json:"used_bytes"`
	MaxBytes    int64 `json:"max_bytes"`
	SystemBytes int64 `json:"system_bytes"`
	// ResidentBytes is the resident set size of the process, including fragmentation.
	ResidentBytes  int64  `json:"resident_bytes"`
	EvictionPolicy string `json:"eviction_policy"`

	AppendOnly bool `json:"append_only"`
	// AppendSync is the appendfsync setting, if it was requested and the CONFIG command is allowed.
	AppendSync string `json:"append_sync,omitempty"`
	// SaveFailing is true if the last write of a snapshot or of the append-only file failed.
	SaveFailing bool `json:"save_failing"`

	Connections int   `json:"connections"`
	Commands    int64 `json:"commands"`
	// SlowCommands is the number of commands that the slow log has recorded, or -1 if SLOWLOG is not allowed.
	SlowCommands int64 `json:"slow_commands"`
	// ClockAheadSeconds is the minimum amount by which the server's clock is ahead of this process's clock
	// or, if negative, behind it.
	ClockAheadSeconds float64 `json:"clock_ahead_seconds"`
}

// LimitBytes returns the memory available to the node, or 0 if the node does not report it.
func (n *Node) LimitBytes() int64 {
	if n.MaxBytes > 0 {
		return n.MaxBytes
	}
	return n.SystemBytes
}

// ComputeSkew returns the fraction by which the largest of sizes exceeds their mean: 0.2 is 20%.
func ComputeSkew(sizes []int64) float64 {
	var sum, largest int64
	for _, size := range sizes {
		sum, largest = sum+size, max(largest, size)
	}
	if sum == 0 {
		return 0
	}
	return float64(largest)*float64(len(sizes))/float64(sum) - 1
}
