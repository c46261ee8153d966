# Generated from the chart by scripts/generate-k8s. Change it with an overlay.
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: laneswitch
    app.kubernetes.io/name: laneswitch
    app.kubernetes.io/version: 0.1.0
  name: laneswitch
automountServiceAccountToken: false
