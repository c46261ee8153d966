{{- /* Its own container, and laneswitch's in whichever list the values choose. */ -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
      annotations:
        {{- include "laneswitch.checksum" .Subcharts.laneswitch | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 60
      {{- if .Values.laneswitch.sidecar.native }}
      initContainers:
        {{- include "laneswitch.sidecar" .Subcharts.laneswitch | nindent 8 }}
      {{- end }}
      containers:
        - name: shop
          image: shop:1.0.0
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
        {{- if not .Values.laneswitch.sidecar.native }}
        {{- include "laneswitch.sidecar" .Subcharts.laneswitch | nindent 8 }}
        {{- end }}
      volumes:
        - { name: scratch, emptyDir: {} }
        {{- include "laneswitch.volumes" .Subcharts.laneswitch | nindent 8 }}
