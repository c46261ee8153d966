# Generated from the chart by scripts/generate-k8s. Change it with an overlay.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: laneswitch
  labels:
    app.kubernetes.io/instance: laneswitch
    app.kubernetes.io/name: laneswitch
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: "laneswitch"
      app.kubernetes.io/instance: "laneswitch"
      app.kubernetes.io/component: replica
