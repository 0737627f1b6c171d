# Each alert fires for the instance sick, and not for well, which is healthy or has only a blip.

rule_files: [eddyq-alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="sick",job="eddyq"}', values: 1x9 0x30}
      - {series: 'up{instance="well",job="eddyq"}', values: 1x37 0 1 1}
    alert_rule_test:
      - alertname: EddyqDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: sick, job: eddyq}
            exp_annotations:
              summary: eddyq on sick does not answer.
              description: It is not running, or it is still recovering. See `journalctl -u eddyq`.

  - interval: 1m
    input_series:
      - {series: 'eddyq_log_writable{instance="sick"}', values: 1x9 0x30}
      - {series: 'eddyq_log_writable{instance="well"}', values: 1x40}
    alert_rule_test:
      - alertname: EddyqLogNotWritable
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: sick}
            exp_annotations:
              summary: eddyq on sick refuses rows, as it cannot write its log.
              description: Its disk, or in a cluster JetStream, is probably full. It takes rows again once there is room.

  - interval: 1m
    input_series:
      - {series: 'eddyq_queries{instance="sick",state="failed"}', values: 0x9 3x30}
      - {series: 'eddyq_queries{instance="well",state="failed"}', values: 0x40}
    alert_rule_test:
      - alertname: EddyqQueriesFailed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: sick, state: failed}
            exp_annotations:
              summary: "Failed queries on sick: 3."
              description: They give no results until they are replaced. Their status and the log have the reason.

  - interval: 1m
    input_series:
      - {series: 'eddyq_views{instance="sick",state="FAILED"}', values: 0x9 2x30}
      - {series: 'eddyq_views{instance="well",state="FAILED"}', values: 0x35 1x4}
    alert_rule_test:
      - alertname: EddyqViewsFailed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, state: FAILED}
            exp_annotations:
              summary: "Failed views on sick: 2."
              description: GET /v1/views has the reason. Mend the cause, and rebuild them.

  - interval: 1m
    input_series:
      - {series: 'eddyq_checkpoint_failures_total{instance="sick"}', values: 0x35 1x4}
      - {series: 'eddyq_checkpoint_failures_total{instance="well"}', values: 0x5 1x34}
    alert_rule_test:
      - alertname: EddyqCheckpointsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick}
            exp_annotations:
              summary: eddyq on sick could not write a checkpoint.
              description: Nothing is lost, but the log grows, and so does the time of a restart.

  - interval: 1m
    input_series:
      - {series: 'eddyq_config_last_reload_successful{instance="sick"}', values: 1x9 0x30}
      - {series: 'eddyq_config_last_reload_successful{instance="well"}', values: 1x37 0x2}
    alert_rule_test:
      - alertname: EddyqRulesNotReloaded
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick}
            exp_annotations:
              summary: eddyq on sick refused its rule file.
              description: The old rules are in force, and a restart would fail. The log has the errors.

  - interval: 1m
    input_series:
      - {series: 'eddyq_tokens_last_reload_successful{instance="sick"}', values: 1x9 0x30}
      - {series: 'eddyq_tokens_last_reload_successful{instance="well"}', values: 1x37 0x2}
    alert_rule_test:
      - alertname: EddyqTokensNotReloaded
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick}
            exp_annotations:
              summary: eddyq on sick refused its tokens file.
              description: A token that was removed from the file still works.

  - interval: 1m
    input_series:
      - {series: 'eddyq_state_bytes{instance="sick"}', values: 90x40}
      - {series: 'eddyq_state_bytes{instance="well"}', values: 70x40}
      - {series: 'eddyq_state_budget_bytes{instance="sick"}', values: 100x40}
      - {series: 'eddyq_state_budget_bytes{instance="well"}', values: 100x40}
    alert_rule_test:
      - alertname: EddyqStateNearBudget
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick}
            exp_annotations:
              summary: State on sick takes 90% of its budget.
              description: Past the budget, the largest queries fail. Bound their windows, or raise limits.memory.

  - interval: 1m
    input_series:
      - {series: 'eddyq_http_requests_total{instance="sick",code="429"}', values: 0+5x40}
      - {series: 'eddyq_http_requests_total{instance="well",code="429"}', values: 0x35 9x4}
    alert_rule_test:
      - alertname: EddyqOverloaded
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick}
            exp_annotations:
              summary: eddyq on sick is turning requests away.
              description: Rows come faster than it applies them. Look for unindexed queries, and send larger bodies.

  - interval: 1m
    input_series:
      - {series: 'eddyq_rows_total{instance="sick",stream="trades",outcome="rejected"}', values: 0+1x40}
      - {series: 'eddyq_rows_total{instance="well",stream="trades",outcome="rejected"}', values: 0x35 9x4}
    alert_rule_test:
      - alertname: EddyqRowsRejected
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, stream: trades, outcome: rejected}
            exp_annotations:
              summary: trades on sick keeps getting bad rows.
              description: Its route …/rejected lists the latest, with their reasons.

  - interval: 1m
    input_series:
      - {series: 'eddyq_rows_total{instance="sick",stream="trades",outcome="late"}', values: 0+50x40}
      - {series: 'eddyq_rows_total{instance="well",stream="trades",outcome="late"}', values: 0+1x40}
      - {series: 'eddyq_rows_total{instance="sick",stream="trades",outcome="accepted"}', values: 0+1000x40}
      - {series: 'eddyq_rows_total{instance="well",stream="trades",outcome="accepted"}', values: 0+1000x40}
    alert_rule_test:
      - alertname: EddyqRowsLate
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, stream: trades}
            exp_annotations:
              summary: 5% of the rows of trades on sick are late.
              description: Only plain filters see them. Raise the stream's lateness.

  - interval: 1m
    input_series:
      - {series: 'eddyq_watermark_lag_seconds{instance="sick",stream="trades"}', values: 0+60x40}
      - {series: 'eddyq_watermark_lag_seconds{instance="well",stream="trades"}', values: 86400x40}
    alert_rule_test:
      - alertname: EddyqWatermarkStalled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, stream: trades}
            exp_annotations:
              summary: Time has stopped for trades on sick.
              description: Its windows and alerts wait for a later row. Check its sender, or give the stream an idle.

  - interval: 1m
    input_series:
      - {series: 'eddyq_source_state{instance="sick",source="a",state="retrying"}', values: 1x40}
      - {series: 'eddyq_source_state{instance="well",source="a",state="retrying"}', values: 0x40}
    alert_rule_test:
      - alertname: EddyqSourceFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, source: a, state: retrying}
            exp_annotations:
              summary: The source a on sick cannot be read.
              description: GET /v1/sources has the error.

  - interval: 1m
    input_series:
      - {series: 'eddyq_source_state{instance="sick",source="a",state="stopped"}', values: 1x40}
      - {series: 'eddyq_source_state{instance="well",source="a",state="stopped"}', values: 0x40}
    alert_rule_test:
      - alertname: EddyqSourceStopped
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: sick, source: a, state: stopped}
            exp_annotations:
              summary: The source a on sick has stopped at a gap.
              description: Messages went before they were read. GET /v1/sources tells which.

  - interval: 1m
    input_series:
      - {series: 'eddyq_sink_state{instance="sick",sink="a",state="retrying"}', values: 1x40}
      - {series: 'eddyq_sink_state{instance="well",sink="a",state="retrying"}', values: 0x40}
    alert_rule_test:
      - alertname: EddyqSinkFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, sink: a, state: retrying}
            exp_annotations:
              summary: The sink a on sick cannot deliver.
              description: Its results wait in its queue. GET /v1/sinks has the error.

  - interval: 1m
    input_series:
      - {series: 'eddyq_sink_backlog_bytes{instance="sick",sink="a"}', values: 90x40}
      - {series: 'eddyq_sink_backlog_bytes{instance="well",sink="a"}', values: 10x40}
      - {series: 'eddyq_sink_queue_limit_bytes{instance="sick",sink="a"}', values: 100x40}
      - {series: 'eddyq_sink_queue_limit_bytes{instance="well",sink="a"}', values: 100x40}
    alert_rule_test:
      - alertname: EddyqSinkNearlyFull
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, sink: a}
            exp_annotations:
              summary: The sink a on sick has a queue that is nearly full.
              description: At its queue_size it drops results, or blocks all input.

  - interval: 1m
    input_series:
      - {series: 'eddyq_sink_dropped_total{instance="sick",sink="a"}', values: 0+1x40}
      - {series: 'eddyq_sink_dropped_total{instance="well",sink="a"}', values: 7x40}
    alert_rule_test:
      - alertname: EddyqSinkDropping
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: sick, sink: a}
            exp_annotations:
              summary: The sink a on sick is losing results.
              description: Its queue is full. Mend its receiver, or raise queue_size.

  - interval: 1m
    input_series:
      - {series: 'eddyq_sink_refused_total{instance="sick",sink="a"}', values: 0+1x40}
      - {series: 'eddyq_sink_refused_total{instance="well",sink="a"}', values: 7x40}
    alert_rule_test:
      - alertname: EddyqSinkRefused
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, sink: a}
            exp_annotations:
              summary: The sink a on sick had results refused.
              description: Its route …/refused lists them, with their reasons.

  # In a cluster, it is a job that is sick or well.
  - interval: 1m
    input_series:
      - {series: 'eddyq_cluster_connected{job="sick",instance="a"}', values: 1x40}
      - {series: 'eddyq_cluster_connected{job="sick",instance="b"}', values: 1x40}
      - {series: 'eddyq_cluster_partitions{job="sick",instance="a",state="unowned"}', values: 0x9 2x30}
      - {series: 'eddyq_cluster_partitions{job="sick",instance="a",state="loading"}', values: 0x9 1x30}
      - {series: 'eddyq_cluster_partitions{job="sick",instance="a",state="serving"}', values: 8x9 5x30}
      - {series: 'eddyq_cluster_partitions{job="sick",instance="b",state="unowned"}', values: 0x9 2x30}
      - {series: 'eddyq_cluster_connected{job="well",instance="c"}', values: 1x39 0}
      - {series: 'eddyq_cluster_partitions{job="well",instance="c",state="unowned"}', values: 0x38 4 4}
      - {series: 'eddyq_cluster_connected{job="well",instance="cut"}', values: 1x9 0x30}
      - {series: 'eddyq_cluster_partitions{job="well",instance="cut",state="unowned"}', values: 0x9 4x30}
    alert_rule_test:
      - alertname: EddyqPartitionsNotServed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, job: sick}
            exp_annotations:
              summary: "Partitions of sick that have no owner, or are still loading: 3."
              description: Their rows are refused, and so are reads of the whole cluster. See GET /v1/cluster, and the nodes' logs.
      - alertname: EddyqNodeCutOff
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, job: well, instance: cut}
            exp_annotations:
              summary: eddyq on cut cannot reach JetStream.
              description: The nodes that can will take its partitions. Check the network, and that most NATS servers are up.

  - interval: 1m
    input_series:
      - {series: 'eddyq_cluster_hand_overs_total{job="sick",instance="a",reason="expired"}', values: 0x7 1x19 2x12}
      - {series: 'eddyq_cluster_hand_overs_total{job="sick",instance="b",reason="failed"}', values: 0x17 1x22}
      - {series: 'eddyq_cluster_hand_overs_total{job="well",instance="c",reason="expired"}', values: 0x7 100x32}
      - {series: 'eddyq_cluster_hand_overs_total{job="well",instance="c",reason="stopped"}', values: 0+1x40}
    alert_rule_test:
      - alertname: EddyqHandOversRepeat
        eval_time: 41m
        exp_alerts:
          - exp_labels: {severity: warning, job: sick}
            exp_annotations:
              summary: Partitions of sick keep moving from nodes that fall silent or fail.
              description: Look for a node that crashes, is starved or loses its network. GET /v1/cluster lists the hand-overs.

  # Every partition has every query, and its own watermarks.
  - interval: 1m
    input_series:
      - {series: 'eddyq_queries{instance="sick",partition="0",state="failed"}', values: 3x40}
      - {series: 'eddyq_queries{instance="sick",partition="1",state="failed"}', values: 3x40}
      - {series: 'eddyq_watermark_lag_seconds{instance="sick",partition="0",stream="trades"}', values: 0+60x40}
      - {series: 'eddyq_watermark_lag_seconds{instance="sick",partition="1",stream="trades"}', values: 0+60x40}
      - {series: 'eddyq_rows_total{instance="sick",partition="0",stream="trades",outcome="accepted"}', values: 7x40}
      - {series: 'eddyq_rows_total{instance="sick",partition="1",stream="trades",outcome="accepted"}', values: 0x40}
    alert_rule_test:
      - alertname: EddyqQueriesFailed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: sick, state: failed}
            exp_annotations:
              summary: "Failed queries on sick: 3."
              description: They give no results until they are replaced. Their status and the log have the reason.
      - alertname: EddyqWatermarkStalled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: sick, partition: "0", stream: trades}
            exp_annotations:
              summary: Time has stopped for trades in partition 0 on sick.
              description: Its windows and alerts wait for a later row. Check its sender, or give the stream an idle.
