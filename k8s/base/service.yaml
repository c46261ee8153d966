# Generated from the chart by scripts/generate-k8s. Change it with an overlay.
apiVersion: v1
kind: Service
metadata:
  name: laneswitch
  labels:
    app.kubernetes.io/instance: laneswitch
    app.kubernetes.io/name: laneswitch
    app.kubernetes.io/version: 0.1.0
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: "laneswitch"
    app.kubernetes.io/instance: "laneswitch"
    app.kubernetes.io/component: replica
  ports:
    - name: http
      appProtocol: http
      port: 8080
      targetPort: http
