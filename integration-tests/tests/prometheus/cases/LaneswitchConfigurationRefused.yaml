# When a changed file is not in force.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: two replicas of three refuse it until it is mended
    interval: 1m
    input_series:
      - { series: 'laneswitch_configuration_refused{job="j", instance="a"}', values: 0 1x29 0 }
      - { series: 'laneswitch_configuration_refused{job="j", instance="b"}', values: 0 0 1x28 0 }
      - { series: 'laneswitch_configuration_refused{job="j", instance="c"}', values: 0x31 }
      - { series: 'laneswitch_configuration_refused{job="j", namespace="two", instance="d"}', values: 0x31 }
    alert_rule_test:
      - { eval_time: 5m, alertname: LaneswitchConfigurationRefused, exp_alerts: [] }
      - eval_time: 6m
        alertname: LaneswitchConfigurationRefused
        exp_alerts:
          - exp_labels: { severity: warning, job: j }
            exp_annotations: &said
              summary: laneswitch has refused its changed configuration
              description: The last good one stays in force, but a replica that starts now may fail.
              runbook: docs/runbook.md#laneswitchconfigurationrefused
      - eval_time: 30m
        alertname: LaneswitchConfigurationRefused
        exp_alerts:
          - { exp_labels: { severity: warning, job: j }, exp_annotations: *said }
      - { eval_time: 31m, alertname: LaneswitchConfigurationRefused, exp_alerts: [] }

  - name: a secret arrives after the file that names it
    interval: 1m
    input_series:
      - { series: 'laneswitch_configuration_refused{job="j", instance="a"}', values: 0 1 1 0x5 }
      - { series: 'laneswitch_configuration_refused{job="j", instance="b"}', values: 0 0 1 1 0x5 }
    alert_rule_test:
      - { eval_time: 3m, alertname: LaneswitchConfigurationRefused, exp_alerts: [] }
      - { eval_time: 6m, alertname: LaneswitchConfigurationRefused, exp_alerts: [] }
