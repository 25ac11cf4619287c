package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel/store"
)

const (
	// maxMemoryUsage leaves 30% free, for a snapshot's copy-on-write pages and for growth.
	maxMemoryUsage = 0.7
	// Fragmentation and skew below minWastedBytes are not reported.
	minWastedBytes   = 256 << 20
	maxFragmentation = 1.5
	// Clock drift above warnDrift misorders ties. Above failDrift, submits are rejected as dated in the future.
	warnDrift, failDrift = time.Second, 5 * time.Minute
	maxConnections       = 5000
)

// CheckRedis checks each primary, and the memory and clock of each replica.
func (r *Report) CheckRedis(redis store.ServerReport) {
	var primaryUsedBytes []int64
	for _, node := range redis.Nodes {
		first := len(r.Findings)
		r.checkNode(node, redis)
		for i := range r.Findings[first:] {
			r.Findings[first+i].Node = node.Address
		}
		if node.Primary {
			primaryUsedBytes = append(primaryUsedBytes, node.UsedBytes)
		}
	}
	if len(primaryUsedBytes) < 2 {
		return
	}
	detail := fmt.Sprintf("the largest primary is %s above the mean", formatPercent(redis.NodeSkew))
	if redis.NodeSkew > maxSkew && slices.Max(primaryUsedBytes)-slices.Min(primaryUsedBytes) > minWastedBytes {
		r.Add(Warn, "node skew", detail, "Move slots from the largest primary, or add shards to large boards with laurel copy --shards.")
	} else {
		r.Add(OK, "node skew", detail, "")
	}
}

func (r *Report) checkNode(n store.Node, redis store.ServerReport) {
	if n.Error != "" {
		r.Add(Fail, "server", n.Error, "Start it, or check the network and that the user may run INFO.")
		return
	}
	server := fmt.Sprintf("%s %s, %s", n.Product, n.Version, map[bool]string{true: "primary", false: "replica"}[n.Primary])
	if problem, fix, _ := strings.Cut(n.Unsupported, "; "); problem != "" {
		r.Add(Fail, "server", server+": "+problem, "Laurel will not start or write until you "+fix+".")
	} else if n.EvictionPolicy == "" {
		r.Add(Warn, "server", server+": INFO omits maxmemory_policy, so it may evict part of a board", "Set the eviction policy to noeviction in the provider's console.")
	} else {
		r.Add(OK, "server", fmt.Sprintf("%s, maxmemory-policy %s", server, n.EvictionPolicy), "")
		if strings.HasPrefix(n.EvictionPolicy, "allkeys-") {
			r.Add(Warn, "eviction", "as a primary with maxmemory, it could evict part of a board", "Set maxmemory-policy noeviction.")
		}
	}
	if n.Primary {
		r.checkDurability(n, redis)
	}
	r.checkMemory(n)
	if drift := time.Duration(n.ClockAheadSeconds * float64(time.Second)).Abs(); drift > warnDrift {
		level := map[bool]Level{true: Fail, false: Warn}[drift > failDrift]
		r.Add(level, "clock", fmt.Sprintf("it differs from Laurel's by %v", drift.Round(100*time.Millisecond)), "Run NTP on both machines.")
	} else if n.Primary {
		r.Add(OK, "clock", fmt.Sprintf("within %v of Laurel's", warnDrift), "")
	}
	if n.Connections > maxConnections {
		r.Add(Warn, "connections", fmt.Sprintf("%d clients", n.Connections), "Find their owner with CLIENT LIST. Laurel's are named laurel, and pool_size bounds them.")
	}
}

// checkDurability reports the data loss window of the primary's persistence and replication settings.
func (r *Report) checkDurability(n store.Node, redis store.ServerReport) {
	switch {
	case n.SaveFailing:
		r.Add(Fail, "persistence", "Redis could not write to its disk, and may reject writes", "Free disk space in its dir. Its log has the cause.")
	case !n.AppendOnly:
		r.Add(Warn, "persistence", "appendonly is off: a restart loses all writes since the last snapshot, if there is one", "Set appendonly yes and appendfsync everysec.")
	case n.AppendSync == "always":
		r.Add(OK, "persistence", "appendfsync always: a power failure loses nothing", "")
	case n.AppendSync == "everysec":
		r.Add(OK, "persistence", "appendfsync everysec: a power failure loses up to about 2 s", "")
	case n.AppendSync == "no":
		r.Add(Warn, "persistence", "appendfsync no: a power failure loses about 30 s", "Set appendfsync everysec.")
	default:
		r.Add(OK, "persistence", "appendonly is on: a power failure loses up to about 2 s, if appendfsync, which was not read, is everysec", "")
	}
	switch {
	case n.WaitForbidden:
		r.Add(Fail, "replicas", "WAIT is forbidden, so no write can be confirmed", "Allow WAIT, or add replicas=0 to the URL.")
	case n.ReplicaMissing:
		r.Add(Fail, "replicas", "its replica is missing, so writes wait or have no second copy", "Start the replica. If it was removed permanently, this clears after repl-backlog-ttl.")
	case n.Replicas == 0:
		r.Add(Warn, "replicas", "none: losing this machine loses all writes that are not backed up", "Add a replica, under Sentinel or Cluster.")
	case !redis.WaitsForReplica:
		r.Add(Warn, "replicas", "replicas=0: a failover loses the writes that the replica has not yet received", "Remove replicas=0 from the URL.")
	case n.LaggingReplicas > 0:
		r.Add(Warn, "replicas", fmt.Sprintf("%d lagging or disconnected: promoting one of them loses writes", n.LaggingReplicas),
			"Restore it. If it was removed permanently, run SENTINEL RESET or CLUSTER FORGET; on a single server this clears after an hour.")
	case n.Replicas == 1:
		r.Add(OK, "replicas", "1, which has every acknowledged write: a failover loses nothing", "")
	default:
		r.Add(OK, "replicas", fmt.Sprintf("%d, and by default each has every acknowledged write: a failover loses nothing", n.Replicas), "")
	}
}

func (r *Report) checkMemory(n store.Node) {
	limit := n.LimitBytes()
	detail := fmt.Sprintf("%s used of %s", FormatBytes(n.UsedBytes), FormatBytes(limit))
	switch {
	case limit > 0 && float64(n.UsedBytes) > maxMemoryUsage*float64(limit):
		r.Add(Fail, "memory", detail+": less than 30% is free", "Raise maxmemory, add primaries, or shorten the boards' keep and remember_ids.")
	case n.MaxBytes == 0:
		r.Add(Warn, "memory", FormatBytes(n.UsedBytes)+" used, and no maxmemory: when full, Redis is killed instead of rejecting writes", "Set maxmemory to 70% of the machine's memory.")
	default:
		r.Add(OK, "memory", detail, "")
	}
	detail = fmt.Sprintf("the process uses %s for %s of data", FormatBytes(n.ResidentBytes), FormatBytes(n.UsedBytes))
	if n.ResidentBytes-n.UsedBytes > minWastedBytes && float64(n.ResidentBytes) > maxFragmentation*float64(n.UsedBytes) {
		r.Add(Warn, "fragmentation", detail, "Run MEMORY PURGE, and set activedefrag yes.")
	} else if n.Primary {
		r.Add(OK, "fragmentation", detail, "")
	}
}
