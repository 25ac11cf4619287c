# Prometheus alerts for Laurel. docs/operations.md says what to do about each.
#
# Every server reports on the same store, so the rules about it take the worst report and alert once.
# With several stores, give each a job of its own whose name starts with "laurel".
groups:
  - name: laurel-10s
    interval: 10s
    rules:
      - alert: LaurelServerDown
        expr: up{job=~"laurel.*"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} does not answer scrapes."}
      - alert: LaurelStoreFailing
        expr: min by (job) (laurel_survey_ok) == 0 or sum by (job) (rate(laurel_write_failures_total[1m])) > 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "The store is failing reads or writes."}
      - alert: LaurelDiskFailed
        # It never passes by itself, so there is nothing to wait for.
        expr: laurel_disk_failed == 1
        labels: {severity: page}
        annotations: {summary: "The disk of {{ $labels.instance }} is full or has failed, so it refuses writes."}
      - alert: LaurelRedisDown
        expr: max by (job, node) (laurel_redis_up) == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "No server reaches Redis at {{ $labels.node }}."}
      - alert: LaurelRedisMemoryHigh
        expr: max by (job, node) (laurel_redis_memory_used_bytes / laurel_redis_memory_limit_bytes) > 0.8
        for: 30s
        labels: {severity: page}
        annotations: {summary: "Redis at {{ $labels.node }} is over 80% full. At 100% it refuses submits."}
      - alert: LaurelRedisConnectionsHigh
        expr: max by (job, node) (laurel_redis_connections) > 5000
        for: 30s
        labels: {severity: warn}
        annotations: {summary: "Redis at {{ $labels.node }} has more than 5,000 connections."}
      - alert: LaurelReplicaMissing
        expr: >
          max by (job) (laurel_redis_replica_missing) == 1
          or sum by (job) (rate(laurel_commits_unreplicated_total[1m])) > 0
        for: 30s
        labels: {severity: page}
        annotations: {summary: "A Redis primary has lost its replica, so new submits have one copy."}
      - alert: LaurelReplicaLagging
        expr: max by (job, node) (laurel_redis_replicas_lagging) > 0
        for: 30s
        labels: {severity: warn}
        annotations: {summary: "A replica of {{ $labels.node }} lacks acknowledged writes. Promoting it would lose them."}
      - alert: LaurelRedisUnsupported
        expr: max by (job, node) (laurel_redis_unsupported) == 1
        for: 30s
        labels: {severity: page}
        annotations: {summary: "Redis at {{ $labels.node }} may evict keys, forbids WAIT or is not a primary. Run laurel doctor."}
      - alert: LaurelBackupBehind
        expr: max by (job) (laurel_backup_lag_seconds) > 30 or max by (job) (laurel_backup_up) == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The SQL backup is more than 30 s behind, or cannot be read."}

  - name: laurel-30s
    interval: 30s
    rules:
      - alert: LaurelRedisSlowCommands
        expr: max by (job, node) (increase(laurel_redis_slow_commands_total[1m])) > 5
        labels: {severity: warn}
        annotations: {summary: "Redis at {{ $labels.node }} ran more than 5 slow commands in a minute."}
      - alert: LaurelErrorsHigh
        expr: >
          sum by (job) (rate(laurel_http_errors_total{code=~"internal|unavailable|outcome_unknown"}[5m]))
          / sum by (job) (rate(laurel_http_request_duration_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: "More than 1% of requests fail through no fault of their callers."}

  - name: laurel-1m
    interval: 1m
    rules:
      - alert: LaurelShardSkew
        expr: max by (job, board) (laurel_shard_skew_ratio) > 0.2
        for: 5m
        labels: {severity: warn}
        annotations: {summary: "A shard of {{ $labels.board }} is more than 20% above the mean."}
      - alert: LaurelNodeSkew
        # Nearly empty nodes differ by chance.
        expr: max by (job) (laurel_redis_node_skew_ratio) > 0.2 and max by (job) (laurel_redis_memory_used_bytes) > 2^30
        for: 5m
        labels: {severity: warn}
        annotations: {summary: "One Redis primary holds more than 20% above the mean."}
      - alert: LaurelEventsWaiting
        expr: max by (job) (laurel_outbox_events + laurel_webhook_deliveries) > 0
        for: 30m
        labels: {severity: warn}
        annotations: {summary: "Events have been waiting for half an hour."}
