# When some replicas cannot reach Kafka, and the rest do their work.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one is cut off, and comes back
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2 1x14 2 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 1x16 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 2 0x14 2 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="b", pipeline="p"}', values: 1 0x14 1 }
    alert_rule_test:
      - { eval_time: 10m, alertname: LaneswitchReplicaCutOff, exp_alerts: [] }
      - eval_time: 11m
        alertname: LaneswitchReplicaCutOff
        exp_alerts:
          - exp_labels: { severity: warning, job: j, pipeline: p }
            exp_annotations: &said
              summary: A replica of p cannot reach Kafka
              description: "The others do its work. Replicas that are cut off: 1."
              runbook: docs/runbook.md#laneswitchreplicacutoff
      - { eval_time: 16m, alertname: LaneswitchReplicaCutOff, exp_alerts: [] }

  - name: all are cut off, which is a stopped pipeline, and another installation is well
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 0x15 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 0x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 0x15 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="b", pipeline="p"}', values: 0x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", namespace="two", instance="c", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_up{job="j", namespace="two", instance="c", pipeline="p"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchReplicaCutOff, exp_alerts: [] }

  - name: a new replica takes a while to connect
    interval: 1m
    input_series:
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 1x2 2x12 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 0x2 2x12 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="b", pipeline="p"}', values: 0x2 1x12 }
    alert_rule_test:
      - { eval_time: 2m, alertname: LaneswitchReplicaCutOff, exp_alerts: [] }
      - { eval_time: 15m, alertname: LaneswitchReplicaCutOff, exp_alerts: [] }
