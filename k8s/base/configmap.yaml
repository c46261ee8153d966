# Generated from the chart by scripts/generate-k8s. Change it with an overlay.
apiVersion: v1
kind: ConfigMap
metadata:
  name: laneswitch
  labels:
    app.kubernetes.io/instance: laneswitch
    app.kubernetes.io/name: laneswitch
    app.kubernetes.io/version: 0.1.0
data:
  laneswitch.yaml: |
    http:
      listen: 0.0.0.0:8080
      tokens:
      - name: admin
        role: operator
        token: ${file:/etc/laneswitch/secrets/laneswitch-tokens/admin}
    kafka:
      brokers: kafka:9092
    pipelines:
      orders:
        initial_lane: blue
        lanes:
          blue:
            group: scorer-v1
          green:
            group: scorer-v2
        sink: orders-scored
        source: orders
