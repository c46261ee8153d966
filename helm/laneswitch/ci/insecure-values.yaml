# One replica with no tokens, for a cluster of your own. The network policy admits only pods with a label.
replicaCount: 1
api: { insecure: true }
log: { level: debug, format: text }
podDisruptionBudget: { enabled: false }
networkPolicy:
  enabled: true
  from:
    - podSelector: { matchLabels: { laneswitch-client: "true" } }
env:
  - { name: KAFKA_BROKERS, value: "kafka:9092" }
config:
  kafka:
    brokers: ${KAFKA_BROKERS}
  pipelines:
    orders:
      source: orders
      sink: orders-scored
      initial_lane: blue
      lanes:
        blue: { group: scorer-v1 }
        green: { group: scorer-v2 }
