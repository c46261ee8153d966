# For a parent chart, which has these under `laneswitch:` and puts the container in a pod of its own.
mode: sidecar
api: { port: 9180 }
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
