# When a problem lasts, and no other alert is about it.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: the replicas know of different numbers of problems
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 0 1x14 0 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
      - { series: 'laneswitch_problems{job="j", instance="b", pipeline="p"}', values: 0 2x14 0 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 2x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: LaneswitchProblems, exp_alerts: [] }
      - eval_time: 11m
        alertname: LaneswitchProblems
        exp_alerts:
          - exp_labels: { severity: warning, job: j, pipeline: p }
            exp_annotations: &said
              summary: Pipeline p has a lasting problem
              description: "`laneswitch status p` gives the cause and the remedy."
              runbook: docs/runbook.md#laneswitchproblems
      - { eval_time: 16m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: one passes
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 0 1x8 0x10 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
    alert_rule_test:
      - { eval_time: 9m, alertname: LaneswitchProblems, exp_alerts: [] }
      - { eval_time: 11m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: only a replica that is cut off still believes in one
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 0x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_problems{job="j", instance="b", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 0x15 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: the pipeline has stopped
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="p"}', values: 0x15 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: its lane has stalled
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
      - { series: 'laneswitch_lane_stalled{job="j", instance="a", pipeline="p", lane="blue"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: its switch is stuck
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
      - { series: 'laneswitch_switch_state{job="j", instance="a", pipeline="p", state="stuck"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: it has strays
    interval: 1m
    input_series:
      - { series: 'laneswitch_stray_results{job="j", instance="a", pipeline="p", lane="blue"}', values: 7x15 }
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x60 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: the file is refused
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
      - { series: 'laneswitch_configuration_refused{job="j", instance="a"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 15m, alertname: LaneswitchProblems, exp_alerts: [] }

  - name: alerts of other pipelines and installations do not hide it
    interval: 1m
    input_series:
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x15 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x30 }
      - { series: 'laneswitch_pipeline_up{job="j", instance="a", pipeline="q"}', values: 0x15 }
      - { series: 'laneswitch_pipeline_up{job="j", namespace="two", instance="b", pipeline="p"}', values: 0x15 }
      - { series: 'laneswitch_configuration_refused{job="j", namespace="two", instance="b"}', values: 1x15 }
    alert_rule_test:
      - eval_time: 15m
        alertname: LaneswitchProblems
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p }, exp_annotations: *said }
