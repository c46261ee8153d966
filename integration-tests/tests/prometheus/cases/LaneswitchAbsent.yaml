# When no replica can be scraped.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: both replicas go, and one comes back
    interval: 1m
    input_series:
      - { series: 'laneswitch_build_info{job="j", instance="a"}', values: 1x4 stale _x9 1x5 }
      - { series: 'laneswitch_build_info{job="j", instance="b"}', values: 1x2 stale }
    alert_rule_test:
      - { eval_time: 7m, alertname: LaneswitchAbsent, exp_alerts: [] }
      - eval_time: 8m
        alertname: LaneswitchAbsent
        exp_alerts:
          - exp_labels: { severity: critical, job: j }
            exp_annotations: &said
              summary: No laneswitch replica answers Prometheus
              description: No replica can be scraped. Its pipelines may have stopped, and no other alert can tell.
              runbook: docs/runbook.md#laneswitchabsent
      - eval_time: 14m
        alertname: LaneswitchAbsent
        exp_alerts:
          - { exp_labels: { severity: critical, job: j }, exp_annotations: *said }
      - { eval_time: 15m, alertname: LaneswitchAbsent, exp_alerts: [] }

  - name: one installation goes, beside another with the same job
    interval: 1m
    input_series:
      - { series: 'laneswitch_build_info{job="j", namespace="one", instance="a"}', values: 1 stale }
      - { series: 'laneswitch_build_info{job="j", namespace="two", instance="b"}', values: 1x90 }
    alert_rule_test:
      - eval_time: 80m
        alertname: LaneswitchAbsent
        exp_alerts:
          - { exp_labels: { severity: critical, job: j, namespace: one }, exp_annotations: *said }

  - name: none was ever scraped
    interval: 1m
    alert_rule_test:
      - { eval_time: 2m, alertname: LaneswitchAbsent, exp_alerts: [] }
      - eval_time: 3m
        alertname: LaneswitchAbsent
        exp_alerts:
          - { exp_labels: { severity: critical }, exp_annotations: *said }

  - name: all replicas are replaced, with a pause of two minutes
    interval: 1m
    input_series:
      - { series: 'laneswitch_build_info{job="j", instance="a"}', values: 1x4 stale }
      - { series: 'laneswitch_build_info{job="j", instance="b"}', values: _x7 1x10 }
    alert_rule_test:
      - { eval_time: 6m, alertname: LaneswitchAbsent, exp_alerts: [] }
      - { eval_time: 8m, alertname: LaneswitchAbsent, exp_alerts: [] }
      - { eval_time: 15m, alertname: LaneswitchAbsent, exp_alerts: [] }
