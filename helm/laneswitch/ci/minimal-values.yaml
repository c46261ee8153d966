# The least that the chart needs. It runs two replicas, and generates an operator's token.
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
