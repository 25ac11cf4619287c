package metrics

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store"
)

// metricEmitter sends constant metrics that share a set of labels to output.
type metricEmitter struct {
	output chan<- prometheus.Metric
	labels prometheus.Labels
}

func (e metricEmitter) withLabels(labels prometheus.Labels) metricEmitter {
	return metricEmitter{e.output, labels}
}

func (e metricEmitter) newDesc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("laurel_"+name, help, nil, e.labels)
}

func (e metricEmitter) emitGauge(name string, value float64, help string) {
	e.output <- prometheus.MustNewConstMetric(e.newDesc(name, help), prometheus.GaugeValue, value)
}

func (e metricEmitter) emitCounter(name string, value uint64, help string) {
	e.output <- prometheus.MustNewConstMetric(e.newDesc(name, help), prometheus.CounterValue, float64(value))
}

func (e metricEmitter) emitBool(name string, value bool, help string) {
	if value {
		e.emitGauge(name, 1, help)
	} else {
		e.emitGauge(name, 0, help)
	}
}

func (e metricEmitter) emitFigures(f laurel.Figures) {
	e.emitWriteMetrics(f.Writes)
	e.emitGauge("live_watchers", float64(f.Watchers), "Live page subscribers connected to this process.")
	e.emitBool("disk_failed", f.DiskError != "", "Whether a full or failed disk has stopped this process's embedded store from accepting writes.")
	e.emitBool("survey_ok", f.SurveyError == "", "Whether the store returned the board metrics of this scrape before the timeout.")
	if f.Survey != nil {
		e.emitStoreMetrics(f.Survey)
	}
	if f.Redis != nil {
		e.emitRedisMetrics(f.Redis)
	}
}

func (e metricEmitter) emitWriteMetrics(w laurel.WriteMetrics) {
	var batchCount uint64
	buckets := map[float64]uint64{}
	for i, n := range w.Batches {
		if batchCount += n; i < len(w.Batches)-1 {
			buckets[math.Ldexp(1, i)] = batchCount
		}
	}
	e.output <- prometheus.MustNewConstHistogram(e.newDesc("commit_batch_size", "Writes per commit to a board."), batchCount, float64(w.Sent), buckets)
	e.emitCounter("write_conflicts_total", w.Conflicts, "Writes that were retried because a row differed from the value that they had read or assumed.")
	e.emitCounter("write_failures_total", w.Failed, "Writes that failed in the store, including those in batches.")
	e.emitGauge("write_queue_bytes", float64(w.QueuedBytes), "Total size of the writes queued for the store.")
	e.emitGauge("write_queue_limit_bytes", float64(w.QueueLimit), "Queue size above which writes are rejected.")
}

func (e metricEmitter) emitStoreMetrics(storeMetrics *laurel.StoreMetrics) {
	e.emitGauge("boards", float64(storeMetrics.Boards), "Boards in the store.")
	e.emitGauge("outbox_events", float64(storeMetrics.Events), "Events pending in the boards' outboxes.")
	e.emitGauge("webhook_deliveries", float64(storeMetrics.Deliveries), "Pending webhook deliveries.")
	e.emitGauge("webhook_failed_deliveries", float64(storeMetrics.FailedDeliveries), "Webhook deliveries that have exhausted their retries.")
	e.emitGauge("pending_reviews", float64(storeMetrics.Reviews), "Held and flagged submits that are pending review.")
	var largestEntryCount int64
	for _, size := range storeMetrics.Largest {
		largestEntryCount = max(largestEntryCount, size.Entries)
	}
	e.emitGauge("largest_ranking_entries", float64(largestEntryCount), "Entries in the largest overall ranking of a current period.")
	for _, size := range storeMetrics.Skewed {
		e.withLabels(prometheus.Labels{"board": size.Board}).emitGauge("shard_skew_ratio", size.Skew, "How far a board's largest shard is above the mean, for the five most skewed boards.")
	}
	if backup := storeMetrics.Backup; backup != nil {
		e.emitBool("backup_up", backup.Error == "", "Whether the SQL backup could be read.")
		e.emitGauge("backup_lag_seconds", backup.LagSeconds, "Time since a scrape first observed a write that is not yet in the backup.")
	}
}

func (e metricEmitter) emitRedisMetrics(r *store.ServerReport) {
	e.emitCounter("commits_resent_total", r.Resent, "Commits that were resent after a lost reply.")
	e.emitCounter("commits_unreplicated_total", r.Unreplicated, "Commits that were acknowledged without replication to their primary's replica.")
	e.emitGauge("mirror_bytes", float64(r.MirrorBytes), "Memory used by the mirror of hot rankings.")
	e.emitCounter("mirror_hits_total", r.MirrorHits, "Reads served by the mirror.")
	e.emitCounter("mirror_misses_total", r.MirrorMisses, "Reads that the mirror forwarded to Redis.")
	e.emitCounter("mirror_gaps_total", r.MirrorGaps, "Times that a change log was trimmed or rewound past the mirror's position.")
	e.emitGauge("redis_node_skew_ratio", r.NodeSkew, "How far the fullest primary's memory is above the primaries' mean.")
	for _, node := range r.Nodes {
		e.withLabels(prometheus.Labels{"node": node.Address}).emitNodeMetrics(node)
	}
}

func (e metricEmitter) emitNodeMetrics(n store.Node) {
	if e.emitBool("redis_up", n.Error == "", "Whether the node responded."); n.Error != "" {
		return
	}
	e.emitBool("redis_primary", n.Primary, "Whether the node is a primary.")
	e.emitBool("redis_replica_missing", n.ReplicaMissing, "Whether a primary that recently had a replica has none in sync.")
	e.emitGauge("redis_replicas", float64(n.Replicas), "The node's in-sync replicas.")
	e.emitGauge("redis_replicas_lagging", float64(n.LaggingReplicas), "A primary's replicas that are disconnected or behind, and may lack acknowledged writes.")
	e.emitBool("redis_unsupported", n.Unsupported != "", "Whether the node fails a requirement of Laurel, such as not evicting keys.")
	e.emitGauge("redis_memory_used_bytes", float64(n.UsedBytes), "Memory that counts toward maxmemory.")
	e.emitGauge("redis_memory_resident_bytes", float64(n.ResidentBytes), "Resident memory of the node's process.")
	if limit := n.LimitBytes(); limit > 0 {
		e.emitGauge("redis_memory_limit_bytes", float64(limit), "The node's maxmemory, or its machine's total memory if maxmemory is unset.")
	}
	e.emitGauge("redis_connections", float64(n.Connections), "Client connections to the node, from Laurel and from other programs.")
	e.emitCounter("redis_commands_total", uint64(n.Commands), "Commands that the node has executed.")
	if n.SlowCommands >= 0 {
		e.emitCounter("redis_slow_commands_total", uint64(n.SlowCommands), "Commands that took longer than slowlog-log-slower-than.")
	}
	e.emitGauge("redis_clock_ahead_seconds", n.ClockAheadSeconds, "How far the node's clock is ahead of this process's.")
}
