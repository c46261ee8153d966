# The chart's values from which scripts/generate-k8s makes base/. The token is in a Secret that the user creates.
api:
  tokens:
    - { name: admin, role: operator, secret: { name: laneswitch-tokens, key: admin } }
config:
  kafka:
    brokers: kafka:9092
  pipelines:
    orders:
      source: orders
      sink: orders-scored
      initial_lane: blue
      lanes:
        blue: { group: scorer-v1 }
        green: { group: scorer-v2 }
