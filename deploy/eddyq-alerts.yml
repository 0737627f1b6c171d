# Prometheus's alerts on eddyq itself. `promtool test rules eddyq-alerts.test.yml` tests them.
# In a cluster, a fault that all of a node's partitions share gives one alert, and not one for each.

groups:
  - name: eddyq
    rules:
      - alert: EddyqDown
        expr: up{job="eddyq"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: eddyq on {{ $labels.instance }} does not answer.
          description: It is not running, or it is still recovering. See `journalctl -u eddyq`.

      - alert: EddyqLogNotWritable
        expr: min without (partition) (eddyq_log_writable) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: eddyq on {{ $labels.instance }} refuses rows, as it cannot write its log.
          description: Its disk, or in a cluster JetStream, is probably full. It takes rows again once there is room.

      - alert: EddyqQueriesFailed
        expr: max without (partition) (eddyq_queries{state="failed"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Failed queries on {{ $labels.instance }}: {{ $value }}."
          description: They give no results until they are replaced. Their status and the log have the reason.

      - alert: EddyqViewsFailed
        expr: max without (partition) (eddyq_views{state="FAILED"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Failed views on {{ $labels.instance }}: {{ $value }}."
          description: GET /v1/views has the reason. Mend the cause, and rebuild them.

      - alert: EddyqCheckpointsFailing
        expr: sum without (partition) (increase(eddyq_checkpoint_failures_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: eddyq on {{ $labels.instance }} could not write a checkpoint.
          description: Nothing is lost, but the log grows, and so does the time of a restart.

      - alert: EddyqRulesNotReloaded
        expr: eddyq_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: eddyq on {{ $labels.instance }} refused its rule file.
          description: The old rules are in force, and a restart would fail. The log has the errors.

      - alert: EddyqTokensNotReloaded
        expr: eddyq_tokens_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: eddyq on {{ $labels.instance }} refused its tokens file.
          description: A token that was removed from the file still works.

      - alert: EddyqStateNearBudget
        expr: max without (partition) (eddyq_state_bytes / eddyq_state_budget_bytes) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: State on {{ $labels.instance }} takes {{ $value | humanizePercentage }} of its budget.
          description: Past the budget, the largest queries fail. Bound their windows, or raise limits.memory.

      - alert: EddyqOverloaded
        expr: sum without (method, route, code) (rate(eddyq_http_requests_total{code="429"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: eddyq on {{ $labels.instance }} is turning requests away.
          description: Rows come faster than it applies them. Look for unindexed queries, and send larger bodies.

      - alert: EddyqRowsRejected
        expr: sum without (partition) (rate(eddyq_rows_total{outcome="rejected"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} on {{ $labels.instance }} keeps getting bad rows."
          description: Its route …/rejected lists the latest, with their reasons.

      - alert: EddyqRowsLate
        expr: >-
          sum without (partition, outcome) (rate(eddyq_rows_total{outcome="late"}[5m]))
          / sum without (partition, outcome) (rate(eddyq_rows_total{outcome="accepted"}[5m])) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the rows of {{ $labels.stream }} on {{ $labels.instance }} are late."
          description: Only plain filters see them. Raise the stream's lateness.

      # A stream that is behind but moving, as in a replay of old rows, has a lag that does not grow with the clock.
      # Each partition has its own watermarks, and one that has never had a row of a stream is left out.
      - alert: EddyqWatermarkStalled
        expr: >-
          eddyq_watermark_lag_seconds > 900 and deriv(eddyq_watermark_lag_seconds[5m]) > 0.9
          unless ignoring (outcome) eddyq_rows_total{outcome="accepted",partition!=""} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Time has stopped for {{ $labels.stream }}{{ with $labels.partition }} in partition {{ . }}{{ end }} on {{ $labels.instance }}.
          description: Its windows and alerts wait for a later row. Check its sender, or give the stream an idle.

      - alert: EddyqSourceFailing
        expr: max without (partition) (eddyq_source_state{state="retrying"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.source }} on {{ $labels.instance }} cannot be read.
          description: GET /v1/sources has the error.

      - alert: EddyqSourceStopped
        expr: max without (partition) (eddyq_source_state{state="stopped"}) == 1
        labels: {severity: critical}
        annotations:
          summary: The source {{ $labels.source }} on {{ $labels.instance }} has stopped at a gap.
          description: Messages went before they were read. GET /v1/sources tells which.

      - alert: EddyqSinkFailing
        expr: max without (partition) (eddyq_sink_state{state="retrying"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.sink }} on {{ $labels.instance }} cannot deliver.
          description: Its results wait in its queue. GET /v1/sinks has the error.

      - alert: EddyqSinkNearlyFull
        expr: max without (partition) (eddyq_sink_backlog_bytes / eddyq_sink_queue_limit_bytes) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.sink }} on {{ $labels.instance }} has a queue that is nearly full.
          description: At its queue_size it drops results, or blocks all input.

      - alert: EddyqSinkDropping
        expr: sum without (partition) (increase(eddyq_sink_dropped_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The sink {{ $labels.sink }} on {{ $labels.instance }} is losing results.
          description: Its queue is full. Mend its receiver, or raise queue_size.

      - alert: EddyqSinkRefused
        expr: sum without (partition) (increase(eddyq_sink_refused_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.sink }} on {{ $labels.instance }} had results refused.
          description: Its route …/refused lists them, with their reasons.

  # These take one job to be one cluster. A single machine has none of their series.
  - name: eddyq-cluster
    rules:
      # Every node counts all the partitions, but one that is cut off may be wrong.
      - alert: EddyqPartitionsNotServed
        expr: >-
          max by (job) (sum without (state) (eddyq_cluster_partitions{state!="serving"}) and eddyq_cluster_connected == 1) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Partitions of {{ $labels.job }} that have no owner, or are still loading: {{ $value }}."
          description: Their rows are refused, and so are reads of the whole cluster. See GET /v1/cluster, and the nodes' logs.

      - alert: EddyqNodeCutOff
        expr: eddyq_cluster_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: eddyq on {{ $labels.instance }} cannot reach JetStream.
          description: The nodes that can will take its partitions. Check the network, and that most NATS servers are up.

      # One node's death moves each of its partitions once, so this counts the five-minute spans that had any such move.
      - alert: EddyqHandOversRepeat
        expr: >-
          count_over_time((sum by (job) (increase(eddyq_cluster_hand_overs_total{reason=~"expired|failed"}[5m])) > 0)[1h:5m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: Partitions of {{ $labels.job }} keep moving from nodes that fall silent or fail.
          description: Look for a node that crashes, is starved or loses its network. GET /v1/cluster lists the hand-overs.
