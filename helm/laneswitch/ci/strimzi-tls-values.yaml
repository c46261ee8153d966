# Logs in to the Strimzi cluster `events` as the KafkaUser `laneswitch`, whose authentication is tls.
# Strimzi makes both Secrets, which must be in the release's namespace. The replicas follow when it renews them.
secrets: [laneswitch, events-cluster-ca-cert]
config:
  kafka:
    brokers: events-kafka-bootstrap:9093
    properties:
      security.protocol: SSL
      ssl.ca.location: /etc/laneswitch/secrets/events-cluster-ca-cert/ca.crt
      ssl.certificate.location: /etc/laneswitch/secrets/laneswitch/user.crt
      ssl.key.location: /etc/laneswitch/secrets/laneswitch/user.key
  pipelines:
    orders:
      source: orders
      sink: orders-scored
      initial_lane: blue
      lanes:
        blue: { group: scorer-v1 }
        green: { group: scorer-v2 }
