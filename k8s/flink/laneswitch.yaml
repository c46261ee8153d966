# laneswitch's configuration. Each lane's group and topics are its job's arguments, in blue.yaml and green.yaml.
kafka:
  brokers: kafka:9092
http:
  listen: 0.0.0.0:8080
  tokens:
    - { name: admin, role: operator, token: "${file:/etc/laneswitch/secrets/laneswitch-tokens/admin}" }
pipelines:
  orders:
    source: orders
    sink: orders-scored
    initial_lane: blue
    lanes:
      blue: { group: scorer-v1, revision: "1.0" }
      green: { group: scorer-v2, revision: "2.0" }
