package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel/store"
)

// reportTimeout prevents an unresponsive node from delaying the report on the other nodes.
const reportTimeout = 3 * time.Second

// Report implements store.Reporter. It queries each node, and writes nothing.
func (s *Store) Report(ctx context.Context) store.ServerReport {
	report, stats := s.remote.buildReport(ctx, s.remote.queryNode), s.Stats()
	report.Resent, report.Unreplicated = stats.Resent, stats.Unreplicated
	report.MirrorBytes, report.MirrorGaps = stats.Mirror.Bytes, stats.Mirror.Gaps
	report.MirrorHits, report.MirrorMisses = stats.Mirror.LocalReads, stats.Mirror.PassedReads
	return report
}

// Inspect reports on the Redis deployment at url, even one that Open rejects, and writes nothing. It also runs
// CONFIG GET, and omits that result if the command is forbidden.
func Inspect(ctx context.Context, url string, options ...Option) (store.ServerReport, error) {
	settings := newSettings(options)
	target, err := parseURL(url, &settings)
	if err != nil {
		return store.ServerReport{}, fmt.Errorf("invalid Redis URL: %w", err)
	}
	client, err := dialClient(ctx, target)
	if err != nil {
		return store.ServerReport{}, err
	}
	defer client.Close()
	settings.sentinels = &target.client
	s := newRemoteStore(client, settings)
	defer s.Close()
	return s.buildReport(ctx, func(ctx context.Context, run commandRunner) store.Node {
		node := s.queryNode(ctx, run)
		config, _ := run(ctx, "CONFIG", "GET", "appendfsync").AsStrMap()
		node.AppendSync = config["appendfsync"]
		return node
	}), nil
}

func (s *remoteStore) buildReport(ctx context.Context, query func(context.Context, commandRunner) store.Node) store.ServerReport {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	clients := s.client.Nodes()
	report := store.ServerReport{Topology: string(s.client.Mode()), Nodes: make([]store.Node, len(clients)), WaitsForReplica: s.requiredReplicas != 0}
	var pending sync.WaitGroup
	for i, address := range slices.Sorted(maps.Keys(clients)) {
		pending.Go(func() {
			report.Nodes[i] = query(ctx, newCommandRunner(clients[address]))
			report.Nodes[i].Address = address
		})
	}
	pending.Wait()
	var used []int64
	for _, node := range report.Nodes {
		if node.Primary {
			used = append(used, node.UsedBytes)
		}
	}
	report.NodeSkew = store.ComputeSkew(used)
	return report
}

func (s *remoteStore) queryNode(ctx context.Context, run commandRunner) store.Node {
	queriedAt := time.Now()
	text, err := run(ctx, "INFO").ToString()
	if err != nil {
		return store.Node{Error: err.Error()}
	}
	server := infoReply(text)
	node := describeNode(server)
	if micros := server.getInt("server_time_usec"); micros > 0 {
		clock := time.UnixMicro(micros)
		node.ClockAheadSeconds = (max(time.Until(clock), 0) + min(clock.Sub(queriedAt), 0)).Seconds()
	}
	var waitErr error
	if node.Primary {
		node.LaggingReplicas = s.countLaggingReplicas(ctx, run, server)
		if s.requiredReplicas > 0 || s.requiredReplicas == autoReplicas && node.Replicas+node.LaggingReplicas > 0 {
			waitErr = checkWaitAllowed(ctx, run)
			node.WaitForbidden = waitErr != nil
		}
	}
	if err := cmp.Or(checkServer(server, s.client.Mode()), waitErr); err != nil {
		node.Unsupported = err.Error()
	}
	node.SlowCommands = countSlowCommands(ctx, run)
	return node
}

// countLaggingReplicas counts the replicas of a primary that are disconnected or unresponsive, or that this
// process does not wait for.
func (s *remoteStore) countLaggingReplicas(ctx context.Context, run commandRunner, server infoReply) int {
	p := s.primaries.getPrimary(server)
	listing, listedAt := p.replicas.getListing()
	if listedAt.IsZero() {
		listing, _ = s.listReplicas(ctx, run, p.replicationID) // After an error the count relies on INFO.
	}
	status := p.replicas.getStatus()
	expected := max(status.expected, listing.registered, int(server.getInt("connected_slaves")))
	if server.hasReplicaHistory() {
		expected = max(expected, 1)
	}
	return max(expected-server.countReplicasAt(0), status.countLagging())
}

func describeNode(server infoReply) store.Node {
	node := store.Node{
		Product: "Redis", Version: server.getField("redis_version"), Primary: server.isPrimary(),
		Replicas: server.countReplicasAt(0),
		// maxmemory does not count the buffers for replicas and for the append-only file.
		UsedBytes: server.getInt("used_memory") - server.getInt("mem_not_counted_for_evict"),
		MaxBytes:  server.getInt("maxmemory"), SystemBytes: server.getInt("total_system_memory"),
		ResidentBytes: server.getInt("used_memory_rss"), EvictionPolicy: server.getField("maxmemory_policy"),
		AppendOnly:  server.getField("aof_enabled") == "1",
		SaveFailing: server.getField("rdb_last_bgsave_status") == "err" || server.getField("aof_last_write_status") == "err",
		Connections: int(server.getInt("connected_clients")), Commands: server.getInt("total_commands_processed"),
	}
	if version := server.getField("valkey_version"); version != "" {
		node.Product, node.Version = "Valkey", version
	}
	node.ReplicaMissing = node.Primary && node.Replicas == 0 && server.getField("repl_backlog_active") == "1"
	return node
}

// countSlowCommands derives the count from the ID of the newest entry, because the slow log's length is
// capped. It returns -1 on error.
func countSlowCommands(ctx context.Context, run commandRunner) int64 {
	entries, err := run(ctx, "SLOWLOG", "GET", "1").ToArray()
	if err != nil {
		return -1
	} else if len(entries) == 0 {
		return 0
	}
	fields, err := entries[0].ToArray()
	if err != nil || len(fields) == 0 {
		return -1
	}
	id, _ := fields[0].AsInt64()
	return id + 1
}
