# When records are set aside.
rule_files: [../../../../helm/laneswitch/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: each replica counts some
    interval: 1m
    input_series:
      - { series: 'laneswitch_dead_letters_total{job="j", instance="a", pipeline="p", role="pre"}', values: 0x20 2x30 }
      - { series: 'laneswitch_dead_letters_total{job="j", instance="b", pipeline="p", role="pre"}', values: 0x21 1x29 }
    alert_rule_test:
      - { eval_time: 20m, alertname: LaneswitchDeadLetters, exp_alerts: [] }
      - eval_time: 21m
        alertname: LaneswitchDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning, job: j, pipeline: p }
            exp_annotations: &said
              summary: Pipeline p is setting records aside
              description: Records went to its dead-letter topic in the last 15 minutes.
              runbook: docs/runbook.md#laneswitchdeadletters
      - eval_time: 30m
        alertname: LaneswitchDeadLetters
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p }, exp_annotations: *said }
      - { eval_time: 38m, alertname: LaneswitchDeadLetters, exp_alerts: [] }

  - name: a replica counts fewer after a restart than it had before
    interval: 1m
    input_series:
      - series: 'laneswitch_dead_letters_total{job="j", instance="a", pipeline="p", role="pre"}'
        values: 0 5x29 1x20
    alert_rule_test:
      - { eval_time: 30m, alertname: LaneswitchDeadLetters, exp_alerts: [] }
      - eval_time: 31m
        alertname: LaneswitchDeadLetters
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p }, exp_annotations: *said }

  - name: a new replica counts one before its first scrape
    interval: 1m
    input_series:
      - { series: 'laneswitch_dead_letters_total{job="j", instance="a", pipeline="p", role="pre"}', values: 0x50 }
      - { series: 'laneswitch_dead_letters_total{job="j", instance="b", pipeline="p", role="pre"}', values: _x20 1x30 }
    alert_rule_test:
      - { eval_time: 19m, alertname: LaneswitchDeadLetters, exp_alerts: [] }
      - eval_time: 20m
        alertname: LaneswitchDeadLetters
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p }, exp_annotations: *said }
      - { eval_time: 36m, alertname: LaneswitchDeadLetters, exp_alerts: [] }

  - name: a replica with old ones restarts, and another leaves
    interval: 1m
    input_series:
      - series: 'laneswitch_dead_letters_total{job="j", instance="a", pipeline="p", role="pre"}'
        values: 0 5x29 0x20
      - series: 'laneswitch_dead_letters_total{job="j", instance="b", pipeline="p", role="pre"}'
        values: 0 3x29 stale
    alert_rule_test:
      - { eval_time: 31m, alertname: LaneswitchDeadLetters, exp_alerts: [] }
      - { eval_time: 35m, alertname: LaneswitchDeadLetters, exp_alerts: [] }

  - name: a replica with old ones is scraped again after a long time
    interval: 1m
    input_series:
      - series: 'laneswitch_dead_letters_total{job="j", instance="a", pipeline="p", role="pre"}'
        values: 0 5x19 stale _x30 5x10
    alert_rule_test:
      - { eval_time: 53m, alertname: LaneswitchDeadLetters, exp_alerts: [] }
      - { eval_time: 60m, alertname: LaneswitchDeadLetters, exp_alerts: [] }

  - name: only one installation has any
    interval: 1m
    input_series:
      - series: 'laneswitch_dead_letters_total{job="j", namespace="one", instance="a", pipeline="p", role="pre"}'
        values: 0 1x5
      - series: 'laneswitch_dead_letters_total{job="j", namespace="two", instance="b", pipeline="p", role="pre"}'
        values: 0x6
    alert_rule_test:
      - eval_time: 5m
        alertname: LaneswitchDeadLetters
        exp_alerts:
          - { exp_labels: { severity: warning, job: j, pipeline: p, namespace: one }, exp_annotations: *said }
