# promtool test rules alerts_test.yml
#
# In each test one series is just past its threshold and another just short of it, or the same one first short.
rule_files: [alerts.yml]
evaluation_interval: 10s

tests:
  - name: a server is down
    interval: 10s
    input_series:
      - {series: 'up{job="laurel", instance="a"}', values: 1x5 0x20}
      - {series: 'up{job="laurel", instance="b"}', values: 1x26}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m50s
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m10s
        exp_samples: [{labels: '{alertname="LaurelServerDown"}', value: 1}]
  - name: writes fail, for longer than a failover
    interval: 10s
    input_series:
      - {series: 'laurel_survey_ok{job="laurel"}', values: 1x80}
      - {series: 'laurel_write_failures_total{job="laurel"}', values: 0 50x30 50+10x50}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{alertname="LaurelStoreFailing"}', value: 1}]
  - name: the store does not answer
    interval: 10s
    input_series:
      - {series: 'laurel_survey_ok{job="laurel"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="LaurelStoreFailing"}', value: 1}]
  - name: the embedded store's disk fails
    interval: 10s
    input_series:
      - {series: 'laurel_disk_failed{job="laurel", instance="a"}', values: 0x5 1x5}
      - {series: 'laurel_disk_failed{job="laurel-other", instance="b"}', values: 0x11}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 50s
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m10s
        exp_samples: [{labels: '{alertname="LaurelDiskFailed"}', value: 1}]
  - name: a node is down for every server
    interval: 10s
    input_series:
      - {series: 'laurel_redis_up{job="laurel", node="r1", instance="a"}', values: 0x20}
      - {series: 'laurel_redis_up{job="laurel", node="r1", instance="b"}', values: 0x20}
      - {series: 'laurel_redis_up{job="laurel", node="r2", instance="a"}', values: 0x20}
      - {series: 'laurel_redis_up{job="laurel", node="r2", instance="b"}', values: 1x20}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelRedisDown", node="r1"}', value: 1}]
  - name: memory, once for two servers
    interval: 10s
    input_series:
      - {series: 'laurel_redis_memory_used_bytes{job="laurel", node="r1", instance="a"}', values: 81x9}
      - {series: 'laurel_redis_memory_limit_bytes{job="laurel", node="r1", instance="a"}', values: 100x9}
      - {series: 'laurel_redis_memory_used_bytes{job="laurel", node="r1", instance="b"}', values: 81x9}
      - {series: 'laurel_redis_memory_limit_bytes{job="laurel", node="r1", instance="b"}', values: 100x9}
      - {series: 'laurel_redis_memory_used_bytes{job="laurel", node="r2", instance="a"}', values: 80x9}
      - {series: 'laurel_redis_memory_limit_bytes{job="laurel", node="r2", instance="a"}', values: 100x9}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{alertname="LaurelRedisMemoryHigh", node="r1"}', value: 1}]
  - name: connections
    interval: 10s
    input_series:
      - {series: 'laurel_redis_connections{job="laurel", node="r1"}', values: 5001x9}
      - {series: 'laurel_redis_connections{job="laurel", node="r2"}', values: 5000x9}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{alertname="LaurelRedisConnectionsHigh", node="r1"}', value: 1}]
  - name: a replica is missing
    interval: 10s
    input_series:
      - {series: 'laurel_redis_replica_missing{job="laurel", node="r1"}', values: 0x6 1x9}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelReplicaMissing"}', value: 1}]
  - name: commits go without a replica
    interval: 10s
    input_series:
      - {series: 'laurel_commits_unreplicated_total{job="laurel"}', values: 7x6 8+1x9}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelReplicaMissing"}', value: 1}]
  - name: a replica lags
    interval: 10s
    input_series:
      - {series: 'laurel_redis_replicas_lagging{job="laurel", node="r1"}', values: 0x6 1x9}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelReplicaLagging", node="r1"}', value: 1}]
  - name: a node is unsupported
    interval: 10s
    input_series:
      - {series: 'laurel_redis_unsupported{job="laurel", node="r1"}', values: 0x6 1x9}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelRedisUnsupported", node="r1"}', value: 1}]
  - name: the backup lags
    interval: 10s
    input_series:
      - {series: 'laurel_backup_lag_seconds{job="laurel"}', values: 30x12 31x12}
      - {series: 'laurel_backup_up{job="laurel"}', values: 1x25}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{alertname="LaurelBackupBehind"}', value: 1}]
  - name: the backup cannot be read
    interval: 10s
    input_series:
      - {series: 'laurel_backup_lag_seconds{job="laurel"}', values: 0x12}
      - {series: 'laurel_backup_up{job="laurel"}', values: 0x12}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelBackupBehind"}', value: 1}]
  - name: six slow commands a minute, and fewer than five
    interval: 10s
    input_series:
      - {series: 'laurel_redis_slow_commands_total{job="laurel", node="r1"}', values: 900+1x12}
      - {series: 'laurel_redis_slow_commands_total{job="laurel", node="r2"}', values: 900+0.8x12}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="LaurelRedisSlowCommands", node="r1"}', value: 1}]
  - name: the server's errors, not the callers'
    interval: 10s
    input_series:
      - {series: 'laurel_http_request_duration_seconds_count{job="laurel"}', values: 0+100x150}
      - {series: 'laurel_http_errors_total{job="laurel", code="invalid"}', values: 0+50x150}
      - {series: 'laurel_http_errors_total{job="laurel", code="unavailable"}', values: 0x60 0+2x90}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{alertname="LaurelErrorsHigh"}', value: 1}]
  - name: shard skew
    interval: 10s
    input_series:
      - {series: 'laurel_shard_skew_ratio{job="laurel", board="a"}', values: 0.21x40}
      - {series: 'laurel_shard_skew_ratio{job="laurel", board="b"}', values: 0.2x40}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="LaurelShardSkew", board="a"}', value: 1}]
  - name: node skew, once the nodes hold something
    interval: 10s
    input_series:
      - {series: 'laurel_redis_node_skew_ratio{job="laurel"}', values: 0.21x90}
      - {series: 'laurel_redis_memory_used_bytes{job="laurel", node="r1"}', values: 1000000x42 2000000000x48}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{alertname="LaurelNodeSkew"}', value: 1}]
  - name: events wait
    interval: 10s
    input_series:
      - {series: 'laurel_outbox_events{job="laurel"}', values: 0x200}
      - {series: 'laurel_webhook_deliveries{job="laurel"}', values: 1x200}
    promql_expr_test:
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 29m
        exp_samples: []
      - expr: count by (alertname, node, board) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples: [{labels: '{alertname="LaurelEventsWaiting"}', value: 1}]
