# When a former lane writes results that nobody gets.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: they follow a drain, the coordinator moves, and the watch ends
    interval: 1m
    input_series:
      - { series: 'laneswitch_stray_results{job="j", instance="a", pipeline="p", lane="blue"}', values: 0 7x7 0x20 }
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 0 1x7 0 1x9 0x10 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x60 }
      - { series: 'laneswitch_stray_results{job="j", instance="b", pipeline="p", lane="blue"}', values: 0x9 7x9 0x10 }
      - { series: 'laneswitch_problems{job="j", instance="b", pipeline="p"}', values: 0 1x7 0 1x9 0x10 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 2x60 }
    alert_rule_test:
      - { eval_time: 5m, alertname: LaneswitchStrayResults, exp_alerts: [] }
      - eval_time: 6m
        alertname: LaneswitchStrayResults
        exp_alerts:
          - exp_labels: { severity: warning, job: j, pipeline: p, lane: blue }
            exp_annotations: &said
              summary: Lane blue of p wrote results after it was replaced
              description: "Results that did not reach the sink: 7."
              runbook: docs/runbook.md#laneswitchstrayresults
      - eval_time: 9m
        alertname: LaneswitchStrayResults
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p, lane: blue }, exp_annotations: *said }
      - eval_time: 10m
        alertname: LaneswitchStrayResults
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p, lane: blue }, exp_annotations: *said }
      - { eval_time: 22m, alertname: LaneswitchStrayResults, exp_alerts: [] }

  - name: they follow an immediate stop, and are a problem for a few minutes
    interval: 1m
    input_series:
      - { series: 'laneswitch_stray_results{job="j", instance="a", pipeline="p", lane="blue"}', values: 0 7x59 }
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 0 1x3 0x55 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x60 }
    alert_rule_test:
      - { eval_time: 4m, alertname: LaneswitchStrayResults, exp_alerts: [] }
      - { eval_time: 6m, alertname: LaneswitchStrayResults, exp_alerts: [] }
      - { eval_time: 60m, alertname: LaneswitchStrayResults, exp_alerts: [] }

  - name: there is some other problem
    interval: 1m
    input_series:
      - { series: 'laneswitch_stray_results{job="j", instance="a", pipeline="p", lane="blue"}', values: 0x10 }
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x10 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 2x60 }
    alert_rule_test:
      - { eval_time: 10m, alertname: LaneswitchStrayResults, exp_alerts: [] }

  - name: a former coordinator is cut off
    interval: 1m
    input_series:
      - { series: 'laneswitch_stray_results{job="j", instance="a", pipeline="p", lane="blue"}', values: 7x10 }
      - { series: 'laneswitch_problems{job="j", instance="a", pipeline="p"}', values: 1x10 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="a", pipeline="p"}', values: 0x10 }
      - { series: 'laneswitch_stray_results{job="j", instance="b", pipeline="p", lane="blue"}', values: 0x10 }
      - { series: 'laneswitch_problems{job="j", instance="b", pipeline="p"}', values: 0x10 }
      - { series: 'laneswitch_pipeline_replicas{job="j", instance="b", pipeline="p"}', values: 1x10 }
    alert_rule_test:
      - { eval_time: 10m, alertname: LaneswitchStrayResults, exp_alerts: [] }
