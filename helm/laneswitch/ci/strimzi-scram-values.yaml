# Logs in to the Strimzi cluster `events` as the KafkaUser `laneswitch`, whose authentication is scram-sha-512.
# Strimzi makes both Secrets, which must be in the release's namespace. The replicas follow when it renews them.
secrets: [laneswitch, events-cluster-ca-cert]
config:
  kafka:
    brokers: events-kafka-bootstrap:9093
    properties:
      security.protocol: SASL_SSL
      ssl.ca.location: /etc/laneswitch/secrets/events-cluster-ca-cert/ca.crt
      sasl.mechanism: SCRAM-SHA-512
      sasl.username: laneswitch
      sasl.password: ${file:/etc/laneswitch/secrets/laneswitch/password}
  pipelines:
    orders:
      source: orders
      sink: orders-scored
      initial_lane: blue
      lanes:
        blue: { group: scorer-v1 }
        green: { group: scorer-v2 }
