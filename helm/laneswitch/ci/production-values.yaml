# Every optional resource, with TLS and with tokens from Secrets of your own, as Argo CD needs.
config:
  kafka:
    brokers: [kafka-0.kafka:9092, kafka-1.kafka:9092, kafka-2.kafka:9092]
    topics:
      replication_factor: 3
      config: { min.insync.replicas: 2, segment.bytes: 268435456 }
  schema_registry:
    url: http://registry:8081
    token: ${REGISTRY_TOKEN}
  pipelines:
    orders:
      source: orders
      sink: orders-scored
      initial_lane: blue
      lanes:
        blue: { group: scorer-v1, revision: "2.9" }
        green: { group: scorer-v2, revision: "2.10", max_in_flight: 2000000 }
envFrom:
  - secretRef: { name: registry-login }

api:
  port: 8443
  tls: { secretName: laneswitch-tls }
  tokens:
    - { name: admin, role: operator, secret: { name: api-tokens, key: admin } }
    - { name: ci, role: operator, pipelines: [orders], secret: { name: api-tokens, key: ci } }
    - { name: on-call, role: viewer, secret: { name: api-tokens, key: on-call } }
service: { port: 443, publishNotReadyAddresses: true }
ingress:
  enabled: true
  className: traefik
  host: laneswitch.example.com
  tlsSecretName: console-tls
networkPolicy:
  enabled: true
  from:
    - podSelector: {}
    - namespaceSelector:
        matchExpressions: [{ key: kubernetes.io/metadata.name, operator: In, values: [monitoring, traefik] }]
  egress:
    - ports: [{ port: 9092 }, { port: 8081 }]
      to: [{ podSelector: {} }]

autoscaling: { enabled: true, minReplicas: 3 }
resources:
  requests: { cpu: "1", memory: 256Mi }
nodeSelector: { kubernetes.io/os: linux }
commonLabels: { team: streaming }

serviceMonitor:
  enabled: true
  labels: { release: prometheus }
prometheusRule:
  enabled: true
  labels: { release: prometheus }
  runbookUrl: https://docs.example.com/laneswitch/runbook.md
  alertLabels: { team: streaming }
dashboard:
  enabled: true
  annotations: { grafana_folder: Streaming }
