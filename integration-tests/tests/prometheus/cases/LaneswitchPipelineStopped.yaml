# When partitions have no replica at work on them.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: it stops, seems up for one scrape, and recovers
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 1 0x3 1 0x2 1x5 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="b", pipeline="p"}', values: 1 0x3 1 0x2 1x5 }
    alert_rule_test:
      - { eval_time: 2m, alertname: LaneswitchPipelineStopped, exp_alerts: [] }
      - eval_time: 3m
        alertname: LaneswitchPipelineStopped
        exp_alerts:
          - exp_labels: { severity: critical, job: j, pipeline: p }
            exp_annotations: &said
              summary: Pipeline p has stopped
              description: Some or all partitions of p have no replica at work on them.
              runbook: docs/runbook.md#laneswitchpipelinestopped
      - eval_time: 5m
        alertname: LaneswitchPipelineStopped
        exp_alerts:
          - { exp_labels: { severity: critical, job: j, pipeline: p }, exp_annotations: *said }
      - eval_time: 6m
        alertname: LaneswitchPipelineStopped
        exp_alerts:
          - { exp_labels: { severity: critical, job: j, pipeline: p }, exp_annotations: *said }
      - { eval_time: 10m, alertname: LaneswitchPipelineStopped, exp_alerts: [] }

  - name: partitions pause while a replica is replaced
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 1 0 0 1x5 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="b", pipeline="p"}', values: 1 stale }
    alert_rule_test:
      - { eval_time: 2m, alertname: LaneswitchPipelineStopped, exp_alerts: [] }
      - { eval_time: 3m, alertname: LaneswitchPipelineStopped, exp_alerts: [] }

  - name: one replica is cut off from Kafka
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 1x10 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="b", pipeline="p"}', values: 0x10 }
    alert_rule_test:
      - { eval_time: 10m, alertname: LaneswitchPipelineStopped, exp_alerts: [] }

  - name: healthy pipelines and installations do not hide it
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_up{job="j", namespace="one", instance="a", pipeline="p"}', values: 0x5 }
      - { series: 'laneswitch_pipeline_up{job="j", namespace="one", instance="a", pipeline="q"}', values: 1x5 }
      - { series: 'laneswitch_pipeline_up{job="j", namespace="two", instance="b", pipeline="p"}', values: 1x5 }
      - { series: 'laneswitch_pipeline_up{job="k", namespace="one", instance="c", pipeline="p"}', values: 1x5 }
    alert_rule_test:
      - eval_time: 5m
        alertname: LaneswitchPipelineStopped
        exp_alerts:
          - { exp_labels: { severity: critical, job: j, pipeline: p, namespace: one }, exp_annotations: *said }
