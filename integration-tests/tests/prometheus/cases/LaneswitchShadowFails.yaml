# When a candidate's results differ from the serving lane's.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: two replicas report a run that fails, until it is ended
    interval: 1m
    input_series:
      - { series: 'laneswitch_shadow_verdict{job="j", instance="a", pipeline="p", verdict="fail"}', values: 0 1x10 0 }
      - { series: 'laneswitch_shadow_verdict{job="j", instance="b", pipeline="p", verdict="fail"}', values: 0 1x10 0 }
    alert_rule_test:
      - { eval_time: 5m, alertname: LaneswitchShadowFails, exp_alerts: [] }
      - eval_time: 6m
        alertname: LaneswitchShadowFails
        exp_alerts:
          - exp_labels: { severity: warning, job: j, pipeline: p }
            exp_annotations:
              summary: The shadow run of p fails
              description: "`laneswitch shadow p` shows what differs. The sink is not affected."
              runbook: docs/runbook.md#laneswitchshadowfails
      - { eval_time: 12m, alertname: LaneswitchShadowFails, exp_alerts: [] }

  - name: a run that passes goes on
    interval: 1m
    input_series:
      - { series: 'laneswitch_shadow_verdict{job="j", instance="a", pipeline="p", verdict="pass"}', values: 1x30 }
      - { series: 'laneswitch_shadow_verdict{job="j", instance="a", pipeline="p", verdict="fail"}', values: 0x30 }
    alert_rule_test:
      - { eval_time: 30m, alertname: LaneswitchShadowFails, exp_alerts: [] }
